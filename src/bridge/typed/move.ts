import { fromBinary } from '@bufbuild/protobuf';
import { typedRef } from '../../identity/typed-kinds';
import { isZero } from '../../json/value';
import { attributesIn, dynamicValue, isAttributes, plainJson, type Attributes, type Raw } from '../../plugin/cty';
import { error, isError } from '../../plugin/diagnostics';
import { requestOf, responseOf } from '../../plugin/protocol';
import { SchemaSchema, type Schema_Block as SchemaBlock } from '../../plugin/tfplugin_pb';
import type { Handler, Needs } from '../block';

/** Provider 3 deprecates `kubernetes_config_map`, and refuses a `moved` block to `kubernetes_config_map_v1`. */
export const moveToSuccessor: Handler<'move', Needs<'provider'>> = async (request, forward, { provider }) => {
  const { sourceTypeName, typeName } = request;
  const isDefault = (name: string) => name.startsWith('kubernetes_default_');
  const succeeds =
    typedRef(sourceTypeName).kind === typedRef(typeName).kind &&
    isDefault(sourceTypeName) === isDefault(typeName) &&
    /_v\d$/.test(typeName);
  const own = await forward(request);
  if (!succeeds || attributesIn(own.state)) return own;

  const { resources } = await provider.call('schemas', requestOf('schemas', {}));
  const [from, to] = [sourceTypeName, typeName].map((name) => {
    const entry = resources.find((each) => each.typeName === name);
    return entry && fromBinary(SchemaSchema, entry.schema).block;
  });
  if (!from || !to) return own;
  const upgrade = { typeName: sourceTypeName, version: request.sourceVersion, state: request.sourceState };
  const { state, diagnostics } = await provider.call('upgrade', requestOf('upgrade', upgrade));
  if (diagnostics.some(isError)) return responseOf('move', { diagnostics });

  const lost: string[] = [];
  const moved = converted(attributesIn(state) ?? {}, from, to, (name) => lost.push(name));
  if (lost.length === 0) return responseOf('move', { state: dynamicValue(moved), private: request.sourcePrivate });
  const detail = `${typeName} has no place for ${[...new Set(lost)].join(', ')}. Use a removed block with destroy = false, and an import block: the object then stays as it is.`;
  return responseOf('move', { diagnostics: [error(`tfk: cannot move this ${sourceTypeName} to ${typeName}`, detail)] });
};

function converted(value: Attributes, from: SchemaBlock, to: SchemaBlock, onLoss: (name: string) => void): Attributes {
  const typeIn = ({ attributes }: SchemaBlock, name: string) =>
    attributes.find((each) => each.name === name)?.type.join();
  const kept = new Map<string, Raw>();
  for (const { name } of to.attributes)
    if (typeIn(from, name) === typeIn(to, name)) kept.set(name, value[name] ?? null);
  for (const { name, block, nesting } of to.blocks) {
    const before = from.blocks.find((each) => each.name === name && each.nesting === nesting)?.block;
    const convert = (item: Raw): Raw => {
      if (Array.isArray(item)) return item.map(convert);
      return isAttributes(item) && before && block
        ? converted(item, before, block, (below) => onLoss(`${name}.${below}`))
        : item;
    };
    if (before) kept.set(name, convert(value[name] ?? null));
  }
  for (const [name, each] of Object.entries(value)) if (!kept.has(name) && !isZero(plainJson(each))) onLoss(name);
  const blank = [
    ...to.attributes.map(({ name }) => [name, null]),
    ...to.blocks.map(({ name }) => [name, name === 'timeouts' ? null : []]),
  ];
  return Object.fromEntries([...blank, ...kept]) as Attributes;
}
