import type { History } from '../../helm/record';
import { wasNeverDeployed } from '../../helm/revisions';
import type { ObjectRef } from '../../identity/id';
import { fromPointer } from '../../json/path';
import { equal, field, fieldsOf, textOf, type JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, type Attributes } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { replacesRevision, taintUninstalls } from '../../report/release-notes';
import type { PathRule } from '../../rewrite/intent/rules';
import type { Finding } from '../../rewrite/view/finding';
import type { RoutedBlock } from '../block';
import { hasGate, newerIn, type JudgedWrite } from '../gate';
import { checkRelease, subjectIn } from './check';
import { repairsAfter, withRepairEffects } from './effects';
import { foreseeUninstall, foreseeWrite, type ForeseenRelease } from './foresight';
import type { CheckedObject, Proofs } from './known';
import { noteChartFiles } from './local-chart';
import { privateOfRelease } from './private';
import { listedAs, repairsIn } from './repair';
import { historyOf, recordOf, refOfRelease, revisionOf } from './resource';
import { plansUpgrade } from './state-only';
import { asUpgrade, meetsUnfinished } from './unfinished';

const NOTHING: ForeseenRelease = { effects: [], objects: [], notes: [], lasting: [] };

const isAlwaysRehearsed = (block: RoutedBlock) => hasGate(block) || block.ledger.isRead;

/** Just before a release's write. A rehearsal costs time, so it is made only for a gate, a summary or a hand edit. */
export async function judgeRelease(request: Request<'apply'>, block: RoutedBlock): Promise<JudgedWrite | undefined> {
  const [prior, planned] = [attributesIn(request.prior), attributesIn(request.planned)];
  if (!prior && !isAlwaysRehearsed(block)) return undefined;
  const history = historyOf(refOfRelease(planned ?? prior ?? {}), block);
  const listed = await history.revisions();
  const revisions = Array.isArray(listed) ? listed : [];
  const { release } = history;
  noteChartFiles(planned ?? prior ?? {}, block);
  if (!planned) {
    const isTainted = wasNeverDeployed(revisions) && (await block.surroundings.holderOf(release)) === 'tainted';
    const notes = isTainted ? [taintUninstalls(release)] : [];
    return asJudged(release, { ...NOTHING, notes, ...(await foreseeUninstall(prior ?? {}, block)) });
  }
  // An update installs a release that its new cluster lacks.
  if (prior && Array.isArray(listed) && listed.length === 0) return undefined;
  if (prior) return judgeUpdate(request, prior, planned, history, block);
  const applying = (await meetsUnfinished(planned, revisions, block)) ? asUpgrade(request) : request;
  return asJudged(release, await foreseeWrite({ applying, drifted: [] }, block));
}

async function judgeUpdate(
  request: Request<'apply'>,
  prior: Attributes,
  planned: Attributes,
  history: History,
  block: RoutedBlock,
): Promise<JudgedWrite | undefined> {
  const { release } = history;
  const repairs = privateOfRelease(request).repairs ?? repairsIn(planned);
  const read = await history.latest();
  const record = 'record' in read && field(read.record.info, 'status') === 'deployed' ? read.record : undefined;
  const { applied } = privateOfRelease(request);
  const proofs = applied?.revision === record?.version ? applied?.proofs : undefined;
  const checking = record && checkRelease(record, release, { take: rulesFor(repairs), proofs }, block);
  const isRepaired = ({ object }: CheckedObject) => field(repairs, listedAs(object)) !== undefined;
  const drifting = Promise.resolve(checking).then((checked) =>
    (checked?.objects ?? []).map((each) =>
      isRepaired(each) && each.repaired ? { object: each.object, findings: withNewerEdits(each, block) } : each,
    ),
  );
  function rehearse(known: Proofs | undefined): Promise<ForeseenRelease> {
    recordOf(release, block.objects).refreshed ??= record && { record, checked: { ...NOTHING, proofs: known } };
    const applying = { ...request, planned: dynamicValue({ ...planned, manifest: prior.manifest ?? null }) };
    return foreseeWrite({ applying, drifted: drifting }, block);
  }
  // The proofs name the objects that Helm will read, so with them a rehearsal can run beside the check.
  const isUpgrade = plansUpgrade(planned, prior);
  const startsNow = isUpgrade && isAlwaysRehearsed(block) && proofs;
  const [checked, drifted, early] = await Promise.all([checking, drifting, startsNow ? rehearse(proofs) : undefined]);
  const repaired = checked?.objects.filter(isRepaired) ?? [];
  if (!isUpgrade) return asJudged(release, { ...NOTHING, objects: drifted, effects: withRepairEffects([], repaired) });

  const notes = record ? await ofNewerRevision(record, prior, history) : [];
  const isEdited = drifted.some(({ findings = [] }) => findings.length > 0);
  if (!isAlwaysRehearsed(block) && !isEdited && notes.length === 0) return undefined;
  const foreseen = early ?? (await rehearse(checked?.proofs));
  const effects = withRepairEffects(foreseen.effects, repairsAfter(repaired, foreseen.objects));
  return asJudged(release, { ...foreseen, effects, notes: [...notes, ...foreseen.notes] });
}

/** A repair goes by path and manager, and would also take a value that the same person has set since the plan. */
function withNewerEdits({ repaired = [], live }: CheckedObject, block: RoutedBlock): Finding[] {
  const people = (live && newerIn(live, block)?.people) ?? [];
  const isNewer = ({ code, manager = '' }: Finding) =>
    code === 'taken' && manager.split(', ').some((each) => people.includes(each));
  return repaired.map((finding) => (isNewer(finding) ? { ...finding, code: 'undone' } : finding));
}

/** What a plan's list of repairs takes, as rules. */
function rulesFor(repairs: JsonObject): PathRule[] {
  return fieldsOf(repairs).flatMap(([, listed]): PathRule[] => {
    if (typeof listed === 'string') return [{ path: [], managers: [] }];
    return fieldsOf(listed).map(([pointer, names]) => ({
      path: fromPointer(pointer),
      managers: textOf(names).split(', '),
    }));
  });
}

/** Someone has upgraded the release since the plan, or rolled it back. */
async function ofNewerRevision(latest: JsonObject, prior: Attributes, history: History): Promise<Note[]> {
  if (latest.version === revisionOf(prior)) return [];
  const seen = await history.record(revisionOf(prior));
  const isAlike = 'record' in seen && ['chart', 'config'].every((part) => equal(seen.record[part], latest[part]));
  return isAlike ? [] : [replacesRevision(history.release, Number(latest.version))];
}

function asJudged(release: ObjectRef, { objects, notes, lasting, effects }: ForeseenRelease): JudgedWrite {
  const all = [{ object: release, notes: [...notes, ...lasting] }, ...objects];
  return { remarks: all.map((each) => ({ ...each, subject: subjectIn(release, each.object) })), effects };
}
