import { isDeepStrictEqual } from 'node:util';
import type { Target } from '../../reconcile/target';
import { equal, fieldsOf, mapFields, type Json } from '../../json/value';
import { droppedFields } from '../../rewrite/plan';
import { maskedPaths } from '../../rewrite/secret';
import { FREE } from '../../rewrite/shape';
import { forecasts } from '../../rewrite/unknowns';
import type { Message } from '../../wire/protobuf';
import { locateIn, withWarnings, type Handler } from '../block';
import { holdsUnknown, readAttributes, toJson, unwrap, withAttributes, wrap } from '../../plugin/cty';
import { fillUnknowns, unknownsIn, withForecasts } from '../../plugin/cty-edit';
import { hasErrors, PLAN, PLAN_ANSWER, valueBytes, withValueBytes } from '../../plugin/protocol';
import { warningsOfPlan } from './plan-warnings';
import { ManifestResource } from './resource';
import { interceptWrite } from './write';

export const planManifest: Handler = async (request, forward, context) => {
  const prior = ManifestResource.of(readAttributes(request, PLAN.prior));
  const proposed = ManifestResource.of(readAttributes(request, PLAN.proposed));
  const { server } = context.clusters.manifest.connection;
  if (prior && !proposed) context.report.retract(server, prior.ref, () => true);
  if (!proposed?.manifest) return forward(request);

  const target = prior && (await locateIn(context, proposed.ref));
  // For a kind without a schema the provider dry-runs its write here, and would meet the conflicts that tfk avoids.
  const dryRuns = target?.shape.form === 'free' && !holdsUnknown(proposed.attributes.manifest);
  let answer = await (target && dryRuns
    ? context.interceptions.during('PATCH', target.path, interceptWrite(target, proposed, prior, context), () =>
        forward(request),
      )
    : forward(request));
  const planned = ManifestResource.of(readAttributes(answer, PLAN_ANSWER.state));
  if (!planned || hasErrors(answer, PLAN_ANSWER.diagnostics)) return answer;

  const priorBytes = valueBytes(request, PLAN.prior);
  const settled = prior && priorBytes && isSettled(prior, planned) ? priorBytes : undefined;
  if (settled) answer = withValueBytes(answer, PLAN_ANSWER.state, settled);
  else if (prior) answer = mend(answer, prior, planned, target);
  const { findings, note } = target ? await warningsOfPlan(target, prior, planned, !settled, context) : {};
  const dropped = droppedFields(
    { ...proposed.intent(FREE, context), declared: proposed.manifest },
    toJson(planned.object),
  );
  const warnings = context.report.record(server, [...(findings ?? []), ...dropped]);
  return withWarnings(answer, PLAN_ANSWER.diagnostics, warnings, context.report.note(note));
};

/** `field = null` plans as "(known after apply)" for ever, and a free-form list differs from its own echo in type. */
function isSettled(prior: ManifestResource, planned: ManifestResource): boolean {
  if (!sameSettings(prior, planned)) return false;
  const before = toJson(prior.object);
  const filled = toJson({ type: planned.object.type, raw: fillUnknowns(planned.object, before) });
  return equal(withoutNullItems(filled), withoutNullItems(before)) && maskedPaths(filled).length === 0;
}

function mend(answer: Message, prior: ManifestResource, planned: ManifestResource, target?: Target): Message {
  const { manifest } = planned;
  if (!manifest) return answer;
  // For a declared value that is not known yet, the provider plans the prior one.
  const pending = unknownsIn(unwrap(planned.attributes.manifest));
  const update = {
    manifest,
    priorManifest: prior.manifest,
    before: toJson(prior.object),
    partlyUnknown: pending.length > 0,
    newlyForced: planned.fieldManager.force && !prior.fieldManager.force,
  };
  const unknown = [...pending, ...maskedPaths(toJson(planned.object))].map((path) => ({ path }));
  const edits = [...unknown, ...(target ? forecasts({ ...update, shape: target.shape }) : [])];
  if (edits.length === 0) return answer;
  const object = wrap({ type: planned.object.type, raw: withForecasts(planned.object, edits) });
  return withAttributes(answer, PLAN_ANSWER.state, { ...planned.attributes, object });
}

/** Everything that the user configures is known, and as it was. */
function sameSettings(prior: ManifestResource, planned: ManifestResource): boolean {
  const { object: _planned, manifest, ...settings } = planned.attributes;
  const { object: _prior, manifest: _manifest, ...priorSettings } = prior.attributes;
  return (
    !holdsUnknown(manifest) &&
    isDeepStrictEqual(planned.manifest, prior.manifest) &&
    isDeepStrictEqual(settings, priorSettings)
  );
}

function withoutNullItems(value: Json): Json {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNullItems);
  return fieldsOf(value).length > 0 ? mapFields(value, withoutNullItems) : value;
}
