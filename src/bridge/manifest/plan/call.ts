import type { Value } from '../../../plugin/cty';
import type { Response } from '../../../plugin/protocol';
import type { FirstPlan, Refreshed, ResourceKey } from '../../objects';
import type { ManifestResource } from '../resource';

/** A first plan, with the resource that it planned. */
export interface Candidate extends FirstPlan {
  readonly planned: ManifestResource;
}

/** One call to plan a manifest, with what the object's record holds for it. */
export interface PlanCall {
  /** With the marks that its refresh found, whether or not the state shows them. */
  readonly prior?: ManifestResource;
  readonly proposed: ManifestResource;
  /** There is nothing to plan but marks, and `ignore_changes` has made the state's `object` the configuration's. */
  readonly pinsObject?: boolean;
  readonly key: ResourceKey;
  readonly refreshed?: Refreshed;
  /** There are several if their manifests were unknown, or alike in two clusters. */
  readonly firstPlans: readonly Candidate[];
  /** The apply is under way, so a warning would come too late. An ambiguous first plan does not prove that. */
  readonly isSecond: boolean;
  /** Terraform plans a replacement twice: as an update, and then as a create with the update's private data. */
  readonly continuesReplacement: boolean;
}

/** `answer` has all of the response but its state. */
export type Plan =
  | { readonly action: 'none' | 'fail'; readonly answer: Response<'plan'> }
  | { readonly action: 'write' | 'replace'; readonly answer: Response<'plan'>; readonly object: Value };
