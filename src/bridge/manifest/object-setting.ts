import { fromBinary, toBinary } from '@bufbuild/protobuf';
import type { Config } from '../../config/config';
import { SchemaSchema } from '../../plugin/tfplugin_pb';
import type { Shape } from '../../rewrite/shape';
import type { Handler } from '../block';
import { full, isLean } from '../../object/lean';
import type { ManifestResource } from './resource';

// Whatever the `object` setting, the provider gets full types.

export const wantsLean = (config: Config): boolean => (config.object ?? 'full') !== 'full';

export const inFullTypes = (resource: ManifestResource, shape: Shape | undefined): ManifestResource =>
  shape && isLean(resource.object) ? resource.withObject(full(resource.object, shape)) : resource;

export const hideObject: Handler<'schemas'> = async (request, forward) => {
  const response = await forward(request);
  const entry = response.resources.find(({ typeName }) => typeName === 'kubernetes_manifest');
  if (!entry) return response;
  const schema = fromBinary(SchemaSchema, entry.schema);
  for (const attribute of schema.block?.attributes ?? []) attribute.sensitive ||= attribute.name === 'object';
  entry.schema = toBinary(SchemaSchema, schema);
  return response;
};
