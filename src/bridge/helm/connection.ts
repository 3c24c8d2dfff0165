import { CONNECTION_VARIABLES } from '../../cluster/provider-settings';
import { devNull } from 'node:os';
import { fromBinary } from '@bufbuild/protobuf';
import { attributesIn, dynamicValue, isAttributes, isUnknown, type Attributes, type Raw } from '../../plugin/cty';
import { requestOf, type Client } from '../../plugin/protocol';
import { SchemaSchema } from '../../plugin/tfplugin_pb';
import type { Handler, Needs } from '../block';
import { routedBlock, withVariables, type Connecting } from '../routing';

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
      // An empty kubeconfig in the block beats the KUBE_CONFIG_PATH that a post-renderer is given.
      const routed = { ...routedBlock(settings, endpoint), config_path: devNull };
      return { ...block, kubernetes: nested ? [routed] : { ...routed, exec: null } };
    },
  };
}

/** Provider 2 refuses `KUBE_CONFIG_PATH` beside `config_paths`, and the process that validates has none of the user's variables. */
export const validateHelmBlock: Handler<'validateBlock', Needs<'env'>> = (request, forward, { env }) => {
  const block = attributesIn(request.config);
  const [nested] = Array.isArray(block?.kubernetes) ? block.kubernetes : [];
  if (!isAttributes(nested)) return forward(request);
  return forward({ ...request, config: dynamicValue({ ...block, kubernetes: [withVariables(nested, env)] }) });
};

/** A post-renderer may read any variable. It lacks only those that would lead the provider past its route. */
export function forPostRenderer(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isKept = (name: string) => name === 'KUBE_CONFIG_PATH' || !CONNECTION_VARIABLES.includes(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith('KUBE') && isKept(name)));
}
