import { fieldsOf, isObject, isZero, type Json } from '../../json/value';
import { LAST_APPLIED } from '../intent/built-in';
import type { Claim } from '../ownership/owners';
import { enterField, enterItem, ignoredBy, type Place } from '../walk/place';
import { holdsStrangeAttribute, isHandedOver, isUnset } from './attributes';
import { shownField, shownItems, type Shown } from './shown';

/** A value of the live object that is not declared, and that the plan leaves where it is. */
export interface Stray {
  readonly place: Place;
  readonly live: Json;
}

/** The strays that these managers alone have written. `declared` includes what the provider gives by default. */
export function straysIn(live: Json, shown: Shown, place: Place, isWanted: (claim: Claim) => boolean): Stray[] {
  function visit(value: Json, known: Shown, at: Place, parent: Place): Stray[] {
    const { claims } = at.owners;
    if (!claims.some(isWanted) || ignoredBy(at) || isHandedOver(at) || at.path.at(-1) === LAST_APPLIED) return [];
    const isGoing = !isUnset(known.prior, parent.shape) && isUnset(known.planned, parent.shape);
    const isDeclared = !isUnset(known.declared, parent.shape) || (known.declared !== undefined && isZero(value));
    if (isGoing) return [];
    // A probe that someone added is one stray, and not one for each of its defaults. A map goes key by key.
    const isWhole = !isDeclared && claims.every(isWanted) && at.shape.form !== 'map';
    const isKeyedList = Array.isArray(value) && at.shape.keys !== undefined;
    const isWritten = typeof value !== 'object' || at.inAtomic || claims.some(({ fields }) => fields.itself);
    if (isWhole && isWritten && !isKeyedList) return [{ place: at, live: value }];
    return inParts(value, known, at);
  }

  function inParts(value: Json, known: Shown, at: Place): Stray[] {
    if (Array.isArray(value)) {
      return shownItems(known, value, at.shape).flatMap((item, index) => {
        // An item without a key that cannot be told from its neighbours is left to the plan.
        if (!at.shape.keys && !(item.declared && item.planned)) return [];
        return visit(value[index] ?? null, item, enterItem(at, index, value[index], value), at);
      });
    }
    if (!isObject(value) || holdsStrangeAttribute(known.declared, at)) return [];
    return fieldsOf(value).flatMap(([name, each]) => visit(each, shownField(known, name), enterField(at, name), at));
  }

  return inParts(live, shown, place);
}
