import { align, isEdited } from './align';
import {
  equal,
  field,
  fieldsOf,
  isAbsent,
  isHollow,
  isObject,
  itemsOf,
  type Json,
  type JsonObject,
  type Maybe,
} from './json';
import { normalize } from './normalize';
import type { Path } from './path';
import { fieldShape, itemShape, type Shape } from './shape';

export interface Update {
  readonly manifest: JsonObject;
  /** An imported object has none. */
  readonly priorManifest?: JsonObject;
  /** The state's object. */
  readonly before: Json;
  readonly shape: Shape;
  /** A null in the manifest may be a value that is not known yet. */
  readonly partlyUnknown: boolean;
}

/** What became of the list item or the atomic value that a path lies in. */
type Fate = 'kept' | 'edited' | 'moved';

/**
 * The provider plans each undeclared field to keep the value at its position. These are the paths at which it will not:
 * the item there was another one, or the write leaves the field to the server. The plan at apply time may not make
 * unknown what was known, so any doubt counts.
 */
export function unknownPaths({ manifest, priorManifest, before, shape, partlyUnknown }: Update): Path[] {
  const paths: Path[] = [];

  function visit(
    declared: Json,
    prior: Maybe,
    shown: Maybe,
    at: Shape,
    path: Path,
    fate: Fate,
    whole = at.atomic,
  ): void {
    if (at.form === 'free' || isAbsent(shown)) return;
    if (Array.isArray(declared)) {
      const unsure = (item: Json) => (at.keys ? at.keys.some((key) => field(item, key) === null) : holdsNull(item));
      const allMoved = partlyUnknown && declared.some(unsure);
      const normalized = (items: Json[]) => items.map((item) => normalizeAs(item, itemShape(at)));
      const alignment = align(normalized(declared), normalized(itemsOf(shown)), at);
      declared.forEach((item, i) => {
        const itemFate = allMoved || alignment[i] !== i ? 'moved' : fate;
        visit(
          item,
          itemsOf(prior)[i],
          itemsOf(shown)[i],
          itemShape(at),
          [...path, i],
          itemFate,
          !at.keys || itemShape(at).atomic,
        );
      });
    } else if (isObject(declared)) {
      const edited = () =>
        (partlyUnknown && holdsNull(declared)) ||
        isEdited(normalizeAs(declared, at), normalizeAs(prior, at), shown, !priorManifest);
      const own = fate === 'kept' && whole && edited() ? 'edited' : fate;
      for (const key of new Set([...Object.keys(declared), ...(at.fields?.keys() ?? [])])) {
        const [value, next] = [field(declared, key), fieldShape(at, key)];
        const dropped = own === 'edited' || (next.form === 'struct' && !isAbsent(field(prior, key)));
        if (!isAbsent(value)) visit(value, field(prior, key), field(shown, key), next, [...path, key], own);
        else if (own === 'moved' || (dropped && !isHollow(field(shown, key)))) paths.push([...path, key]);
      }
    }
  }

  visit(manifest, priorManifest, before, shape, [], 'kept');
  // A Secret's undeclared `data` follows its `stringData`.
  const rewritten = fieldsOf(priorManifest?.stringData).filter(
    ([key, value]) => !equal(value, field(manifest.stringData, key)),
  );
  return isAbsent(manifest.data) ? [...paths, ...rewritten.map(([key]) => ['data', key])] : paths;
}

const normalizeAs = (value: Maybe, element: Shape): Json =>
  normalize({ value: value ?? null }, { form: 'map', element }).value ?? null;

function holdsNull(value: Json): boolean {
  return typeof value === 'object' && (value === null || Object.values(value).some(holdsNull));
}
