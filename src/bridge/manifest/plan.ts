import { isDeepStrictEqual } from 'node:util';
import type { Target } from '../../reconcile/target';
import { equal, fieldsOf, mapFields, type Json } from '../../rewrite/json';
import { fromPointer, valueAt } from '../../rewrite/path';
import { droppedFields } from '../../rewrite/plan';
import { FREE } from '../../rewrite/shape';
import { unknownPaths } from '../../rewrite/unknowns';
import type { Message } from '../../wire/protobuf';
import { locateIn, withWarnings, type Handler } from '../context';
import { holdsUnknown, readAttributes, toJson, unwrap, withAttributes, wrap } from '../cty';
import { fillUnknowns, unknownsIn, withUnknowns } from '../cty-edit';
import { hasErrors, PLAN, PLAN_ANSWER, valueBytes, withValueBytes } from '../protocol';
import { interceptWrite } from './write';
import { ManifestResource } from './resource';

export const planManifest: Handler = async (request, forward, context) => {
  const prior = ManifestResource.of(readAttributes(request, PLAN.prior));
  const proposed = ManifestResource.of(readAttributes(request, PLAN.proposed));
  const { server } = context.clusters.manifest.connection;
  if (prior) context.report.retract(server, prior.ref, ({ path }) => !proposed || changesAt(path, prior, proposed));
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

  if (prior) answer = mend(request, answer, prior, planned, target);
  const dropped = droppedFields(
    { ...proposed.intent(FREE, context), declared: proposed.manifest },
    toJson(planned.object),
  );
  return withWarnings(answer, PLAN_ANSWER.diagnostics, context.report.record(server, dropped));
};

function changesAt(pointer: string, prior: ManifestResource, proposed: ManifestResource): boolean {
  const path = fromPointer(pointer).map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  const computedChanged = !isDeepStrictEqual(prior.attributes.computed_fields, proposed.attributes.computed_fields);
  return computedChanged || !equal(valueAt(prior.manifest, path), valueAt(proposed.manifest, path));
}

function mend(request: Message, answer: Message, prior: ManifestResource, planned: ManifestResource, target?: Target) {
  const before = toJson(prior.object);
  const { type } = planned.object;
  // `field = null` plans as "(known after apply)" for ever, and a free-form list differs from its own echo in type.
  const priorBytes = valueBytes(request, PLAN.prior);
  if (priorBytes && sameSettings(prior, planned)) {
    const settled = toJson({ type, raw: fillUnknowns(planned.object, before) });
    if (equal(withoutNullItems(settled), withoutNullItems(before)))
      return withValueBytes(answer, PLAN_ANSWER.state, priorBytes);
  }
  const { manifest } = planned;
  if (!manifest) return answer;
  // For a declared value that is not known yet, the provider plans the prior one.
  const pending = unknownsIn(unwrap(planned.attributes.manifest));
  const update = { priorManifest: prior.manifest, before, partlyUnknown: pending.length > 0 };
  const paths = [...pending, ...(target ? unknownPaths({ ...update, manifest, shape: target.shape }) : [])];
  if (paths.length === 0) return answer;
  const object = wrap({ type, raw: withUnknowns(planned.object, paths) });
  return withAttributes(answer, PLAN_ANSWER.state, { ...planned.attributes, object });
}

/** Everything that the user configures is known, and as it was. */
function sameSettings(prior: ManifestResource, planned: ManifestResource): boolean {
  const { object: _planned, manifest, ...settings } = planned.attributes;
  const { object: _prior, manifest: _manifest, ...priorSettings } = prior.attributes;
  return (
    !holdsUnknown(manifest) && equal(planned.manifest, prior.manifest) && isDeepStrictEqual(settings, priorSettings)
  );
}

function withoutNullItems(value: Json): Json {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNullItems);
  return fieldsOf(value).length > 0 ? mapFields(value, withoutNullItems) : value;
}
