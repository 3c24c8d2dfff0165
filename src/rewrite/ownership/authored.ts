import { isSecret, refOf } from '../../identity/id';
import { mapFields, unlessEmpty } from '../../json/build';
import { startsWith, without, type Path } from '../../json/path';
import { parseObject } from '../../json/text';
import {
  equal,
  field,
  fieldsOf,
  isAbsent,
  isObject,
  itemsOf,
  textOf,
  type Json,
  type JsonObject,
  type Maybe,
} from '../../json/value';
import { LAST_APPLIED, PEOPLE, STANDARD_ADDITIONS } from '../intent/built-in';
import { cursorsFor, matchesAny } from '../intent/rules';
import { contentOf } from '../intent/subject';
import { isWhole, itemShape, type Shape } from '../schema/shape';
import { isHandedOver } from '../typed/attributes';
import { align, itemAt } from '../walk/align';
import { enterField, enterItem, ignoredBy, placeAtRoot, type Place } from '../walk/place';
import { entriesOf, FieldSet, managerOf } from './fieldset';
import { Owners } from './owners';

// The manifest that a person would have written for a live object. Only the server can tell its defaults.

const TOOLS = /^(helm|terraform-provider-.*|Terraform|HashiCorp|before-first-apply)$/;
const NEVER_WRITTEN = [{ path: ['metadata', 'annotations', LAST_APPLIED] }];
const OF_JOBS = ['selector', 'manualSelector'].map((key) => ({ group: 'batch', kind: 'Job', path: ['spec', key] }));

const sizeOf = (fields: FieldSet): number => [...fields.members.values()].reduce((sum, each) => sum + sizeOf(each), 1);

/** People, their tools, whoever has written the most, and whoever has made a field at the top. The others are controllers. */
export function authorsOf(live: JsonObject, people: readonly string[]): Set<string> {
  const direct = entriesOf(live).filter((entry) => !field(entry, 'subresource'));
  const [main] = direct.toSorted((a, b) => sizeOf(FieldSet.ofEntry(b)) - sizeOf(FieldSet.ofEntry(a)));
  const isAuthor = (name: string) => PEOPLE.test(name) || TOOLS.test(name) || matchesAny(people, name);
  const named = entriesOf(live).map(managerOf).filter(isAuthor);
  const madeField = (entry: Json) =>
    [...FieldSet.ofEntry(entry).members].some(
      ([key, { itself }]) => itself && !/^f:(metadata|status|rules)$/.test(key),
    );
  const creators = direct.filter((entry) => entry === main || madeField(entry)).map(managerOf);
  const isControlPlane = (name: string) => /^kube-(controller-manager|apiserver)$/.test(name) && named.length > 0;
  return new Set([...named, ...creators.filter((name) => !isControlPlane(name))]);
}

function rootOf(live: JsonObject, shape: Shape): Place {
  // Kubernetes' own labels on a Job have no owner, which tells them from a person's.
  const standard = STANDARD_ADDITIONS.filter(({ kind }) => kind !== 'Job' || entriesOf(live).length === 0);
  const generated = field(live.spec, 'manualSelector') === true ? [] : OF_JOBS;
  const rules = cursorsFor(refOf(live), [...standard, ...NEVER_WRITTEN, ...generated]);
  return { ...placeAtRoot(shape, Owners.of(live, '')), rules };
}

/** What these managers have written. A value without an owner is the server's or a webhook's. A Secret loses its values. */
export function writtenBy(authors: ReadonlySet<string>, live: JsonObject, shape: Shape): JsonObject {
  const hasOwners = entriesOf(live).length > 0;
  function written(value: Json, place: Place, keys: readonly string[] = []): Maybe {
    const isOwned = hasOwners
      ? place.owners.claims.some(({ manager }) => authors.has(manager))
      : !isAllocated(value, place);
    // A Pod gets two tolerations of 300 s, unless it has its own.
    const isStandard = ignoredBy(place) && (field(value, 'tolerationSeconds') ?? 300) === 300;
    if (value === null || isStandard || !isOwned) return undefined;
    if (typeof value !== 'object' || Object.keys(value).length === 0 || ignoredBy(place)) return value;
    if (Array.isArray(value) && itemShape(place.shape).form === 'free' && !place.shape.keys) return value;
    if (Array.isArray(value)) {
      const items = value.map((item, index) => written(item, enterItem(place, index, item, value), place.shape.keys));
      return unlessEmpty(items.filter((item) => item !== undefined));
    }
    // An item's keys belong to whoever has made the item.
    const kept = mapFields(value, (each, key) =>
      keys.includes(key) && each !== enterField(place, key).shape.default
        ? each
        : written(each, enterField(place, key)),
    );
    // A variable whose value a script has changed would be left with its name alone.
    if (keys.length > 0 && 'value' in value) return { ...kept, value: value.value ?? null };
    return unlessEmpty(kept) ?? (place.shape.form === 'struct' && place.path.at(-1) !== 'metadata' ? kept : undefined);
  }

  const { apiVersion, kind, namespace, name } = refOf(live);
  const content = isSecret(refOf(live)) ? withoutValues(contentOf(live)) : contentOf(live);
  const root = rootOf(live, shape);
  const own = mapFields(content, (value, key) => written(value, enterField(root, key)));
  const metadata = { ...mapFields(own.metadata, (each) => each), name, ...(namespace && { namespace }) };
  const isEmptied = (each: Json, key: string) =>
    isObject(each) && !unlessEmpty(each) && !(shape.custom && equal(each, live[key]));
  return { ...mapFields(own, (each, key) => (isEmptied(each, key) ? undefined : each)), apiVersion, kind, metadata };
}

