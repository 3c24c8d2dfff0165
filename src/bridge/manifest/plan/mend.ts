import { isDeepStrictEqual } from 'node:util';
import { mapFields } from '../../../json/build';
import { startsWith, valueAt } from '../../../json/path';
import { equal, fieldsOf, type Json } from '../../../json/value';
import { holdsUnknown, toJson, unwrap, type Value } from '../../../plugin/cty';
import { fillUnknowns, withForecasts, withJsonAt } from '../../../plugin/cty-edit';
import { maskedPaths } from '../../../rewrite/intent/secret';
import { FREE, type Shape } from '../../../rewrite/schema/shape';
import type { Reveal } from '../../../rewrite/view/compare';
import { forecasts } from '../../../rewrite/write/unknowns';
import { IDENTITY } from '../identity';
import { hasMarks } from '../marks';
import type { ManifestResource } from '../resource';
import { changedByTaking } from '../taking';
import type { PlanCall } from './call';

// Corrections to the provider's plan of an update.

/** `field = null` plans as "(known after apply)" for ever, and a free-form list differs from its own echo in type. */
export function leavesAsItIs(prior: ManifestResource, planned: ManifestResource): boolean {
  if (!isUnedited(prior, planned)) return false;
  const before = prior.content;
  const filled = toJson({ type: planned.object.type, raw: fillUnknowns(planned.object, before) });
  return equal(withoutNullItems(filled), withoutNullItems(before)) && maskedPaths(filled).length === 0;
}

/** The planned object, without the values that the provider takes from the state and that the write will not keep. */
export function mended(
  prior: ManifestResource,
  planned: ManifestResource,
  shape: Shape | undefined,
  { isSecond, refreshed }: Pick<PlanCall, 'isSecond' | 'refreshed'>,
): Value {
  const { manifest, object, pending } = planned;
  if (!manifest) return object;
  const update = {
    manifest,
    priorManifest: prior.manifest,
    before: prior.content,
    partlyUnknown: pending.length > 0,
    // A plan that plain Terraform or an earlier tfk saved has these values as known.
    newlyForced: planned.fieldManager.force && !prior.fieldManager.force && !isSecond,
  };
  // For a declared value that is not known yet, the provider plans the prior one.
  const taken = shape ? changedByTaking(prior, planned, shape, refreshed?.staying) : [];
  const unnamed = pending.filter((path) => !IDENTITY.some((part) => startsWith(part, path)));
  const unknown = [...unnamed, ...maskedPaths(planned.content), ...taken].map((path) => ({ path }));
  return {
    type: object.type,
    raw: withForecasts(object, [...unknown, ...forecasts({ ...update, shape: shape ?? FREE })]),
  };
}

/** The prior state, with a manifest that differs from the configuration where the provider would plan nothing for a drift. */
export function revealed({ prior, refreshed }: PlanCall): ManifestResource | undefined {
  if (!prior || !refreshed?.reveals?.length) return prior;
  // Last first, so that removing a list item does not shift the paths that remain.
  const reveal = (manifest: Value, { path, value }: Reveal) => withJsonAt(manifest, path, value);
  return prior.withManifest(refreshed.reveals.reduceRight(reveal, unwrap(prior.attributes.manifest)));
}

export const isUnedited = (prior: ManifestResource, proposed: ManifestResource): boolean =>
  !hasMarks(prior.marks) && sameSettings(prior, proposed);

/** Everything that the user configures is known, and as it was. */
export function sameSettings(prior: ManifestResource, planned: ManifestResource): boolean {
  const { object: _planned, manifest, ...settings } = planned.attributes;
  const { object: _prior, manifest: _manifest, ...priorSettings } = prior.attributes;
  return (
    !holdsUnknown(manifest) &&
    isDeepStrictEqual(planned.given, prior.given) &&
    isDeepStrictEqual(settings, priorSettings)
  );
}

const VERSION = ['metadata', 'resourceVersion'];

/** A takeover may change owners and no value. Where no mark can show that, this makes the plan an update. */
export function withUnknownVersion({ object, content }: ManifestResource): Value {
  const complete = valueAt(content, VERSION) === undefined ? withJsonAt(object, VERSION, null) : object;
  return { type: complete.type, raw: withForecasts(complete, [{ path: VERSION }]) };
}

function withoutNullItems(value: Json): Json {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNullItems);
  return fieldsOf(value).length > 0 ? mapFields(value, withoutNullItems) : value;
}
