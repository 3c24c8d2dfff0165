import { field, fieldsOf, type Maybe } from '../../json/value';
import { childType, infer, isAttributes, isUnknown, objectValue, UNKNOWN, type Value } from '../../plugin/cty';
import { attributePath, responseOf, type Response } from '../../plugin/protocol';
import type { Block, Handler } from '../block';
import { sameSettings } from './mend';
import { subjectMadeBy } from './missing-kind';
import { namesAnObject, needsReplacement } from './replacement';
import { ManifestResource } from './resource';

// An open plan leaves `object` unknown, so it needs no cluster and no schema.

const OPEN: Value = { type: 'dynamic', raw: UNKNOWN };
const keysOf = ({ type }: Value) => (typeof type !== 'string' && type[0] === 'object' ? Object.keys(type[1]) : []);
const metadataOf = ({ type, raw }: Value): Value => ({
  type: childType(type, 'metadata'),
  raw: (isAttributes(raw) && raw.metadata) || null,
});

export function openPlan(
  prior: ManifestResource | undefined,
  proposed: ManifestResource,
  block: Block,
): Response<'plan'> {
  const replaces = prior && needsReplacement(prior, proposed, block);
  block.earlierPlans.record(proposed.ref, 'open');
  return responseOf('plan', {
    state: proposed.withObject(prior && !replaces ? keepingName(prior, proposed) : OPEN),
    requiresReplace: replaces ? [attributePath('manifest')] : [],
  });
}

/** Were `.object.metadata.name` unknown in an update, Terraform would replace the resources that refer to it. */
function keepingName(prior: ManifestResource, proposed: ManifestResource): Value {
  const [fields, metadata] = [keysOf(prior.object), keysOf(metadataOf(prior.object))];
  const sameFields =
    metadata.includes('uid') &&
    prior.ref.apiVersion === proposed.ref.apiVersion &&
    fieldsOf(proposed.manifest).every(([key]) => fields.includes(key));
  if (!sameFields || !namesAnObject(proposed)) return OPEN;
  const kept = (from: Maybe, key: string, known: string[]): [string, Value] => {
    const value = known.includes(key) ? field(from, key) : undefined;
    return [key, typeof value === 'string' ? infer(value) : OPEN];
  };
  const named = objectValue(metadata.map((key) => kept(field(prior.content, 'metadata'), key, ['name', 'namespace'])));
  return objectValue(
    fields.map((key) => (key === 'metadata' ? [key, named] : kept(prior.content, key, ['apiVersion', 'kind']))),
  );
}

export function isOpen({ object }: ManifestResource): boolean {
  const { type, raw } = metadataOf(object);
  return isUnknown(object.raw) || (isAttributes(raw) && isUnknown(raw.uid) && childType(type, 'uid') === 'dynamic');
}

/** The result of an open plan, with the fields that the plan had, should the definition have gained or lost one since. */
export function closing(planned: Value, result: Value): Value {
  if (isUnknown(planned.raw)) return result;
  const { type, raw } = result;
  return objectValue(
    keysOf(planned).map((key) => [
      key,
      { type: childType(type, key), raw: (isAttributes(raw) ? raw[key] : null) ?? null },
    ]),
  );
}

export const planWithoutCluster: Handler<'plan', 'unknown'> = async (request, _, block) => {
  const [prior, proposed] = [ManifestResource.in(request.prior), ManifestResource.in(request.proposed)];
  if (!proposed) return responseOf('plan', { state: request.proposed });
  if (prior && sameSettings(prior, proposed)) return responseOf('plan', { state: request.prior });
  const subject = subjectMadeBy(proposed);
  if (subject) block.patience.expect(subject);
  return openPlan(prior, proposed, block);
};
