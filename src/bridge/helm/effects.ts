import pMap from 'p-map';
import { judge } from '../../foresight/judge';
import { isImmutable } from '../../foresight/tried-write';
import { membersIn, type Member } from '../../helm/members';
import { parseApiPath } from '../../identity/api-path';
import { groupOf, idOf, refOf, type ObjectRef } from '../../identity/id';
import { kindOfPlural } from '../../identity/typed-kinds';
import { overlap, valueAt, type Path } from '../../json/path';
import { parseObject } from '../../json/text';
import { isAbsent, type JsonObject } from '../../json/value';
import { secretIn } from '../../proxy/bodies';
import type { ReleaseStage, StagedWrite } from '../../proxy/release-stage';
import { objectIn } from '../../reconcile/target';
import { isMadeAnew } from '../../report/release-notes';
import { UNCHECKED } from '../../report/unchecked';
import {
  intentOfRendered,
  overridesAmong,
  ownersInRelease,
  storedPart,
  withHelmAsApplier,
} from '../../rewrite/intent/release';
import { FREE, type Shape } from '../../rewrite/schema/shape';
import { aftermath } from '../../rewrite/view/aftermath';
import { findingAt, ruleFor, type Finding } from '../../rewrite/view/finding';
import { covers } from '../../rewrite/walk/covers';
import type { Difference } from '../../rewrite/walk/differences';
import { follow } from '../../rewrite/walk/item-name';
import type { Effect } from '../../rewrite/write/effect';
import { AT_ONCE, type Checks } from './check';
import type { CheckedObject } from './known';

interface StagedRelease {
  readonly stage: ReleaseStage;
  readonly record?: JsonObject;
  readonly release: ObjectRef;
  /** The drift that the refresh has found. */
  readonly drifted: readonly CheckedObject[];
}

/** What a rehearsal has shown. Its `objects` take the place of the refresh's. */
export async function judgeStage(rehearsal: StagedRelease, block: Checks) {
  const { stage, record, release, drifted } = rehearsal;
  // A create sends the whole object, and to parse a large record takes longer than all the rest.
  const needsRecord = drifted.length > 0 || stage.writes.some(({ live, sent }) => live && sent);
  const rendered = record && needsRecord ? await membersIn(record, release, block.clusters.typed.ask) : undefined;
  const members = new Map(rendered?.members.map((member) => [idOf(member.object), member]));
  const judged = await pMap(stage.writes, (write) => judgeWrite(write, members, rehearsal, block), {
    concurrency: AT_ONCE,
  });
  const effects = judged.flatMap((each) => each.effects);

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
  return { effects, objects: [...remaining.flat(), ...written.values(), ...judgeRecord(stage)] };
}

const shapeOf = async (object: ObjectRef, { clusters }: Checks): Promise<Shape> =>
  (await clusters.typed.schemas.locate(object).catch(() => undefined))?.shape ?? FREE;

async function judgeWrite(
  { path, live, sent, reply }: StagedWrite,
  members: ReadonlyMap<string, Member>,
  { stage }: StagedRelease,
  block: Checks,
): Promise<{ effects: Effect[]; remarks: CheckedObject }> {
  const result = reply && objectIn(reply);
  const body = sent && parseObject(sent);
  const given = refOf(live ?? result ?? body);
  const object = { ...given, namespace: parseApiPath(path).namespace };
  if (!sent) return { effects: [{ object, action: 'delete' }], remarks: { object } };
  const [declared, group] = [live ? members.get(idOf(object))?.declared : body, groupOf(object)];
  const { effects, notes } = judge({
    object,
    forms: [live, declared ?? body],
    writer: 'release',
    live,
    reply,
    shape: live || !result ? await shapeOf(object, block) : undefined,
    owners: live && ownersInRelease(live),
    isImmutable: await isImmutable({ cluster: block.clusters.typed, path }, { live, declared, reply }),
    // A definition that this upgrade or an earlier resource writes may come to allow it.
    doubt: stage.defines(group) || block.objects.redefined.has(group) ? UNCHECKED.needsMore : undefined,
  });
  const overrides = result && declared ? await overridesIn(result, declared, block) : [];
  // An `ignore` rule keeps a hand edit out of the drift, but does not hold Helm back.
  const undone = effects
    .flatMap(({ differences = [] }) => differences.filter(({ place }) => place.owners.person))
    .map(({ place, before, after }) => findingAt(object, place, 'undone', after, before))
    .filter((finding) => ruleFor(block.config.ignore, finding));
  return { effects, remarks: { object, notes, findings: [...overrides, ...undone] } };
}

/** A record holds every file of the chart, and may be too large or over a quota. It is no change to review. */
function judgeRecord(stage: ReleaseStage): CheckedObject[] {
  if (!stage.record) return [];
  const { path, sent, reply } = stage.record;
  const { namespace, plural, name } = parseApiPath(path);
  const object = { apiVersion: 'v1', kind: kindOfPlural(plural), namespace, name };
  const { failure } = judge({ object, forms: [sent && secretIn(sent)], writer: 'release', reply });
  return failure && failure.code !== 'exists' ? [{ object, notes: [failure] }] : [];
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
    if (code !== 'release-drift' && code !== 'hand-edit' && code !== 'taken') return [finding];
    const declared = member && storedPart(member.declared, shape);
    const path = declared && follow(steps, declared, shape);
    const isAdopted = declared && (path ? covers(live, valueAt(declared, path), FREE) : isAbsent(live));
    if (code === 'taken') return isAdopted ? [] : [finding];
    const isUndone = effect?.differences?.some(({ place }) => overlap(place.steps, steps));
    return isUndone ? [{ ...finding, code: 'undone' }] : isAdopted ? [] : [finding];
  });
  // New pods may be the cure of a rollout that is stuck.
  const standing = checked.notes?.filter(({ code }) => code !== 'stuck' || !effect?.restartsPods);
  const notes = standing?.map((note) => (note.code === 'deleted' && effect ? isMadeAnew(note) : note));
  return { ...checked, findings, notes };
}

/** The repair follows the upgrade, and goes by the new record. `remaining` is what the rehearsal has left of the drift. */
export function repairsAfter(
  objects: readonly CheckedObject[],
  remaining: readonly CheckedObject[] | undefined,
): CheckedObject[] {
  return objects.flatMap((checked) => {
    const { object, repair, repaired } = checked;
    if (!remaining || !repair?.differences) return checked;
    const left = remaining.find((each) => idOf(each.object) === idOf(object))?.findings ?? [];
    const isLeft = (steps: Path = []) => left.some((each) => each.code === 'taken' && overlap(each.steps ?? [], steps));
    const differences = repair.differences.filter(({ place }) => isLeft(place.steps));
    if (differences.length === 0) return [];
    return { ...checked, repair: { ...repair, differences }, repaired: repaired?.filter(({ steps }) => isLeft(steps)) };
  });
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
