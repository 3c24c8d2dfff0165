import type { Config } from '../config/config';
import type { Patience } from '../proxy/patience';
import type { Report } from '../report/report';
import type { Records } from './objects';
import { Ledger } from './review/ledger';
import type { StalePlanClues } from './stale-plan';
import { Surroundings } from './surroundings';
import type { LossyValue } from './typed/secret/lossy';

/** What the command line asks of Terraform. */
export interface Command {
  /** Each refreshed resource is then compared with its configuration. */
  readonly plansUpdates: boolean;
  /** Updates are planned, from a configuration that the user wrote and Terraform did not generate. */
  readonly mayTake: boolean;
  /** An apply may follow the plan in this process. In a test, one run after another plans the same resources. */
  readonly applies: boolean;
  readonly isTest: boolean;
  readonly generatesCode: boolean;
  readonly refreshesOnly: boolean;
  readonly replacesByFlag: boolean;
  readonly savesPlan: boolean;
  readonly appliesSavedPlan: boolean;
  /** An apply of this plan can be followed by a second pass. */
  readonly mayPassAgain: boolean;
}

/** What all providers of one pass share. */
export interface RunContext {
  readonly report: Report;
  readonly ledger: Ledger;
  readonly config: Config;
  readonly command: Command;
  readonly switches: { readonly speedups: boolean; readonly openPlan: boolean; readonly foresight: boolean };
  readonly records: Records;
  readonly patience: Patience;
  readonly surroundings: Surroundings;
  readonly clues: StalePlanClues;
  /** The typed Secrets' values that are not UTF-8. While a plan is being saved, Terraform gets stand-ins for them. */
  readonly lossy: { readonly givesStandIns: boolean; readonly values: LossyValue[] };
}
