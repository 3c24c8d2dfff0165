import { equal, isAbsent, isObject, isZero } from '../../json/value';
import { partsOf, type Difference } from '../walk/differences';
import { isCarried, isRepointed, shownField, shownItems, type Shown } from './shown';

/**
 * What an update changes where its plan shows no change. `write` leads from the live object to what is sent, beside the
 * server's result. What the server or a webhook changes is not the update's doing.
 */
export function sideEffectsOf(write: Difference, shown: Shown): Difference[] {
  const { place, before: live, after: sent, beside: result } = write;
  if (equal(live, sent) || equal(live, result) || isRepointed(shown, place)) return [];
  if (isObject(live) && isObject(sent))
    return partsOf(write).flatMap((part) => sideEffectsOf(part, shownField(shown, String(part.place.path.at(-1)))));
  if (Array.isArray(live) && Array.isArray(sent) && place.shape.keys) {
    const items = shownItems(shown, live, place.shape);
    return partsOf(write).flatMap((part) => {
      const item = items[live.indexOf(part.before ?? null)];
      return item ? sideEffectsOf(part, item) : [];
    });
  }
  const isShown = !equal(shown.prior, shown.planned) || (!isAbsent(result) && equal(shown.planned, result));
  const isServers = !isZero(sent) && !equal(sent, result);
  // A Service's state has `allocate_load_balancer_node_ports = true` whatever its type, and its object only as a balancer.
  const isDefault = isCarried(shown) && place.owners.terraformAlone && equal(shown.planned, live) && isAbsent(result);
  return isShown || isServers || isDefault || (isZero(live) && isZero(result)) ? [] : [write];
}
