import { valueAt } from '../../json/path';
import { field, isObject, itemsOf, textOf, type JsonObject, type Maybe } from '../../json/value';
import { entriesOf } from '../ownership/fieldset';

// What an object's status says of its latest generation.

/** Argo Rollouts gives it as text. A hash, or a 0, says nothing. */
function observedIn(status: Maybe): number | undefined {
  const given = field(status, 'observedGeneration');
  const generation = typeof given === 'string' && /^\d{1,6}$/.test(given) ? Number(given) : given;
  return typeof generation === 'number' && generation !== 0 ? generation : undefined;
}

const generationOf = ({ metadata }: JsonObject) => Number(field(metadata, 'generation'));
const conditionsOf = ({ status }: JsonObject) => itemsOf(field(status, 'conditions'));

/** The earliest generation that the status or one of its conditions speaks of, if that is not the latest. */
export function staleGeneration(live: JsonObject): number | undefined {
  const observed = [live.status, ...conditionsOf(live)].flatMap((each) => observedIn(each) ?? []);
  const earliest = Math.min(...observed);
  return earliest < generationOf(live) ? earliest : undefined;
}

/**
 * What a wait may see after the write of `written`. Without a status subresource, each status makes a later generation.
 * A stale condition keeps its place, for a wait may name it by its index.
 */
export function withoutStaleStatus(live: JsonObject, written = live): JsonObject {
  if (staleGeneration(live) === undefined || !isObject(live.status)) return live;
  const isStale = (observed: number | undefined) => observed !== undefined && observed < generationOf(written);
  const overall = observedIn(live.status);
  const conditions = conditionsOf(live).map((condition) =>
    isStale(observedIn(condition) ?? overall)
      ? { type: textOf(field(condition, 'type')), status: 'Unknown' }
      : condition,
  );
  const rest = isStale(overall) ? { observedGeneration: live.status.observedGeneration ?? null } : live.status;
  return { ...live, status: conditions.length > 0 ? { ...rest, conditions } : rest };
}

/** A new template has not reached all pods. Scaling is no rollout, nor is one that is held back on purpose. */
function isRollingOut(live: JsonObject): boolean {
  const [spec, status] = [(...path: string[]) => valueAt(live.spec, path), (key: string) => field(live.status, key)];
  const isHeldBack =
    spec('paused') === true ||
    spec('updateStrategy', 'type') === 'OnDelete' ||
    Number(spec('updateStrategy', 'rollingUpdate', 'partition')) > 0;
  if (isHeldBack || staleGeneration(live) !== undefined || spec('replicas') === 0) return false;
  switch (live.kind) {
    case 'Deployment':
      return !['', 'NewReplicaSetAvailable'].includes(progressOf(live));
    case 'StatefulSet':
      // After a rollback both revisions are the same, and the broken pod stays.
      return (
        status('currentRevision') !== status('updateRevision') ||
        Number(status('updatedReplicas') ?? 0) < Number(status('replicas'))
      );
    case 'DaemonSet':
      return Number(status('updatedNumberScheduled') ?? 0) < Number(status('desiredNumberScheduled'));
    default:
      return false;
  }
}

const progressOf = (live: JsonObject) =>
  textOf(
    field(
      conditionsOf(live).find((each) => field(each, 'type') === 'Progressing'),
      'reason',
    ),
  );

/** The workload's controller has given up, or nothing has been written, not even a status, for as long as a wait would last. */
export function hasStalled(live: JsonObject, patience: number, now: number): boolean {
  if (!isRollingOut(live)) return false;
  const lastWrite = Math.max(...entriesOf(live).map((entry) => Date.parse(textOf(field(entry, 'time'))) || 0));
  return progressOf(live) === 'ProgressDeadlineExceeded' || (lastWrite > 0 && now - lastWrite >= patience);
}
