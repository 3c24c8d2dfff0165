import { valueAt, type Path } from '../../json/path';
import { field, fieldsOf, isZero, itemsOf, type Json, type Maybe } from '../../json/value';
import {
  attributeOf,
  holdsUnknown,
  isAttributes,
  isUnknown,
  plainJson,
  UNKNOWN,
  type Attributes,
  type Raw,
} from '../../plugin/cty';
import { itemShape } from '../../rewrite/schema/shape';
import { asObject, enterAttribute, isHandedOver } from '../../rewrite/typed/attributes';
import { align, holdsAll, itemAt } from '../../rewrite/walk/align';
import { covers } from '../../rewrite/walk/covers';
import { isRenamed, lineage } from '../../rewrite/walk/lineage';
import { enterItem, type Place } from '../../rewrite/walk/place';
import { outlineOf } from './outline';
import { blocksOf, isBlank, isComputed, isEmpty, isSame, mapAttributes, withRawAt } from './values';

/** A value that has left the configuration, and that the provider would keep. */
export interface Removal {
  /** In the attributes. */
  readonly path: Path;
  readonly place: Place;
  /** As the last configuration had it. */
  readonly last: Json;
  /** What is planned in its place. Unknown, unless a part of it is another manager's. */
  readonly rest: Raw;
}

export const withRemovals = (planned: Attributes, removals: readonly Removal[]): Attributes =>
  removals.reduce((all, { path, rest }) => withRawAt(all, path, rest), planned);

/** One block of a resource. */
export interface BlockVersions {
  readonly config: Attributes;
  /** The provider's plans of an update, and of a create. */
  readonly planned: Attributes;
  readonly created: Raw;
  /** The same block in the state, wherever it stood in its list. A new item has none. */
  readonly prior: Raw;
  readonly last: Maybe;
}

/**
 * For what the configuration leaves open, the provider plans whatever the state has at the same position. So when the
 * first port goes, the second gets its `target_port`. This gives each item its own values, and finds what has left.
 */
export class Mender {
  readonly removals: Removal[] = [];

  constructor(private readonly knowsLast: boolean) {}

  block(sides: BlockVersions, place: Place, path: Path = []): Attributes {
    return mapAttributes(sides.planned, (planned, name) => {
      const [config, created] = [attributeOf(sides.config, name), attributeOf(sides.created, name)];
      const [prior, last] = [attributeOf(sides.prior, name), field(sides.last, name)];
      // For `limits = {}` the provider plans the removal by itself.
      if (isAttributes(config) && isEmpty(config) && isEmpty(planned)) return planned;
      if (isComputed(config, created)) {
        if (last && !isBlank(prior)) this.noteRemoval(name, prior, last, enterAttribute(place, name), [...path, name]);
        return inPlaceOf(prior, planned);
      }
      if (isAttributes(config)) return withEmptiedValues(config, planned, last);
      const blocks = blocksOf(config);
      if (blocks.length === 0 || blocks.length !== blocksOf(planned).length) return planned;
      const list = { config: blocks, planned: blocksOf(planned), created: blocksOf(created), prior: blocksOf(prior) };
      return this.list(list, itemsOf(last), enterAttribute(place, name), [...path, name]);
    });
  }

  private noteRemoval(name: string, prior: Raw, last: Json, place: Place, path: Path): void {
    const { owners, shape } = place;
    const [current, declared] = [outlineOf({ [name]: prior })[name], last].map((each) => asObject(each, shape));
    // A manager that has changed the value since it was declared has made it its own.
    if (isHandedOver(place) || (owners.other && !covers(current, declared, shape))) return;
    const isShared = owners.controllers.length > 0 && !covers(declared, current, shape);
    this.removals.push({ path, place, last, rest: isShared ? withoutDeclared(prior, last) : UNKNOWN });
  }

