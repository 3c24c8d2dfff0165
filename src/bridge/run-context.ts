import type { Config } from '../config/config';
import type { Patience } from '../proxy/patience';
import type { Report } from '../report/report';
import type { Command } from '../terraform/invocation';
import type { Records } from './objects';
import { Ledger } from './review/ledger';
import type { StalePlanClues } from './stale-plan';
import { Surroundings } from './surroundings';
import type { LossyValue } from './typed/secret/lossy';

/** What all providers of one pass share. */
export interface RunContext {
  readonly report: Report;
  readonly ledger: Ledger;
  readonly config: Config;
  readonly command: Command;
  readonly switches: { readonly speedups: boolean; readonly openPlan: boolean; readonly foresight: boolean };
  readonly interrupted: AbortSignal;
  readonly records: Records;
  readonly patience: Patience;
  readonly surroundings: Surroundings;
  readonly clues: StalePlanClues;
  /** The typed Secrets' values that are not UTF-8. While a plan is being saved, Terraform gets stand-ins for them. */
  readonly lossy: { readonly givesStandIns: boolean; readonly values: LossyValue[] };
}
