import { isAbsent, type Maybe } from '../../json/value';
import { valueAt, type Path } from '../../json/path';
import { fieldShape, itemShape, type Shape } from './shape';

export const DEFAULT_COMPUTED_FIELDS = ['metadata.annotations', 'metadata.labels'];

const STEP = /\.?([\w-]+)|\[(\d+)\]|\["((?:[^"\\]|\\.)*)"\]/gy;

/** The provider matches a map's key only when it is written `["key"]`, and a field only when it is written `.field`. */
function parse(text: string, root: Shape): { path: Path; parent: Shape } | undefined {
  const path: (string | number)[] = [];
  let [parent, shape, read] = [root, root, 0];
  for (const [whole, name, index, quoted] of text.matchAll(STEP)) {
    if ((quoted !== undefined) !== (shape.form === 'map')) return undefined;
    const key = name ?? quoted?.replace(/\\(.)/g, '$1');
    path.push(key ?? Number(index));
    [parent, shape] = [shape, key === undefined ? itemShape(shape) : fieldShape(shape, key)];
    read += whole.length;
  }
  return read === text.length && read > 0 ? { path, parent } : undefined;
}

/** The declared paths at which the provider will plan what it last read, whatever that is. */
export function computedPaths(fields: readonly string[], shape: Shape, declared: Maybe, live: Maybe): Path[] {
  return fields.flatMap((text) => {
    const parsed = parse(text, shape);
    if (!parsed || isAbsent(valueAt(declared, parsed.path))) return [];
    // Someone deletes the computed key `data["a"]`. A map keeps no null for it, so the provider plans it anew.
    return parsed.parent.form === 'struct' || !isAbsent(valueAt(live, parsed.path)) ? [parsed.path] : [];
  });
}