  private list(
    list: Record<Exclude<keyof BlockVersions, 'last'>, Attributes[]>,
    last: Json[],
    place: Place,
    path: Path,
  ): Raw {
    const { shape } = place;
    const sidesAt = (index: number, prior: Raw, before: Maybe): BlockVersions => {
      const [config = {}, planned = {}] = [list.config[index], list.planned[index]];
      const created = list.created[index] ?? null;
      return { config, planned, created, prior, last: before };
    };
    if (shape.form !== 'list')
      return list.planned.map((_, at) =>
        this.block(sidesAt(at, list.prior[at] ?? null, last[at]), place, [...path, at]),
      );

    const inApi = (items: readonly Json[]) => items.map((item) => asObject(item, itemShape(shape)) ?? null);
    const [wanted, found] = [inApi(list.created.map(plainJson)), inApi(list.prior.map(plainJson))];
    const inLast = lineage(inApi(list.config.map(outlineOf)), inApi(last), shape);
    const origins = originsOf(wanted, found, place);
    return list.planned.map((_, index) => {
      const origin = origins[index];
      const [prior, item] = [list.prior[origin ?? -1] ?? null, itemAt(found, origin)];
      // A name that is not known yet proves nothing, and without the last configuration neither does another name.
      const isRenewed = this.knowsLast && isOther(wanted[index], item, place);
      // Without a key, nothing proves which one an item was that has both moved and changed.
      const isDoubtful = !shape.keys && origin !== index && !holdsAll(item, wanted[index] ?? null);
      const isNew = (isRenewed || isDoubtful) && !hasUnknownValue(list.config[index]);
      const at = enterItem(place, origin ?? index, item ?? wanted[index], found);
      const own = isNew ? allocatedOf(prior, list.config, at) : prior;
      return this.block(sidesAt(index, own, itemAt(last, inLast[index])), at, [...path, index]);
    });
  }
}

/** By key, then by name, then by what is alike, and last by position. */
function originsOf(wanted: readonly Json[], found: readonly Json[], { shape }: Place): (number | undefined)[] {
  if (!shape.keys) return align(wanted, found, shape);
  const origins = lineage(wanted, found, shape);
  return origins.map(
    (origin, index) => origin ?? (index < found.length && !origins.includes(index) ? index : undefined),
  );
}

const hasUnknownValue = (block: Attributes | undefined) => Object.values(block ?? {}).some(isUnknown);

/** An item without a key is told by its own plain values, as a subject is by its kind and its name. */
function isOther(wanted: Maybe, found: Maybe, { shape }: Place): boolean {
  if (shape.keys) return isRenamed(wanted, found, shape);
  return fieldsOf(wanted).some(([name, value]) => typeof value !== 'object' && value !== field(found, name));
}

/** A port with a new number keeps its `node_port`, unless a sibling declares that, and what another manager has set. */
function allocatedOf(origin: Raw, siblings: readonly Attributes[], item: Place): Attributes {
  return mapAttributes(isAttributes(origin) ? origin : {}, (value, name) => {
    const isFree = siblings.every((sibling) => sibling[name] !== value);
    const at = enterAttribute(item, name);
    return (isHandedOver(at) ? isFree : at.owners.other && !at.inAtomic) ? value : null;
  });
}

/** The provider would fill an empty computed value from the `other` item, and leaves an unknown one open. */
function inPlaceOf(own: Raw, other: Raw): Raw {
  if (!holdsUnknown(other) && isSame(own, other)) return other;
  if (isBlank(own)) return UNKNOWN;
  const blocks = blocksOf(own).map((block, index) =>
    mapAttributes(block, (value, name) => inPlaceOf(value, attributeOf(blocksOf(other)[index], name))),
  );
  return blocks.length > 0 ? blocks : own;
}

/** A block or a map has left the configuration, and a controller's part of it stays. */
function withoutDeclared(prior: Raw, last: Maybe): Raw {
  if (isZero(last)) return prior;
  if (isAttributes(prior)) {
    const others = Object.entries(prior).filter(([key]) => field(last, key) === undefined);
    return others.length > 0 ? Object.fromEntries(others) : UNKNOWN;
  }
  const [block, ...more] = blocksOf(prior);
  if (!block) return UNKNOWN;
  if (more.length === 0)
    return [mapAttributes(block, (value, name) => withoutDeclared(value, valueAt(last, [0, name])))];
  return blocksOf(prior).filter((item) => !itemsOf(last).some((own) => holdsAll(plainJson(item), own)));
}

/** The provider takes a map whose values are all empty for one that is not declared. Its other keys stay, as they would then. */
function withEmptiedValues(config: Attributes, planned: Raw, last: Maybe): Raw {
  const isEmptied = (key: string) => !isEmpty(attributeOf(planned, key)) && !isZero(field(last, key));
  const emptiesOne = Object.entries(config).some(([key, value]) => value === '' && isEmptied(key));
  const declared = Object.entries(config).filter(([, value]) => value !== null);
  return emptiesOne && isAttributes(planned) ? { ...planned, ...Object.fromEntries(declared) } : planned;
}
