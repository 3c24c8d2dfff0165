import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { isCompatible } from '../../plugin/cty-compatible';
import { SchemaSchema, type DynamicValue } from '../../plugin/tfplugin_pb';
import type { Block, Handler, RoutedBlock } from '../block';
import { findKind } from './find-kind';
import { full, isLean, lean } from './lean';
import { ManifestResource } from './resource';

// Whatever the setting, the provider gets full types. Terraform gets those of the setting.

const wantsLean = ({ config }: Block) => (config.object ?? 'full') !== 'full';

function asLean(state: DynamicValue | undefined): DynamicValue | undefined {
  const resource = ManifestResource.in(state);
  return resource ? resource.withObject(lean(resource.object)) : state;
}

async function asFull(state: DynamicValue | undefined, block: RoutedBlock): Promise<DynamicValue | undefined> {
  const resource = isLean(state) ? ManifestResource.in(state) : undefined;
  const { target } = resource ? await findKind(block, resource.stored) : {};
  return resource && target ? resource.withObject(full(resource.object, target.shape)) : state;
}

export const sizingRead =
  (read: Handler<'read'>): Handler<'read'> =>
  async (request, forward, block) => {
    const response = await read(
      request,
      async (each) => forward({ ...each, state: await asFull(each.state, block) }),
      block,
    );
    if (!wantsLean(block)) return { ...response, state: await asFull(response.state, block) };
    return isLean(response.state) ? response : { ...response, state: asLean(response.state) };
  };

export const sizingPlan =
  (plan: Handler<'plan'>): Handler<'plan'> =>
  async (request, forward, block) => {
    const inFull: typeof forward = async (each) =>
      forward({ ...each, prior: await asFull(each.prior, block), proposed: await asFull(each.proposed, block) });
    const response = await plan(request, inFull, block);
    if (response.state === request.prior) return response;
    // A saved plan that cannot be read may be either. A full plan is a valid second plan for a lean one, but not the other way round.
    return wantsLean(block) && !block.firstPlans.areUnreadable
      ? { ...response, state: asLean(response.state) }
      : response;
  };

export const sizingApply =
  (apply: Handler<'apply'>): Handler<'apply'> =>
  async (request, forward, block) => {
    const [prior, planned] = [await asFull(request.prior, block), await asFull(request.planned, block)];
    const response = await apply({ ...request, prior, planned }, forward, block);
    if (!wantsLean(block)) return response;
    // The plan may have been saved with full types.
    const state = asLean(response.state);
    const [promised, result] = [ManifestResource.in(request.planned), ManifestResource.in(state)];
    return promised && result && isCompatible(promised.object, result.object) ? { ...response, state } : response;
  };

export const hideObject: Handler<'schemas', Block['state']> = async (request, forward) => {
  const response = await forward(request);
  const entry = response.resources.find(({ typeName }) => typeName === 'kubernetes_manifest');
  if (!entry) return response;
  const schema = fromBinary(SchemaSchema, entry.schema);
  for (const attribute of schema.block?.attributes ?? []) attribute.sensitive ||= attribute.name === 'object';
  entry.schema = toBinary(SchemaSchema, schema);
  return response;
};
