import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { SchemaSchema } from '../../plugin/tfplugin_pb';
import type { Handler } from '../block';
import { RELEASE } from './resource';

/** `metadata` repeats all values in the clear, and the chart's notes may quote them. Provider 2 has it as one attribute. */
export const hideValues: Handler<'schemas'> = async (request, forward) => {
  const response = await forward(request);
  const entry = response.resources.find(({ typeName }) => typeName === RELEASE);
  const schema = entry && fromBinary(SchemaSchema, entry.schema);
  const metadata = schema?.block?.attributes.find(({ name }) => name === 'metadata');
  if (!entry || !schema || !metadata) return response;
  const hidden = metadata.nested?.attributes.filter(({ name }) => name === 'values' || name === 'notes') ?? [metadata];
  for (const attribute of hidden) attribute.sensitive = true;
  entry.schema = toBinary(SchemaSchema, schema);
  return response;
};
