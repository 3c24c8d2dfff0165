import { valueAt, type Path } from '../../json/path';
import { attributesIn, dynamicValue, isUnknown, objectValue, unwrap, wrap, type Value } from '../../plugin/cty';
import { withJsonAt } from '../../plugin/cty-edit';
import { attributePath, responseOf, type Response } from '../../plugin/protocol';
import { computedPaths } from '../../rewrite/computed';
import { FREE, unlistedFields, type Shape } from '../../rewrite/shape';
import type { Block, Handler } from '../block';
import { recordNote } from '../warnings';
import { mended, sameSettings } from './mend';
import { subjectMadeBy } from './missing-kind';
import { childOf, keysOf, objectAsRead, OPEN, plannedObject } from './open-object';
import { mayBeReplaced, needsReplacement, unknownIdentity } from './replacement';
import { ManifestResource } from './resource';
import { objectType } from './typing';

// An open plan is one that tfk makes itself, so it needs no cluster and no schema.

/** As a plan's private data, this tells the apply. It never reaches a state. */
export const OPEN_PLAN = dynamicValue({ IsImported: false, IsOpen: true }).msgpack;

export const isOpenPlan = (plan: { private: Uint8Array }): boolean =>
  attributesIn({ ...dynamicValue(null), msgpack: plan.private })?.IsOpen === true;

/** `shape` is the best that is known of the schema with which the apply will write. */
export function openPlan(
  prior: ManifestResource | undefined,
  proposed: ManifestResource,
  shape: Shape | undefined,
  block: Block,
): Response<'plan'> {
  if (prior && needsReplacement(prior, proposed, block))
    return responseOf('plan', { state: proposed.withObject(OPEN), requiresReplace: [attributePath('manifest')] });
  const object = prior ? updatedObject(prior, proposed, shape, block) : createdObject(proposed, shape, block);
  return responseOf('plan', { state: proposed.withObject(object), private: OPEN_PLAN });
}

function createdObject(proposed: ManifestResource, shape: Shape | undefined, block: Block): Value {
  const declared = declaredIn(proposed, shape);
  if (isUnknown(declared.raw)) return OPEN;
  if (!shape) return objectAsRead(declared, block.surroundings.pathsRead());
  const computed = computedIn(proposed, shape);
  return plannedObject(
    { type: objectType(shape), declared, before: undefined, declaredBefore: undefined, computed },
    true,
  );
}

function updatedObject(
  prior: ManifestResource,
  proposed: ManifestResource,
  shape: Shape | undefined,
  block: Block,
): Value {
  const type = shape ? objectType(shape) : prior.object.type;
  const declared = withStoredName(declaredIn(proposed, shape), prior, unknownIdentity(prior, proposed));
  const sides = {
    type,
    declared,
    before: prior.object,
    declaredBefore: prior.manifest,
    computed: computedIn(proposed, shape),
  };
  const object = plannedObject(sides, shape !== undefined);
  return mended(prior, new ManifestResource({ ...proposed.attributes, object: wrap(object) }), shape, block);
}

const computedIn = ({ computedFields, manifest }: ManifestResource, shape = FREE) =>
  computedPaths(computedFields, shape, manifest, manifest);

/** The manifest, without what `object` has no place for. */
function declaredIn(proposed: ManifestResource, shape: Shape | undefined): Value {
  const manifest = unwrap(attributesIn(proposed.forProvider(shape))?.manifest);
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

export const planWithoutCluster: Handler<'plan', 'unknown'> = async (request, _, block) => {
  const [prior, proposed] = [ManifestResource.in(request.prior), ManifestResource.in(request.proposed)];
  if (!proposed) return responseOf('plan', { state: request.proposed });
  if (prior && sameSettings(prior, proposed)) return responseOf('plan', { state: request.prior });
  const subject = subjectMadeBy(proposed);
  if (subject) block.patience.expect(subject);
  const response = openPlan(prior, proposed, undefined, block);
  const mayReplace = prior && response.requiresReplace.length === 0 && unknownIdentity(prior, proposed).length > 0;
  return { ...response, diagnostics: mayReplace ? recordNote(block, mayBeReplaced(prior.stored, undefined)) : [] };
};
