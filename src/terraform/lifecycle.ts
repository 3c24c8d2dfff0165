import type { Fact } from '../errors';
import type { Path } from '../json/path';
import { scalarText } from '../json/scalar-text';
import { field, fieldsOf, textOf, type Json, type Maybe } from '../json/value';
import type { SourceFile } from './configuration';
import { blocksIn, parsed } from './hcl';
import type { Instance } from './state';

/** What the configuration says of one resource's life. */
export interface Lifecycle {
  /** `create_before_destroy`. */
  readonly createsFirst?: boolean;
  /** The paths of `ignore_changes`. That of `all` is empty. */
  readonly ignored?: readonly Path[];
  /** `destroy = false`. Where the resource would be destroyed, it is forgotten. */
  readonly isKept?: boolean;
  /** This is a `removed` block, of a resource or of a module. */
  readonly isRemoved?: boolean;
  readonly hasProvisioners?: boolean;
}

export interface Lifecycles {
  /** By address, without instance keys. Only a resource that has a `lifecycle` or a `provisioner` block is there. */
  readonly byAddress: ReadonlyMap<string, Lifecycle>;
  /** The addresses that a `moved` block leaves. The state still has those. */
  readonly moved: readonly string[];
}

const REFERENCE = /[\w-]+(?:\.[\w-]+|\[[^\]]*\])*/g;
const STEP = /\[\s*\\?"(.*?)\\?"\s*\]|[\w-]+/g;

/** From references such as `spec[0].template`, or `all`. */
function pathsIn(references: string): Path[] {
  return (references.match(REFERENCE) ?? []).map((reference) => {
    const steps = [...reference.matchAll(STEP)].map(([word, key]) => key ?? (/^\d+$/.test(word) ? Number(word) : word));
    return reference === 'all' ? [] : steps;
  });
}

export const withoutKeys = (address: string): string => address.replace(/\[(\d+|\\?"([^"\\]|\\.)*?\\?")\]/g, '');

export const isAtOrBelow = (instance: Instance, address: string): boolean =>
  `${withoutKeys(instance.address)}.`.startsWith(`${address}.`);

/** The plan drops it from the state, and leaves its object. */
export const isForgotten = (instance: Instance, { byAddress }: Lifecycles): boolean =>
  [...byAddress].some(
    ([address, { isKept, isRemoved }]) => isKept && isAtOrBelow(instance, address) && (isRemoved || instance.isTainted),
  );

/** The parser gives an expression as `${…}`. */
const expressionIn = (value: Maybe) => textOf(value).replace(/^\$\{(.*)\}$/s, '$1');

export async function lifecyclesIn(files: readonly SourceFile[]): Promise<Fact<Lifecycles>> {
  const [byAddress, moved] = [new Map<string, Lifecycle>(), [] as string[]];
  // An override file beats the others.
  const isOverride = ({ name }: SourceFile) => Number(/(^|_)override\./.test(name));
  const wanted = files.filter(({ text }) => /\b(lifecycle|moved|provisioner)\b/.test(text));
  for (const file of wanted.toSorted((a, b) => isOverride(a) - isOverride(b))) {
    const body = await parsed(file);
    if (!body) return { cause: `tfk cannot parse ${file.module}${file.name}` };
    const at = (block: Json, end: string) => file.module + withoutKeys(expressionIn(field(block, end)));
    // A move from one instance key to another stays within its resource.
    for (const block of blocksIn(body.moved)) if (at(block, 'from') !== at(block, 'to')) moved.push(at(block, 'from'));
    for (const block of blocksIn(body.removed))
      byAddress.set(at(block, 'from'), { ...lifecycleOf(block), isRemoved: true });
    for (const [type, named] of blocksIn(body.resource).flatMap(fieldsOf))
      for (const [name, blocks] of blocksIn(named).flatMap(fieldsOf)) {
        const [address, lifecycle] = [`${file.module}${type}.${name}`, lifecycleOf(blocksIn(blocks)[0])];
        if (lifecycle) byAddress.set(address, merged(byAddress.get(address), lifecycle));
      }
  }
  return { value: { byAddress, moved } };
}

/** Which of `main.tf`, `main.tofu` and an override counts is the program's choice. What any of them ignores is spared. */
function merged(earlier: Lifecycle = {}, later: Lifecycle): Lifecycle {
  const ignored = earlier.ignored && later.ignored && { ignored: [...earlier.ignored, ...later.ignored] };
  return { ...earlier, ...later, ...ignored };
}

/** Only what the `lifecycle` block sets is in the result, so that an override file keeps the rest. */
function lifecycleOf(resource: Maybe): Lifecycle | undefined {
  const [block] = blocksIn(field(resource, 'lifecycle'));
  const [first, ignored, destroys] = ['create_before_destroy', 'ignore_changes', 'destroy'].map((name) =>
    field(block, name),
  );
  const hasProvisioners = field(resource, 'provisioner') !== undefined;
  if (!block && !hasProvisioners) return undefined;
  return {
    ...(hasProvisioners && { hasProvisioners }),
    ...(first !== undefined && { createsFirst: /\btrue\b/.test(scalarText(first)) }),
    ...(ignored !== undefined && { ignored: pathsIn(blocksIn(ignored).map(expressionIn).join()) }),
    ...(destroys !== undefined && { isKept: /\bfalse\b/.test(scalarText(destroys)) }),
  };
}
