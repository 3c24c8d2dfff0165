import { idOf, refOf } from '../identity/id';
import { field, itemsOf, textOf, type JsonObject } from '../json/value';
import { Owners } from '../rewrite/ownership/owners';
import { FREE } from '../rewrite/schema/shape';
import { effectsOfUpdate, type Effect } from '../rewrite/write/effect';
import { objectsIn } from './yaml';

export const hooksIn = (record: JsonObject): JsonObject[] =>
  itemsOf(record.hooks).flatMap((hook) => objectsIn(textOf(field(hook, 'manifest'))) ?? []);

const hooksById = (record: JsonObject) => new Map(hooksIn(record).map((object) => [idOf(refOf(object)), object]));

export function runsHooks(record: JsonObject | undefined, event: string): boolean {
  const events = itemsOf(record?.hooks).flatMap((hook) => itemsOf(field(hook, 'events')));
  return events.some((each) => textOf(each).endsWith(`-${event}`));
}

/** How the hooks of two revisions differ, as they are rendered. A hook is mostly gone from the cluster once it has run. */
export function changedHooks(before: JsonObject, after: JsonObject): Effect[] {
  const [old, anew] = [hooksById(before), hooksById(after)];
  const gone = [...old]
    .filter(([id]) => !anew.has(id))
    .map(([, hook]): Effect => ({ object: refOf(hook), action: 'delete' }));
  const others = [...anew].flatMap(([id, hook]): Effect[] => {
    const former = old.get(id);
    return former ? effectsOfUpdate(former, hook, FREE, Owners.NOBODY) : [{ object: refOf(hook), action: 'create' }];
  });
  return [...gone, ...others].map((effect) => ({ ...effect, restartsPods: false, isHook: true }));
}