/** Other tools than kubectl keep a copy of the whole Secret in an annotation too. */
function withoutValues(secret: JsonObject): Json {
  const encoded = fieldsOf(secret.data).map(([, value]) => textOf(value));
  const values = [...encoded, ...encoded.map((each) => Buffer.from(each, 'base64').toString())].filter(Boolean);
  const isCopy = (text: string) =>
    /^\s*\{/.test(text) && (/"(data|stringData)"/.test(text) || values.some((each) => text.includes(each)));
  const copies = fieldsOf(field(secret.metadata, 'annotations')).filter(([, text]) => isCopy(textOf(text)));
  return [['data'], ...copies.map(([key]) => ['metadata', 'annotations', key])].reduce<Json>(without, secret);
}

const isAllocated = (value: Json, place: Place) =>
  isHandedOver(place) && place.path.at(-1) !== 'replicas' && value !== 'None';

/** A value of the manifest, with its path there and in the live object. */
export interface Candidate {
  readonly path: Path;
  readonly livePath: Path;
}

/**
 * The values of a manifest that may be the server's defaults. Whoever creates an object owns those too. What kubectl's
 * copy of the last apply has, or a server-side apply owns, is known to be written.
 */
export function possibleDefaultsIn(manifest: JsonObject, live: JsonObject, shape: Shape): Candidate[] {
  function visit(value: Json, sides: { live: Maybe; applied: Maybe }, place: Place, path: Path): Candidate[] {
    if (Array.isArray(value)) {
      const [found, applied] = [itemsOf(sides.live), itemsOf(sides.applied)];
      const [inLive, inApplied] = [align(value, found, place.shape), align(value, applied, place.shape)];
      return value.flatMap((item, index) => {
        const at = inLive[index];
        if (at === undefined || !isObject(item)) return [];
        const next = { live: found[at], applied: itemAt(applied, inApplied[index]) };
        return visit(item, next, enterItem(place, at, found[at], found), [...path, index]);
      });
    }
    if (place.shape.form !== 'struct') return [];
    return fieldsOf(value).flatMap(([key, each]) => {
      const [at, next] = [enterField(place, key), { live: field(sides.live, key), applied: field(sides.applied, key) }];
      if (typeof each === 'object' && Object.keys(each ?? {}).length > 0) return visit(each, next, at, [...path, key]);
      const isApplied = !at.inAtomic && isWhole(at.shape, each) && at.owners.claims.some(({ applies }) => applies);
      return isAbsent(next.applied) && !isApplied && !isMeant(at) ? [{ path: [...path, key], livePath: at.path }] : [];
    });
  }
  const copy = textOf(field(field(live.metadata, 'annotations'), LAST_APPLIED));
  return visit(manifest, { live, applied: parseObject(Buffer.from(copy)) }, rootOf(live, shape), []);
}

/** The server would put these back too: it keeps a chosen `nodePort` or `ipFamilyPolicy`, and takes a volume without a source for an `emptyDir`. */
function isMeant(place: Place): boolean {
  const key = String(place.path.at(-1));
  const isIdentity = place.path.length === 1 ? /^(apiVersion|kind)$/.test(key) : place.path[0] === 'metadata';
  return (
    isIdentity ||
    /^(name|emptyDir|ipFamilyPolicy)$|[sS]elector$/.test(key) ||
    (isHandedOver(place) && key !== 'replicas')
  );
}

/** A struct that loses its last field goes too, unless it is a list's item or is meant. */
export function withoutPaths(object: JsonObject, paths: readonly Path[]): JsonObject {
  function rest(value: Json, at: Path): Maybe {
    const below = paths.filter((path) => startsWith(path, at));
    if (below.length === 0) return value;
    if (below.some((path) => path.length === at.length)) return undefined;
    if (Array.isArray(value)) return value.map((item, index) => rest(item, [...at, index]) ?? {});
    return unlessEmpty(mapFields(value, (each, key) => rest(each, [...at, key])));
  }
  return rest(object, []) as JsonObject;
}
