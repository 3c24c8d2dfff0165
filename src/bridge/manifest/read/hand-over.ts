import { withForecasts } from '../../../plugin/cty-edit';
import { readBeforeWrite } from '../../../reconcile/apply';
import { withSafePaths } from '../../../report/describe';
import { Disclosure } from '../../../report/disclosure';
import { selects } from '../../../rewrite/intent/rules';
import { isDrift, isWarning } from '../../../rewrite/view/finding';
import type { Needs } from '../../block';
import { disclosureOf, tell, type Tells } from '../../warnings';
import { hasMarks, lasting, moverIn, type Marks } from '../marks';
import { resourceKeyOf } from '../plan/second-plan';
import { subjectOf } from '../remarks';
import type { ManifestResource } from '../resource';
import { listTaken, type Listed } from '../taking';
import type { ReadFacts } from './decide';
import { driftByPath, revealsOf } from './reveal';

export type HandsOver = Tells & Needs<'command' | 'config' | 'surroundings'>;

/** Passes what a refresh has found on to the plan. If none follows, the state gets no mark, and the warnings are told now. */
export async function handOver(read: ManifestResource, facts: ReadFacts, block: HandsOver): Promise<ManifestResource> {
  const { command, config } = block;
  const { view, live } = facts.outcome ?? {};
  const { taken, findings: ofTaking, masks = [], staying } = await fieldsToTake(facts, block);
  const findings = [...(view?.findings ?? []), ...ofTaking];
  // A resource that is going must not replace the warnings of the one that takes its place.
  const subject = { ...subjectOf(read, facts.target?.object ?? read.held), writer: 'refresh' };
  const due = command.refreshesOnly ? findings : findings.filter((finding) => !isWarning(finding));
  tell(block, subject, { findings: due });
  const standing = lasting(read.marks);
  if (!command.plansUpdates) return read.marked(standing);

  const reveals = view ? revealsOf(view, read) : [];
  const isUnseen = reveals.length > 0 || config.object === 'hidden';
  const drift = isUnseen ? findings.filter((finding) => isDrift(finding) && finding.code !== 'taken') : [];
  const disclosure = taken || drift.length > 0 ? await disclosureOf(block, subject.object) : Disclosure.NOTHING;
  const changed = driftByPath(drift, disclosure);
  const marks: Marks = { taken: taken ? { ...taken, ...standing.taken } : standing.taken, changed };
  const record = {
    intent: facts.intent,
    live,
    warnings: findings.filter(isWarning),
    reveals,
    marks,
    taking: ofTaking,
    staying,
  };
  block.objects.noteRefresh(resourceKeyOf(read), record);

  // Terraform would copy a mark into generated code, or into the configuration. If the apply then failed, the provider could not plan this state.
  const mayMark = hasMarks(marks) && !command.generatesCode && !(await block.surroundings.ignoresManifest(read.held));
  const masked = masks.length > 0 ? read.withObject({ ...read.object, raw: withForecasts(read.object, masks) }) : read;
  return masked.marked(
    mayMark ? { changed, taken: marks.taken && withSafePaths(marks.taken, ofTaking, disclosure) } : standing,
  );
}

async function fieldsToTake(
  { state, target, intent, outcome }: ReadFacts,
  { command, config }: HandsOver,
): Promise<Listed> {
  if (!target || !command.mayTake) return { findings: [] };
  const mover = moverIn(state.marks);
  const rules = mover ? [...config.take, { path: [], managers: [mover], source: 'moved' }] : config.take;
  const accept = [...config.accept, ...state.accepted];
  if (intent) return outcome?.live ? listTaken(target, intent, outcome.live, rules, accept) : { findings: [] };

  // Until its first apply, an imported object has no manifest but its name.
  const { live } = rules.some((rule) => selects(rule, target.object)) ? await readBeforeWrite(target) : {};
  const { apiVersion, kind, ...metadata } = target.object;
  const imported = { ...state.intent(target.shape, config), declared: { apiVersion, kind, metadata } };
  return live ? listTaken(target, imported, live, rules, accept) : { findings: [] };
}
