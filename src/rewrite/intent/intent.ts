import type { JsonObject } from '../../json/value';
import type { PathRule } from './rules';
import type { Shape } from '../schema/shape';

/** What Terraform wants of one object. */
export interface Intent {
  readonly shape: Shape;
  /** The manifest, normalized. */
  readonly declared: JsonObject;
  /** The manifest of the last apply, normalized. A new or an imported object has none. */
  readonly prior?: JsonObject;
  /** The state's object, normalized. What Terraform owns beyond it came from a write whose answer was lost. */
  readonly recorded?: JsonObject;
  readonly fieldManager: string;
  /** `force_conflicts`. */
  readonly force: boolean;
  /** `force_conflicts` is on, and was not at the last apply. */
  readonly newlyForced?: boolean;
  readonly computedFields: readonly string[];
  readonly ignore: readonly PathRule[];
  /** Patterns of more field managers whose edits are a person's. */
  readonly people?: readonly string[];
  /** What is shown may reach a data source or a computed field, and from there be written elsewhere. */
  readonly mayBeCopied?: boolean;
  /** No plan follows the refresh, so outputs are computed from what is shown. */
  readonly refreshOnly?: boolean;
}
