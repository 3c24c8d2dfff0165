import pMap from 'p-map';
import { DEFINITIONS } from '../../cluster/discovery';
import { isVerdict } from '../../cluster/refusal';
import { membersIn, type Member } from '../../helm/members';
import { groupOf, idOf, refOf, type ObjectRef } from '../../identity/id';
import { overlap, valueAt } from '../../json/path';
import { parseObject } from '../../json/text';
import { field, isAbsent, itemsOf, textOf, type JsonObject, type Maybe } from '../../json/value';
import type { ReleaseStage, StagedWrite } from '../../proxy/release-stage';
import { objectIn } from '../../reconcile/target';
import { failureNote } from '../../report/refusal';
import { isMadeAnew } from '../../report/release-notes';
import { UNCHECKED, whyNoResult } from '../../report/unchecked';
import { aftermath } from '../../rewrite/aftermath';
import { covers } from '../../rewrite/covers';
import type { Difference } from '../../rewrite/differences';
import { effectsOfUpdate, type Effect } from '../../rewrite/effect';
import type { Finding } from '../../rewrite/finding';
import { follow } from '../../rewrite/item-name';
import { intentOfRendered, overridesAmong, storedPart, withHelmAsApplier } from '../../rewrite/release';
import { FREE, type Shape } from '../../rewrite/shape';
import { AT_ONCE, type CheckedObject, type Checks } from './check';
import { releaseExposure } from './resource';

/** What a rehearsal has shown. `objects` take the place of the refresh's. */
export interface Staged {
  readonly effects: readonly Effect[];
  readonly objects: readonly CheckedObject[];
  /** Those on which the new revision has hooks, such as `pre-upgrade`. */
  readonly events: readonly string[];
}

interface Rehearsal {
  readonly stage: ReleaseStage;
  readonly record?: JsonObject;
  readonly release: ObjectRef;
  /** The drift that the refresh has found. */
  readonly drifted: readonly CheckedObject[];
  readonly inputs: readonly Maybe[];
}

export async function judgeStage(rehearsal: Rehearsal, block: Checks): Promise<Staged> {
  const { stage, record, release, drifted } = rehearsal;
  const rendered = record && (await membersIn(record, release, (each) => block.clusters.typed.ask(each)));
  const members = new Map(rendered?.members.map((member) => [idOf(member.object), member]));
  const judged = await pMap(stage.writes, (write) => judgeWrite(write, members, rehearsal, block), {
    concurrency: AT_ONCE,
  });
  const effects = judged
    .flatMap((each) => each.effects)
    .map((each) => ({ ...each, isSensitive: stage.lookups.foundSecret }));

  const written = new Map(judged.map(({ remarks }) => [idOf(remarks.object), remarks]));
  const remaining = await pMap(drifted, async (checked): Promise<CheckedObject[]> => {
    const key = idOf(checked.object);
    if (rendered?.isComplete && !members.has(key)) return [];
    const effect = effects.find(({ object }) => idOf(object) === key);
    const after = afterUpgrade(checked, effect, members.get(key), await shapeOf(checked.object, block));
    const { findings = [], notes = [] } = written.get(key) ?? {};
    const isJudgedAnew = ({ code }: Finding) => written.has(key) && (code === 'overridden' || code === 'pruned');
    const standing = (after.findings ?? []).filter((each) => !isJudgedAnew(each));
    written.delete(key);
    return [{ ...after, findings: [...standing, ...findings], notes: [...(after.notes ?? []), ...notes] }];
  });
  const hooks = itemsOf(record?.hooks);
  const events = hooks.flatMap((hook) => itemsOf(field(hook, 'events')).map(textOf));
  return { effects, events, objects: [...remaining.flat(), ...written.values()] };
}

const shapeOf = async (object: ObjectRef, { clusters }: Checks): Promise<Shape> =>
  (await clusters.typed.schemas.locate(object).catch(() => undefined))?.shape ?? FREE;

