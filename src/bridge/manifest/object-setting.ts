import { fromBinary, toBinary } from '@bufbuild/protobuf';
import type { Config } from '../../config/config';
import { SchemaSchema } from '../../plugin/tfplugin_pb';
import type { Shape } from '../../rewrite/schema/shape';
import type { Handler, Needs } from '../block';
import { full, isLean } from '../../object/lean';
import type { ManifestResource } from './resource';

// Whatever the `object` setting, the provider gets full types.

export const wantsLean = (config: Config): boolean => (config.object ?? 'full') !== 'full';

export const inFullTypes = (resource: ManifestResource, shape: Shape | undefined): ManifestResource =>
  shape && isLean(resource.object) ? resource.withObject(full(resource.object, shape)) : resource;

export const manifestSchema: Handler<'schemas', Needs<'command' | 'config'>> = async (request, forward, block) => {
  const response = await forward(request);
  const entry = response.resources.find(({ typeName }) => typeName === 'kubernetes_manifest');
  if (!entry) return response;
  const schema = fromBinary(SchemaSchema, entry.schema);
  const object = schema.block?.attributes.find(({ name }) => name === 'object');
  if (object && block.config.object === 'hidden') object.sensitive = true;
  // Terraform generates code for each attribute that a user may set.
  if (object && block.command.generatesCode) object.optional = false;
  entry.schema = toBinary(SchemaSchema, schema);
  return response;
};
