import type { Config } from '../config/config';
import type { ObjectRef } from '../identity/id';
import type { Path } from '../json/path';
import type { Patience } from '../proxy/patience';
import type { Report } from '../report/report';
import type { Records } from './objects';
import { Ledger } from './review/ledger';
import type { StalePlanClues } from './stale-plan';
import type { LossyValue } from './typed/secret/lossy';

/** The state's resource for an object. One that a `removed` block forgets is none. */
export type Holder = 'none' | 'tainted' | 'managed';

/** What the configuration and the state say around a resource, and Terraform does not tell a provider. */
export interface Surroundings {
  /** The paths that expressions read in any manifest's `object`. */
  pathsRead(): readonly Path[];
  /** A resource that writes only a part of the object is no holder. */
  holderOf(object: ObjectRef): Promise<Holder>;
  typeHolding(object: ObjectRef): Promise<string | undefined>;
  /** Terraform would create this object's replacement before it destroys the object. */
  createsFirst(object: ObjectRef): Promise<boolean>;
  /** By `ignore_changes`, Terraform takes the state's whole `manifest` for the configuration. */
  ignoresManifest(object: ObjectRef): Promise<boolean>;
  /** A file that `-generate-config-out` has written names this object. */
  hasGeneratedCode(object: ObjectRef): boolean;
  /** The paths of its resource's `ignore_changes` that lie at, above or below this one. */
  ignoredIn(type: string, object: ObjectRef, at: Path): Promise<Path[]>;
}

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
