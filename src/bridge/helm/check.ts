import pMap from 'p-map';
import { isVerdict } from '../../cluster/refusal';
import { memberFinder, NOT_YAML, type Member } from '../../helm/members';
import { objectsIn, splitDocuments } from '../../helm/yaml';
import type { ObjectRef } from '../../identity/id';
import { overlap } from '../../json/path';
import { textOf, type JsonObject } from '../../json/value';
import { inspect, mayHaveAdditions, type Compared } from '../../reconcile/member';
import { generationOf, proofOf, provenIn, type Proof } from '../../reconcile/proofs';
import { rehearseRepair } from '../../reconcile/repair';
import { notChecked, wasDeleted } from '../../report/release-notes';
import type { Subject } from '../../report/report';
import { ownersInRelease, releaseFindings } from '../../rewrite/intent/release';
import { matchesAny, ruleAt, selects, type PathRule } from '../../rewrite/intent/rules';
import { entriesOf, managerOf } from '../../rewrite/ownership/fieldset';
import { takeRuleOver, wantedUnder, type Wanted } from '../../rewrite/takeover/take';
import { findingAt, isWarning, ruleFor, rulePathOf, type Finding } from '../../rewrite/view/finding';
import { effectsOfUpdate } from '../../rewrite/write/effect';
import type { Needs } from '../block';
import { ofStalledRollout } from '../waiting';
import { tell, type Tells } from '../warnings';
import type { Checked, CheckedObject, Proofs } from './known';
import { noteChart, recordOf, RELEASE } from './resource';

export type Checks = Tells & Needs<'clusters' | 'config' | 'isApplying' | 'proven' | 'surroundings'>;

export const AT_ONCE = 16;

export const unchecked = (release: ObjectRef, cause: string): Checked => ({
  objects: [],
  notes: [notChecked(release, cause)],
});

interface Options {
  readonly take: readonly PathRule[];
  readonly proofs?: Proofs;
  /** Helm has just written the objects. */
  readonly isFresh?: boolean;
  /** In milliseconds, if the release waits for its workloads. */
  readonly timeout?: number;
}

/** Compares each object of a release's record with the cluster, and finds what these rules would repair. */
export async function checkRelease(
  record: JsonObject,
  release: ObjectRef,
  { take, proofs, isFresh, timeout }: Options,
  block: Checks,
): Promise<Checked> {
  noteChart(record, block);
  const cluster = block.clusters.typed;
  const locate = memberFinder(release, cluster.ask);
  const proven = block.isApplying ? provenIn(cluster) : block.proven;
  const isTaken = (manager: string) => take.some(({ managers }) => matchesAny(managers, manager));
  async function checkDocument(text: string, index: number): Promise<CheckedMember[] | undefined> {
    const proof = proofs?.[index];
    const head = proof && (await proven(proof));
    if (head && !mayHaveAdditions(head, block.config.people, isTaken)) return [{ proof }];
    const rendered = objectsIn(text);
    const isAsWritten = (live: JsonObject) => isFresh === true || generationOf(live) === (proof?.generation ?? 1);
    return (
      rendered &&
      pMap(await locate(rendered), (member) => checkMember(member, release, { take, timeout, isAsWritten }, block), {
        concurrency: 1,
      })
    );
  }
  const verdicts = await pMap(splitDocuments(textOf(record.manifest)), checkDocument, { concurrency: AT_ONCE });
  const objects = verdicts.flatMap((each = []) => each.flatMap(({ remarks }) => remarks ?? []));
  const notes = verdicts.includes(undefined) ? [notChecked(release, NOT_YAML)] : [];
  return { objects, notes, proofs: verdicts.map((each) => (each?.length === 1 && each[0]?.proof) || null) };
}

interface CheckedMember {
  readonly remarks?: CheckedObject;
  readonly proof?: Proof;
}

