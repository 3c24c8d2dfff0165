import type { Attributes } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import type { Applied } from './private';

/** The call to plan a release that the state has. */
export interface ReleaseUpdate {
  readonly request: Request<'plan'>;
  readonly prior: Attributes;
  /** By the provider. */
  readonly planned: Attributes;
  /** The same without an upgrade, if no change of its arguments reaches the cluster. */
  readonly stateOnly?: Attributes;
  readonly config: Attributes;
  readonly applied?: Applied;
}
