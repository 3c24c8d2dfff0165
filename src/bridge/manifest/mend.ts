import { isDeepStrictEqual } from 'node:util';
import { startsWith } from '../../json/path';
import { equal, fieldsOf, mapFields, type Json } from '../../json/value';
import { holdsUnknown, toJson, type Value } from '../../plugin/cty';
import { fillUnknowns, withForecasts } from '../../plugin/cty-edit';
import { maskedPaths } from '../../rewrite/secret';
import { FREE, type Shape } from '../../rewrite/shape';
import { forecasts } from '../../rewrite/unknowns';
import type { RunContext } from '../run-context';
import { IDENTITY } from './replacement';
import type { ManifestResource } from './resource';
import { changedByTaking } from './taking';

// Corrections to the provider's plan of an update.

/** `field = null` plans as "(known after apply)" for ever, and a free-form list differs from its own echo in type. */
export function isSettled(prior: ManifestResource, planned: ManifestResource): boolean {
  if (!sameSettings(prior, planned)) return false;
  const before = prior.content;
  const filled = toJson({ type: planned.object.type, raw: fillUnknowns(planned.object, before) });
  return equal(withoutNullItems(filled), withoutNullItems(before)) && maskedPaths(filled).length === 0;
}

/** The planned object, without the values that the provider takes from the state and that the write will not keep. */
export function mended(
  prior: ManifestResource,
  planned: ManifestResource,
  shape: Shape | undefined,
  run: RunContext,
): Value {
  const { manifest, object, pending } = planned;
  if (!manifest) return object;
  const update = {
    manifest,
    priorManifest: prior.manifest,
    before: prior.content,
    partlyUnknown: pending.length > 0,
    // A plan that plain Terraform or an earlier tfk saved has these values as known.
    newlyForced: planned.fieldManager.force && !prior.fieldManager.force && !run.appliesSavedPlan,
  };
  // For a declared value that is not known yet, the provider plans the prior one.
  const taken = shape ? changedByTaking(prior, planned, shape) : [];
  const unnamed = pending.filter((path) => !IDENTITY.some((part) => startsWith(part, path)));
  const unknown = [...unnamed, ...maskedPaths(planned.content), ...taken].map((path) => ({ path }));
  return {
    type: object.type,
    raw: withForecasts(object, [...unknown, ...forecasts({ ...update, shape: shape ?? FREE })]),
  };
}

/** Everything that the user configures is known, and as it was. */
export function sameSettings(prior: ManifestResource, planned: ManifestResource): boolean {
  const { object: _planned, manifest, ...settings } = planned.attributes;
  const { object: _prior, manifest: _manifest, ...priorSettings } = prior.attributes;
  return (
    !holdsUnknown(manifest) &&
    isDeepStrictEqual(planned.written, prior.written) &&
    isDeepStrictEqual(settings, priorSettings)
  );
}

function withoutNullItems(value: Json): Json {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNullItems);
  return fieldsOf(value).length > 0 ? mapFields(value, withoutNullItems) : value;
}
