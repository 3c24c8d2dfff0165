import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import type { Response } from '../../plugin/protocol';
import { Schemas_CapabilitiesSchema, SchemaSchema } from '../../plugin/tfplugin_pb';
import type { Handler, Needs } from '../block';
import { RELEASE } from './resource';

export const helmSchemas: Handler<'schemas', Needs<'config'>> = async (request, forward, { config }) => {
  const response = await forward(request);
  // Otherwise Terraform does not tell provider 2 of an uninstall until the apply.
  (response.capabilities ??= create(Schemas_CapabilitiesSchema)).planDestroy = true;
  if (config.helm === 'hidden') hideValues(response);
  return response;
};

/** `metadata` repeats all values in the clear, and the chart's notes may quote them. Provider 2 has it as one attribute. */
function hideValues({ resources }: Response<'schemas'>): void {
  const entry = resources.find(({ typeName }) => typeName === RELEASE);
  const schema = entry && fromBinary(SchemaSchema, entry.schema);
  const metadata = schema?.block?.attributes.find(({ name }) => name === 'metadata');
  if (!entry || !schema || !metadata) return;
  const hidden = metadata.nested?.attributes.filter(({ name }) => name === 'values' || name === 'notes') ?? [metadata];
  for (const attribute of hidden) attribute.sensitive = true;
  entry.schema = toBinary(SchemaSchema, schema);
}
