import { fromBinary } from '@bufbuild/protobuf';
import { isAttributes, isUnknown, type Attributes, type Raw } from '../../plugin/cty';
import { requestOf, type Client } from '../../plugin/protocol';
import { SchemaSchema } from '../../plugin/tfplugin_pb';
import type { Connecting } from '../family';
import { routedBlock } from '../routing';

/** Provider 2 has a block, which is a list of one, where provider 3 has an attribute. */
const onlyOne = (value: Raw | undefined): Raw => (Array.isArray(value) ? (value[0] ?? null) : (value ?? null));

/** The helm provider has its connection under `kubernetes`. If that is left out, only the schema says what it holds. */
export async function helmConnecting(block: Attributes, provider: Client): Promise<Connecting> {
  const { block: schema } = fromBinary(
    SchemaSchema,
    (await provider.call('schemas', requestOf('schemas', {}))).provider,
  );
  const nested = schema?.blocks.find(({ name }) => name === 'kubernetes')?.block;
  const attributes =
    nested?.attributes ?? schema?.attributes.find(({ name }) => name === 'kubernetes')?.nested?.attributes;
  const blank: Attributes = Object.fromEntries((attributes ?? []).map(({ name }) => [name, null]));

  const given = onlyOne(block.kubernetes);
  const all: Attributes = { ...blank, ...(isAttributes(given) ? given : isUnknown(given) && { host: given }) };
  const exec = onlyOne(all.exec);
  const settings = { ...all, exec: isUnknown(exec) ? exec : [exec].filter(isAttributes) };
  return {
    settings,
    routed: (endpoint) => {
      const routed = routedBlock(settings, endpoint);
      return { ...block, kubernetes: nested ? [routed] : { ...routed, exec: null } };
    },
  };
}