async function judgeWrite(
  { live, sent, reply }: StagedWrite,
  members: ReadonlyMap<string, Member>,
  { stage, release, inputs }: Rehearsal,
  block: Checks,
): Promise<{ effects: Effect[]; remarks: CheckedObject }> {
  const result = reply && objectIn(reply);
  const object = refOf(live ?? result ?? (sent && parseObject(sent)));
  const action = !sent ? 'delete' : live ? 'update' : 'create';
  const declared = members.get(idOf(object))?.declared;
  if (!sent) return { effects: [{ object, action }], remarks: { object } };
  if (!result) {
    // The definition that this very upgrade writes may come to allow it.
    const isRedefined = stage.writes.some(
      ({ path }) => path.startsWith(DEFINITIONS) && path.endsWith(`.${groupOf(object)}`),
    );
    const unchecked = isRedefined ? UNCHECKED.needsMore : whyNoResult(reply);
    const quotable = {
      object,
      exposure: releaseExposure(release, block),
      forms: [live, declared ?? parseObject(sent), ...inputs],
    };
    const refusal = reply && isVerdict(reply) && !isRedefined ? reply : undefined;
    const notes = refusal ? [failureNote(block.objects.server, { code: 'refused', refusal }, quotable)] : [];
    return { effects: [{ object, action, unchecked }], remarks: { object, notes } };
  }
  const findings = declared && (await overridesIn(result, declared, block));
  const effects = live ? effectsOfUpdate(live, result, await shapeOf(object, block)) : [{ object, action } as const];
  return { effects, remarks: { object, findings } };
}

async function overridesIn(result: JsonObject, declared: JsonObject, block: Checks): Promise<Finding[]> {
  if (covers(result, storedPart(declared, FREE), FREE, true)) return [];
  const shape = await shapeOf(refOf(result), block);
  if (shape === FREE) return [];
  return overridesAmong(aftermath(intentOfRendered(declared, shape, block.config), withHelmAsApplier(result)).findings);
}

/** Drift that the new values declare is none, and of drift that the upgrade overwrites the warning says so. */
function afterUpgrade(
  checked: CheckedObject,
  effect: Effect | undefined,
  member: Member | undefined,
  shape: Shape,
): CheckedObject {
  const findings = checked.findings?.flatMap((finding): Finding[] => {
    const { code, steps = [], live } = finding;
    if (code !== 'release-drift' && code !== 'hand-edit') return [finding];
    const declared = member && storedPart(member.declared, shape);
    const path = declared && follow(steps, declared, shape);
    const isAdopted = declared && (path ? covers(live, valueAt(declared, path), FREE) : isAbsent(live));
    const isUndone = effect?.differences?.some(({ place }) => overlap(place.steps, steps));
    return isUndone ? [{ ...finding, code: 'undone' }] : isAdopted ? [] : [finding];
  });
  // New pods may be the cure of a rollout that is stuck.
  const standing = checked.notes?.filter(({ code }) => code !== 'stuck' || !effect?.restartsPods);
  const notes = standing?.map((note) => (note.code === 'deleted' && effect ? isMadeAnew(note, checked.object) : note));
  return { ...checked, findings, notes };
}

/** What a repair changes, beside what an upgrade does first. */
export function withRepairEffects(effects: readonly Effect[], objects: readonly CheckedObject[]): Effect[] {
  const all = new Map(effects.map((effect) => [idOf(effect.object), effect]));
  for (const { object, repair } of objects) {
    const first = all.get(idOf(object));
    if (!repair || (first && !first.differences)) continue;
    const isNew = ({ place }: Difference) =>
      !first?.differences?.some((each) => overlap(each.place.steps, place.steps));
    const differences = [...(first?.differences ?? []), ...(repair.differences ?? []).filter(isNew)];
    all.set(idOf(object), {
      ...first,
      ...repair,
      differences,
      restartsPods: first?.restartsPods || repair.restartsPods,
    });
  }
  return [...all.values()];
}
