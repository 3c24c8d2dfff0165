import { equal, field, fieldsOf, itemsOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import { isWhole } from '../schema/shape';
import { align, itemAt } from '../walk/align';
import { enterField, enterItem, type Place } from '../walk/place';
import type { Claim } from './owners';

/** Terraform's own name before `field_manager` gave it another, and the commands that create objects. */
const AUTHORS = /^(Terraform|kubectl-(create|run|expose|client-side-apply))$/;

/**
 * The managers that wrote this manifest before Terraform did: `helm` before an import, or an earlier `field_manager`.
 * They own what it declares. A controller may too, if the user copied one of its values, so a manager that does not
 * use server-side apply must own most of the manifest, or have made one of its top-level fields.
 */
export function formerOwners(declared: JsonObject, live: Maybe, root: Place): Set<string> {
  const candidates = root.owners.strangers;
  if (candidates.length === 0) return new Set();
  const shared = new Map<string, number>();
  let values = 0;

  function visit(wanted: Json, found: Maybe, place: Place, keys: readonly string[] = []): void {
    if (isWhole(place.shape, wanted)) {
      values++;
      if (!equal(wanted, found) || (root.owners.terraform && !place.owners.terraform)) return;
      for (const { manager } of place.owners.strangers) shared.set(manager, (shared.get(manager) ?? 0) + 1);
    } else if (Array.isArray(wanted)) {
      const items = itemsOf(found);
      const places = align(wanted, items, place.shape);
      for (const [index, item] of wanted.entries())
        visit(item, itemAt(items, places[index]), enterItem(place, index, item, wanted), place.shape.keys);
    } else {
      // Whoever adds a variable to a container owns the container's name too.
      for (const [key, value] of fieldsOf(wanted).filter(([name]) => !keys.includes(name)))
        visit(value, field(found, key), enterField(place, key), key === 'metadata' ? ['name', 'namespace'] : []);
    }
  }
  visit(declared, live, root, ['apiVersion', 'kind']);

  const made = ({ fields }: Claim) =>
    Object.keys(declared).some((key) => fields.field(key).itself && !fields.field(key).isLeaf);
  const isFormer = (claim: Claim) => {
    const count = shared.get(claim.manager) ?? 0;
    return AUTHORS.test(claim.manager) || (claim.applies ? count > 0 : count > values / 2 || made(claim));
  };
  return new Set(candidates.filter(isFormer).map(({ manager }) => manager));
}
