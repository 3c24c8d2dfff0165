import { describeStatus, messageIn, succeeded, type Reply } from '../../../cluster/api';
import type { Config } from '../../../config/config';
import { fieldsOf, itemsOf } from '../../../json/value';
import { isAttributes, isUnknown, plainJson } from '../../../plugin/cty';
import { fillUnknowns } from '../../../plugin/cty-edit';
import { error, type Diagnostic } from '../../../plugin/diagnostics';
import type { Target } from '../../../reconcile/target';
import { nameOf } from '../../../report/describe';
import { printable } from '../../../report/safe-text';
import type { ManifestResource } from '../resource';
import { isUnchanged } from '../../../object/unchanged';

export interface ApplyFacts {
  readonly prior?: ManifestResource;
  readonly planned: ManifestResource;
  readonly target?: Target;
  /** The kind has not come, or the gate is shut. */
  readonly failure?: Diagnostic;
  readonly isOpen: boolean;
  /** The answer to reading the object, before a create that tfk may send itself. */
  readonly existing?: Reply;
  readonly config: Config;
  readonly forSpeed: boolean;
}

export type ApplyDecision =
  | { readonly kind: 'refuse'; readonly error: Diagnostic }
  /** Without a schema tfk cannot rewrite the request. */
  | { readonly kind: 'unchecked' }
  | { readonly kind: 'own' | 'provider'; readonly target: Target };

/** An open plan that an earlier tfk saved has no private data to say so. Its `object` lacks whole parts of the manifest. */
export function looksOpen({ object: { raw }, manifest }: ManifestResource): boolean {
  return !isAttributes(raw) || fieldsOf(manifest).some(([key]) => isUnknown(raw[key]));
}

/**
 * tfk writes what it has planned, unless there is a `wait` block. It also sends a create for speed, where the provider
 * would do nothing more, and the plan proves that both would send the same.
 */
export function mayWriteItself({ prior, planned, target, isOpen, config, forSpeed }: ApplyFacts): boolean {
  if (!target || planned.waits) return false;
  if (isOpen) return true;
  if (prior || !forSpeed || itemsOf(plainJson(planned.attributes.timeouts)).length > 0) return false;
  const { declared } = planned.intent(target.shape, config);
  return isUnchanged(
    { type: planned.object.type, raw: fillUnknowns(planned.object, declared) },
    declared,
    target.shape,
  );
}

export function decideApply(facts: ApplyFacts): ApplyDecision {
  const { prior, planned, target, failure, isOpen, existing } = facts;
  if (failure) return { kind: 'refuse', error: failure };
  if (!target) return { kind: 'unchecked' };
  if (!target.shape.clusterWide && !planned.ref.namespace) {
    const detail = printable(`${nameOf(planned.ref)} is of a namespaced kind. Set metadata.namespace.`);
    return { kind: 'refuse', error: error('Namespace required', detail) };
  }
  if (prior ? mayWriteItself(facts) : existing?.status === 404) return { kind: 'own', target };
  // The provider has the words for an object that exists, and for a read that fails.
  return existing && isOpen ? { kind: 'refuse', error: cannotCreate(target, existing) } : { kind: 'provider', target };
}

function cannotCreate({ object }: Target, existing: Reply): Diagnostic {
  const id = `"${object.namespace}/${object.name}"`;
  if (succeeded(existing))
    return error('Cannot create resource that already exists', printable(`resource ${id} already exists`));
  return error(
    printable(`Failed to determine if resource ${id} exists`),
    printable(messageIn(existing) || describeStatus(existing)),
  );
}
