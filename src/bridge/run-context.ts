import type { Patience } from '../proxy/patience';
import type { Report } from '../report/report';
import type { Config } from '../config/config';
import type { Path } from '../json/path';
import type { ObjectRef } from '../rewrite/intent';
import type { FirstPlans } from './manifest/first-plans';
import type { MissingKinds } from './manifest/missing-kind';
import type { StalePlanClues } from './stale-plan';
import type { LossyValue } from './typed/secret/lossy';

/** What the configuration says around a resource, and Terraform does not tell a provider. */
export interface Surroundings {
  /** The paths that expressions read in any manifest's `object`. */
  pathsRead(): readonly Path[];
  /** Terraform would create this object's replacement before it destroys the object. */
  createsFirst(object: ObjectRef): Promise<boolean>;
}

/** What all providers of one run share. */
export interface RunContext {
  readonly report: Report;
  readonly config: Config;
  readonly clues: StalePlanClues;
  readonly speedups: boolean;
  readonly openPlan: boolean;
  readonly foresight: boolean;
  /** The command has `-replace`. */
  readonly replacesByFlag: boolean;
  /** An apply of this plan can be followed by a second pass. */
  readonly mayRepeat: boolean;
  readonly patience: Patience;
  readonly missingKinds: MissingKinds;
  readonly firstPlans: FirstPlans;
  readonly surroundings: Surroundings;
  readonly refreshOnly: boolean;
  /** A refresh is followed by a plan that can take fields. */
  readonly mayTake: boolean;
  readonly savesPlan: boolean;
  readonly appliesSavedPlan: boolean;
  /** The objects that have been planned. Terraform plans each changed one again during the apply. */
  readonly planned: Set<string>;
  /** A plan is being saved, so a typed Secret's bytes are replaced. */
  readonly givesStandIns: boolean;
  /** Those that this run has met. */
  readonly lossyValues: LossyValue[];
}
