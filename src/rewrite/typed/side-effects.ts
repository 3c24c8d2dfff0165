import { equal, field, fieldsOf, isAbsent, isObject, isZero, itemsOf, type Maybe } from '../../json/value';
import { align, itemAt } from '../align';
import { enterField, enterItem, type Place } from '../place';
import { isCarried, isRepointed, shownField, shownItems, type Shown } from './shown';

/** An object before an update, as the update sends it, and as the server then has it. */
export interface Stages {
  readonly live: Maybe;
  readonly sent: Maybe;
  readonly result: Maybe;
}

export interface SideEffect extends Stages {
  readonly place: Place;
}

/** What an update changes where its plan shows no change. What the server or a webhook changes is not the update's doing. */
export function sideEffectsOf(stages: Stages, shown: Shown, place: Place): SideEffect[] {
  const { live, sent, result } = stages;
  if (equal(live, sent) || equal(live, result) || isRepointed(shown, place)) return [];
  if (isObject(live) && isObject(sent)) {
    const names = new Set([...fieldsOf(live), ...fieldsOf(sent)].map(([name]) => name));
    return [...names].flatMap((name) => {
      const below = { live: field(live, name), sent: field(sent, name), result: field(result, name) };
      return sideEffectsOf(below, shownField(shown, name), enterField(place, name));
    });
  }
  if (Array.isArray(live) && Array.isArray(sent) && place.shape.keys) return inItems(stages, shown, place);
  const isShown = !equal(shown.prior, shown.planned) || (!isAbsent(result) && equal(shown.planned, result));
  const isServers = !isZero(sent) && !equal(sent, result);
  // A Service's state has `allocate_load_balancer_node_ports = true` whatever its type, and its object only as a balancer.
  const isDefault = isCarried(shown) && place.owners.terraformAlone && equal(shown.planned, live) && isAbsent(result);
  return isShown || isServers || isDefault || (isZero(live) && isZero(result)) ? [] : [{ ...stages, place }];
}

function inItems(stages: Stages, shown: Shown, place: Place): SideEffect[] {
  const [live, sent, result] = [itemsOf(stages.live), itemsOf(stages.sent), itemsOf(stages.result)];
  const [inSent, inResult] = [align(live, sent, place.shape), align(live, result, place.shape)];
  return shownItems(shown, live, place.shape).flatMap((itemShown, index) => {
    const item = { live: live[index], sent: itemAt(sent, inSent[index]), result: itemAt(result, inResult[index]) };
    return sideEffectsOf(item, itemShown, enterItem(place, index, item.live, live));
  });
}
