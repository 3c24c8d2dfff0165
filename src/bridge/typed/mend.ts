import type { Path } from '../../json/path';
import { field, fieldsOf, isZero, itemsOf, type Json, type Maybe } from '../../json/value';
import { holdsUnknown, isAttributes, isUnknown, plainJson, UNKNOWN, type Attributes, type Raw } from '../../plugin/cty';
import { align, itemAt } from '../../rewrite/align';
import { covers } from '../../rewrite/covers';
import { isRenamed, lineage } from '../../rewrite/lineage';
import { enterItem, type Place } from '../../rewrite/place';
import { itemShape } from '../../rewrite/shape';
import { asObject, enterAttribute, isHandedOver } from '../../rewrite/typed/attributes';
import { outlineOf } from './private';
import { attributeOf, blocksOf, isBlank, isComputed, isEmpty, isSame, mapAttributes } from './values';

/** A value that has left the configuration, and that the provider would keep. */
export interface Removal {
  /** In the attributes. */
  readonly path: Path;
  readonly place: Place;
  /** As the last configuration had it. */
  readonly last: Json;
}

/** One block of a resource. */
export interface Sides {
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

  block(sides: Sides, place: Place, path: Path = []): Attributes {
    return mapAttributes(sides.planned, (planned, name) => {
      const [config, created] = [attributeOf(sides.config, name), attributeOf(sides.created, name)];
      const [prior, last] = [attributeOf(sides.prior, name), field(sides.last, name)];
      if (isComputed(config, created)) {
        const at = enterAttribute(place, name);
        if (last && !isBlank(prior) && !isLeftToOthers(last, outlineOf({ [name]: prior })[name], at))
          this.removals.push({ path: [...path, name], place: at, last });
        return inPlaceOf(prior, planned);
      }
      if (isAttributes(config)) return emptiesValue(config, planned, last) ? created : planned;
      const blocks = blocksOf(config);
      if (blocks.length === 0 || blocks.length !== blocksOf(planned).length) return planned;
      const list = { config: blocks, planned: blocksOf(planned), created: blocksOf(created), prior: blocksOf(prior) };
      return this.list(list, itemsOf(last), enterAttribute(place, name), [...path, name]);
    });
  }

  private list(list: Record<Exclude<keyof Sides, 'last'>, Attributes[]>, last: Json[], place: Place, path: Path): Raw {
    const { shape } = place;
    const sidesAt = (index: number, prior: Raw, before: Maybe): Sides => {
      const [config = {}, planned = {}, created = null] = [
        list.config[index],
        list.planned[index],
        list.created[index],
      ];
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
      const isNew = this.knowsLast && !hasUnknownValue(list.config[index]) && isOther(wanted[index], item, place);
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

/** A port with a new number keeps its `node_port`, unless a sibling declares that. */
function allocatedOf(origin: Raw, siblings: readonly Attributes[], item: Place): Attributes {
  return mapAttributes(isAttributes(origin) ? origin : {}, (value, name) => {
    const isFree = siblings.every((sibling) => sibling[name] !== value);
    return isFree && isHandedOver(enterAttribute(item, name)) ? value : null;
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

/** It is an autoscaler's or the server's to set, or a controller has changed it since it was declared. */
function isLeftToOthers(last: Json, current: Maybe, place: Place): boolean {
  if (isHandedOver(place)) return true;
  const isAsDeclared = covers(asObject(current, place.shape), asObject(last, place.shape), place.shape);
  return !isAsDeclared && place.owners.controllers.length > 0;
}

/** The provider takes a map whose values are all empty for one that is not declared. */
function emptiesValue(config: Attributes, planned: Raw, last: Maybe): boolean {
  const isEmptied = (key: string) => !isEmpty(attributeOf(planned, key)) && !isZero(field(last, key));
  return Object.entries(config).some(([key, value]) => value === '' && isEmptied(key));
}