async function checkMember(
  member: Member,
  release: ObjectRef,
  { take, timeout, isAsWritten }: Options & { isAsWritten: (live: JsonObject) => boolean },
  block: Checks,
): Promise<CheckedMember> {
  const [{ object, path }, { config }] = [member, block];
  const forAnyManager = config.ignore.filter(({ managers }) => !managers);
  if (ruleAt(forAnyManager, object, [['']])) return {};
  const rules = take.filter((rule) => selects(rule, object));
  const wanted = wantedUnder(rules, object, config.accept);
  const inspection = await inspect(member, block.clusters.typed, config, wanted, isAsWritten);
  const live = inspection.kind === 'unchecked' ? undefined : inspection.live;
  const notes = live && timeout ? ofStalledRollout(live, timeout) : [];
  switch (inspection.kind) {
    case 'intact':
      if (notes.length > 0) return { remarks: { object, notes } };
      return path && inspection.live ? { proof: proofOf(path, inspection.live) } : {};
    case 'unchecked':
      return { remarks: { object, notes: [notChecked(object, inspection.cause)] } };
    case 'deleted': {
      if (!path) return { remarks: { object, notes: [wasDeleted(object, release, true)] } };
      // Nobody can tell who has deleted an object, so any manager will do.
      const isTaken = ruleAt(rules, object, [['']]) !== undefined;
      const anew = isTaken && { repaired: [], repair: { object, action: 'create' } as const };
      return { remarks: { object, notes: [wasDeleted(object, release)], ...anew } };
    }
    case 'compared': {
      const findings = releaseFindings(inspection.findings, inspection.live, config.people);
      const repaired = rules.length > 0 ? await repairOf(inspection, findings, rules, wanted) : undefined;
      return { remarks: { object, findings, notes, ...repaired } };
    }
  }
}

async function repairOf(compared: Compared, findings: readonly Finding[], rules: readonly PathRule[], wanted: Wanted) {
  const { object } = compared.target;
  const rulesOver = ({ manager }: Finding) => rules.filter((rule) => !manager || takeRuleOver([rule], object, manager));
  const drifted = findings.filter(
    (finding) => finding.code === 'release-drift' && ruleFor(rulesOver(finding), finding),
  );
  const isRestored = (finding: Finding) => drifted.some((each) => rulePathOf(each) === rulePathOf(finding));
  const isAnyWanted = entriesOf(compared.live).some((entry) => wanted(managerOf(entry)));
  if (drifted.length === 0 && !isAnyWanted) return undefined;
  const { differences, result, refusal } = await rehearseRepair(compared, wanted, isRestored);
  if (differences.length === 0 || (refusal && isVerdict(refusal))) return undefined;

  const taken = differences.map(({ place, before, after }) => {
    const finding = findingAt(object, place, 'taken', after, before);
    // Two commands may have written one container.
    const managers = new Set(
      place.owners.claims.flatMap(({ role, manager }) => (role === 'terraform' ? [] : [manager])),
    );
    return {
      ...finding,
      manager: [...managers].join(', ') || undefined,
      takenBy: ruleFor(rulesOver(finding), finding),
    };
  });
  const isCured = (finding: Finding) => taken.some(({ steps = [] }) => overlap(steps, finding.steps ?? finding.path));
  const [repair] = effectsOfUpdate(compared.live, result, compared.target.shape, ownersInRelease(compared.live));
  return {
    live: compared.live,
    repair,
    repaired: [...taken, ...findings.filter((finding) => !isWarning(finding) || !isCured(finding))],
  };
}

export const subjectIn = (release: ObjectRef, object: ObjectRef): Subject => ({
  object,
  writer: RELEASE,
  release: object === release ? undefined : release,
});

/** All that there is to say of a release replaces what was said before. */
export function tellRelease(release: ObjectRef, checked: Checked, block: Checks, later = false): void {
  const record = recordOf(release, block.objects);
  const subjectOf = (object: ObjectRef) => subjectIn(release, object);
  for (const subject of record.told) tell(block, subject, {});
  const all = [{ object: release, notes: checked.notes }, ...checked.objects];
  record.told = all.map(({ object }) => subjectOf(object));
  for (const remarks of all) tell(block, subjectOf(remarks.object), remarks, later);
}
