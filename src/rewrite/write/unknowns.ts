import type { Forecast, Path } from '../../json/path';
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
} from '../../json/value';
import { normalizeAs } from '../schema/normalize';
import { fieldShape, itemShape, type Shape } from '../schema/shape';
import { align, itemAt } from '../walk/align';
import { isEdited } from '../walk/covers';
import { allocations, lineage } from '../walk/lineage';

export interface ManifestEdit {
  readonly manifest: JsonObject;
  /** An imported object has none. */
  readonly priorManifest?: JsonObject;
  /** The state's object. */
  readonly before: Json;
  readonly shape: Shape;
  /** A null in the manifest may be a value that is not known yet. */
  readonly partlyUnknown: boolean;
  /** The write replaces atomic values that other managers have filled in. */
  readonly newlyForced?: boolean;
}

/** What became of the list item or the atomic value that a path lies in. */
type Fate = 'kept' | 'edited' | 'moved';

/**
 * The provider plans each undeclared field to keep the value at its position: a port that is put in front would get
 * its neighbour's `nodePort`. These are the paths at which the write does something else. The plan at apply time may
 * not make unknown what was known, so any doubt counts.
 */
export function forecasts(edit: ManifestEdit): Forecast[] {
  const { manifest, priorManifest, before, shape, partlyUnknown, newlyForced } = edit;
  const found: Forecast[] = [];

  function visitList(declared: Json[], prior: Json[], shown: Json[], at: Shape, path: Path, fate: Fate): void {
    const unsure = (item: Json) => (at.keys ? at.keys.some((key) => field(item, key) === null) : holdsNull(item));
    const allMoved = partlyUnknown && declared.some(unsure);
    const normalized = (items: Json[]) => items.map((item) => normalizeAs(item, itemShape(at)));
    const [wanted, recorded] = [normalized(declared), normalized(shown)];
    const alignment = align(wanted, recorded, at);
    const earlier = priorManifest ? normalized(prior) : recorded;
    const origins = itemShape(at).allocated && !allMoved ? lineage(wanted, earlier, at) : [];
    const earlierInShown = origins.length > 0 ? align(earlier, recorded, at) : [];
    declared.forEach((item, i) => {
      const itemFate = allMoved || alignment[i] !== i ? 'moved' : fate;
      visit(item, prior[i], shown[i], itemShape(at), [...path, i], itemFate, !at.keys || itemShape(at).atomic);
      const origin = itemAt(recorded, alignment[i] ?? earlierInShown[origins[i] ?? -1]);
      // A null may be a port number that is not known yet.
      const allocated = allMoved || (partlyUnknown && holdsNull(item)) ? {} : allocations(item, origin, wanted, at);
      if (itemFate !== 'moved') return;
      for (const [key, value] of fieldsOf(allocated)) found.push({ path: [...path, i, key], value });
    });
  }

  function visit(declared: Json, prior: Maybe, shown: Maybe, at: Shape, path: Path, fate: Fate, whole = at.atomic) {
    if (at.form === 'free' || isAbsent(shown)) return;
    if (Array.isArray(declared)) visitList(declared, itemsOf(prior), itemsOf(shown), at, path, fate);
    if (!isObject(declared)) return;
    const edited = () =>
      newlyForced ||
      (partlyUnknown && holdsNull(declared)) ||
      isEdited(normalizeAs(declared, at), normalizeAs(prior, at), normalizeAs(shown, at), at, !priorManifest);
    const own = fate === 'kept' && whole && edited() ? 'edited' : fate;
    for (const key of new Set([...Object.keys(declared), ...(at.fields?.keys() ?? [])])) {
      const [value, next] = [field(declared, key), fieldShape(at, key)];
      const dropped = own === 'edited' || (next.form === 'struct' && !isAbsent(field(prior, key)));
      if (!isAbsent(value)) visit(value, field(prior, key), field(shown, key), next, [...path, key], own);
      else if (own === 'moved' || (dropped && !isHollow(field(shown, key)))) found.push({ path: [...path, key] });
    }
  }

  visit(manifest, priorManifest, before, shape, [], 'kept');
  // An edit of `stringData.user` changes `data.user`, which the provider would plan to stay.
  const rewritten = fieldsOf(priorManifest?.stringData).filter(
    ([key, value]) => !equal(value, field(manifest.stringData, key)),
  );
  return isAbsent(manifest.data) ? [...found, ...rewritten.map(([key]) => ({ path: ['data', key] }))] : found;
}

function holdsNull(value: Json): boolean {
  return typeof value === 'object' && (value === null || Object.values(value).some(holdsNull));
}
