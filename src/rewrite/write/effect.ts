import { refOf, type ObjectRef } from '../../identity/id';
import { valueAt } from '../../json/path';
import { equal, type JsonObject, type Maybe } from '../../json/value';
import { contentOf } from '../intent/subject';
import { Owners } from '../ownership/owners';
import type { Shape } from '../schema/shape';
import { differencesIn, type Difference } from '../walk/differences';
import { placeAtRoot } from '../walk/place';

/** In the order in which a reviewer should meet them. */
export const ACTIONS = ['delete', 'replace', 'update', 'create'] as const;
export type Action = (typeof ACTIONS)[number];

/** What a resource's change does to one object. Its values are raw: only `src/report/` may turn them into text. */
export interface Effect {
  readonly object: ObjectRef;
  readonly action: Action;
  /** Of an update that the server has been asked about. */
  readonly differences?: readonly Difference[];
  readonly restartsPods?: boolean;
  /** A release's hook is rendered otherwise. That alone changes no object. */
  readonly isHook?: boolean;
  /** Why the server has not said what will come of it. */
  readonly unchecked?: string;
}

/** `result` is what a dry run makes of the live object. An update that stores the same content has no effect. */
export function effectsOfUpdate(live: JsonObject, result: JsonObject, shape: Shape, owners: Owners): Effect[] {
  const differences = differencesIn(contentOf(live), contentOf(result), placeAtRoot(shape, owners));
  if (differences.length === 0) return [];
  return [{ object: refOf(live), action: 'update', differences, restartsPods: restartsPods(live, result) }];
}

export const runsPods = ({ kind }: ObjectRef): boolean =>
  /^(Deployment|StatefulSet|DaemonSet|Rollout|ReplicaSet|ReplicationController|Job|Pod)$/.test(kind);

const ROLLS_OUT = /^(Deployment|StatefulSet|DaemonSet|Rollout)$/;

function restartsPods(live: JsonObject, result: JsonObject): boolean {
  const spec = (...path: string[]): Maybe => valueAt(result.spec, path);
  const changes = (key: string) => !equal(valueAt(live.spec, [key]), spec(key));
  const { kind } = refOf(live);
  if (kind === 'Pod') return changes('containers');
  const isHeldBack = spec('paused') === true || spec('updateStrategy', 'type') === 'OnDelete';
  const isOwed =
    changes('paused') && !equal(valueAt(live.status, ['updatedReplicas']), valueAt(live.status, ['replicas']));
  return ROLLS_OUT.test(kind) && (changes('template') || isOwed) && !isHeldBack;
}
