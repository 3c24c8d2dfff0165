import { saysAbsent } from '../../../cluster/refusal';
import type { Outcome, Target } from '../../../reconcile/target';
import type { Intent } from '../../../rewrite/intent/intent';
import { contentOf } from '../../../rewrite/intent/subject';
import type { Value } from '../../../plugin/cty';
import type { Kind } from '../find-kind';
import type { ManifestResource } from '../resource';
import { objectWithTypes, untypableMaps } from '../../../object/types';
import { isUnchanged } from '../../../object/unchanged';

export interface ReadFacts extends Kind {
  readonly state: ManifestResource;
  /** An imported object has neither. */
  readonly intent?: Intent;
  readonly outcome?: Outcome;
  /** Why the server could not be reached. */
  readonly failure?: string;
  readonly forSpeed: boolean;
}

export type ReadDecision =
  | { readonly kind: 'refuse'; readonly why: string }
  /** The object is not at its path, and nothing says yet that it has gone. */
  | { readonly kind: 'trace' }
  | { readonly kind: 'own'; readonly object: Value }
  /** With a `fallback`, the object has been read, and the provider can only fail to give it types. */
  | { readonly kind: 'provider'; readonly isUnchanged?: boolean; readonly fallback?: () => Value };

export function decideRead({ state, instead, target, outcome, failure, forSpeed }: ReadFacts): ReadDecision {
  if (failure) return { kind: 'refuse', why: failure };
  if (instead || (target && outcome && isUnserved(target, outcome))) return { kind: 'trace' };
  if (!target || !outcome?.view) return { kind: 'provider' };

  const [{ shape }, shown] = [target, outcome.view.object];
  const unchanged = isUnchanged(state.object, shown, shape);
  const own = () => (unchanged ? state.object : objectWithTypes(shape, shown));
  // The provider types a custom kind from its definition, which may say more than the published schema.
  if (forSpeed && (unchanged || !shape.custom)) return { kind: 'own', object: own() };
  if (untypableMaps(shape, contentOf(shown)).length > 0) return { kind: 'own', object: own() };
  return { kind: 'provider', isUnchanged: unchanged, fallback: own };
}

/** The schema outlives its definition by a moment. */
const isUnserved = ({ object }: Target, { reply }: Outcome) => reply.status === 404 && !saysAbsent(reply, object.name);
