import { valueAt, type Path } from '../json/path';
import { parseObject } from '../json/text';
import { field, fieldsOf, itemsOf, textOf, type Maybe } from '../json/value';
import { withoutComments, type SourceFile } from './configuration';

/** What the configuration says of one resource's life. */
export interface Lifecycle {
  /** `create_before_destroy`. */
  readonly createsFirst?: boolean;
  /** The paths of `ignore_changes`. That of `all` is empty. */
  readonly ignored?: readonly Path[];
  /** A `removed` block with `destroy = false` names this resource or module. */
  readonly isForgotten?: boolean;
}

const BEFORE_DECLARATION = /^(?=[ \t]*(?:resource\s[^=\n]*|removed\s*)\{)/m;
const RESOURCE = /^[ \t\uFEFF]*resource\s+"?([\w-]+)"?\s+"?([\w-]+)"?\s*\{/m;
const REMOVED = /^[ \t\uFEFF]*removed\s*\{[^]*?\bfrom\s*=\s*([\w.-]+)/m;
const IGNORED = /\bignore_changes\s*=\s*(?:"?(all)\b|\[((?:[^[\]]|\[[^\]]*\])*)\])/;
const REFERENCE = /[\w-]+(?:\.[\w-]+|\[[^\]]*\])*/g;
const STEP = /\[\s*\\?"(.*?)\\?"\s*\]|[\w-]+/g;

/** From references such as `spec[0].template`, or `all`. */
function pathsIn(references: string): Path[] {
  return (references.match(REFERENCE) ?? []).map((reference) => {
    const steps = [...reference.matchAll(STEP)].map(([word, key]) => key ?? (/^\d+$/.test(word) ? Number(word) : word));
    return reference === 'all' ? [] : steps;
  });
}

/** By each resource's address, without instance keys. */
export function lifecyclesIn(files: readonly SourceFile[]): Map<string, Lifecycle> {
  const lifecycles = new Map<string, Lifecycle>();
  for (const { module, name, text } of files) {
    for (const [address, lifecycle] of name.endsWith('.json') ? inJson(text) : inHcl(text)) {
      // An override file adds to what another has set.
      const set = Object.entries(lifecycle).filter(([, value]) => value);
      lifecycles.set(module + address, { ...lifecycles.get(module + address), ...Object.fromEntries(set) });
    }
  }
  return lifecycles;
}

function inHcl(text: string): [string, Lifecycle][] {
  const declarations = withoutComments(text).split(BEFORE_DECLARATION);
  return declarations.flatMap((declaration): [string, Lifecycle][] => {
    const [, removed] = REMOVED.exec(declaration) ?? [];
    if (removed) return [[removed, { isForgotten: /\bdestroy\s*=\s*"?false/.test(declaration) }]];
    const [, type, name] = RESOURCE.exec(declaration) ?? [];
    const createsFirst = /\bcreate_before_destroy\s*=\s*"?true/.test(declaration);
    const [, all, listed = all] = IGNORED.exec(declaration) ?? [];
    return name ? [[`${type}.${name}`, { createsFirst, ignored: listed ? pathsIn(listed) : undefined }]] : [];
  });
}

const oneOrMany = (value: Maybe) => (Array.isArray(value) ? itemsOf(value) : [value]);

function inJson(text: string): [string, Lifecycle][] {
  const file = parseObject(Buffer.from(text));
  const resources = fieldsOf(file?.resource).flatMap(([type, named]) =>
    fieldsOf(named).map(([name, resource]): [string, Lifecycle] => {
      const listed = oneOrMany(valueAt(resource, ['lifecycle', 'ignore_changes']))
        .map(textOf)
        .join();
      const createsFirst = valueAt(resource, ['lifecycle', 'create_before_destroy']) === true;
      return [`${type}.${name}`, { createsFirst, ignored: listed ? pathsIn(listed) : undefined }];
    }),
  );
  const removed = oneOrMany(file?.removed).map((each): [string, Lifecycle] => [
    textOf(field(each, 'from')),
    { isForgotten: valueAt(each, ['lifecycle', 'destroy']) === false },
  ]);
  return [...resources, ...removed.filter(([address]) => address)];
}
