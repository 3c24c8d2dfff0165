import { valueAt, type Path } from '../../../json/path';
import { childOf, objectAsRead, OPEN, plannedObject } from '../../../object/open';
import { objectType } from '../../../object/types';
import { isUnknown, keysOf, unwrap, type Value } from '../../../plugin/cty';
import { objectValue } from '../../../plugin/cty-build';
import { withJsonAt } from '../../../plugin/cty-edit';
import { attributePath, responseOf } from '../../../plugin/protocol';
import { computedPaths } from '../../../rewrite/schema/computed';
import { FREE, unlistedFields, type Shape } from '../../../rewrite/schema/shape';
import type { Needs } from '../../block';
import { needsReplacement, unknownIdentity } from '../identity';
import { privateData } from '../private';
import type { ManifestResource } from '../resource';
import type { Plan, PlanCall } from './call';
import { mended, revealed } from './mend';

export type PlansItself = Needs<'command' | 'surroundings'>;

/** A plan that tfk makes itself, so it needs no cluster. `shape` is the best that is known of the schema with which the apply will write. */
export function openPlan(call: PlanCall, shape: Shape | undefined, block: PlansItself): Plan {
  const [prior, { proposed }] = [revealed(call), call];
  if (prior && needsReplacement(prior, proposed, block))
    return {
      action: 'replace',
      object: OPEN,
      answer: responseOf('plan', { requiresReplace: [attributePath('manifest')] }),
    };
  const object = prior
    ? mended(prior, proposed.withObject(updatedObject(prior, proposed, shape)), shape, call)
    : createdObject(proposed, shape, block);
  return { action: 'write', object, answer: responseOf('plan', { private: privateData({ isOpen: true }) }) };
}

function createdObject(proposed: ManifestResource, shape: Shape | undefined, block: PlansItself): Value {
  const declared = declaredIn(proposed, shape);
  if (isUnknown(declared.raw)) return OPEN;
  if (!shape) return objectAsRead(declared, block.surroundings.pathsRead());
  const computed = computedIn(proposed, shape);
  return plannedObject(
    { type: objectType(shape), declared, before: undefined, declaredBefore: undefined, computed },
    true,
  );
}

function updatedObject(prior: ManifestResource, proposed: ManifestResource, shape: Shape | undefined): Value {
  const type = shape ? objectType(shape) : prior.object.type;
  const declared = withStoredName(declaredIn(proposed, shape), prior, unknownIdentity(prior, proposed));
  const [before, declaredBefore, computed] = [prior.object, prior.manifest, computedIn(proposed, shape)];
  return plannedObject({ type, declared, before, declaredBefore, computed }, shape !== undefined);
}

const computedIn = ({ computedFields, manifest }: ManifestResource, shape = FREE) =>
  computedPaths(computedFields, shape, manifest, manifest);

/** The manifest, without what `object` has no place for. */
function declaredIn(proposed: ManifestResource, shape: Shape | undefined): Value {
  const manifest = unwrap(proposed.forProvider(shape).attributes.manifest);
  // A field that a definition lacks may come before the apply, and so keeps its place.
  const unlisted = shape && !shape.custom ? unlistedFields(proposed.manifest, shape) : [];
  return unlisted.reduce((value, { path }) => withJsonAt(value, path, undefined), manifest);
}

/** An update keeps the object's name. If the manifest turns out to have another, the second plan stops the apply. */
function withStoredName(declared: Value, prior: ManifestResource, unknown: readonly Path[]): Value {
  if (unknown.length === 0) return declared;
  const inParts = (value: Value | undefined, before: Value | undefined): Value =>
    value && !isUnknown(value.raw) ? value : objectValue(keysOf(before?.type ?? 'dynamic').map((key) => [key, OPEN]));
  const whole = inParts(declared, prior.object);
  const metadata = inParts(childOf(whole, 'metadata'), childOf(prior.object, 'metadata'));
  const opened = objectValue(
    keysOf(whole.type).map((key) => [key, key === 'metadata' ? metadata : (childOf(whole, key) ?? OPEN)]),
  );
  // The version may change.
  const kept = unknown.filter(([first]) => first !== 'apiVersion');
  return kept.reduce((value, path) => withJsonAt(value, path, valueAt(prior.content, path)), opened);
}
