import { isDeepStrictEqual } from 'node:util';
import { refOf } from '../../identity/id';
import { toPointer } from '../../json/path';
import { dynamicValue, holdsUnknown, plainJson, type Attributes } from '../../plugin/cty';
import type { Response } from '../../plugin/protocol';
import { objectIn } from '../../reconcile/target';
import type { Note } from '../../report/note';
import { takesFields, undoesControllers, type TakenPath } from '../../report/notes';
import type { Subject } from '../../report/report';
import { safeSteps } from '../../report/safe-text';
import { whyNoResult } from '../../report/unchecked';
import { effectsOfUpdate, type Effect } from '../../rewrite/effect';
import { CATEGORIES, rulePathOf, type Finding } from '../../rewrite/finding';
import { FREE } from '../../rewrite/shape';
import { pitfallsOf } from '../../rewrite/typed/pitfalls';
import type { UpdateCall } from './call';
import { lastAppliedAfter, type Draft } from './draft';
import { withBookkeepingUnknown, withRehearsedUnknown } from './forecast';
import { handEditsOf } from './hand-edits';
import { changesObject, isIdle, judge, refusalNotes } from './judge';
import { leftoversOf } from './leftovers';
import { withRemovals, type Removal } from './mend';
import { withPrivate } from './private';
import { rehearseUpdate, type Rehearsal } from './rehearse';
import { leftBehind, settleRemovals, type Attempt } from './removals';
import { spare, type Spared } from './replacement';
import { subjectOf } from './subject';
import { forPitfalls, isSame, isTerraformsOwn, rawAt } from './values';

/** A first plan, with what there is to tell. */
export interface Verdict {
  readonly plan: Response<'plan'>;
  /** What holds whatever the update does. */
  readonly standing: readonly Finding[];
  readonly foreseen: readonly Finding[];
  readonly notes: readonly Note[];
  readonly effects?: readonly Effect[];
}

export const emptyPlan = (plan: Response<'plan'>, { request }: UpdateCall): Response<'plan'> => ({
  ...plan,
  state: request.prior,
  private: request.private,
  identity: request.identity,
  requiresReplace: [],
});

export function updatePlan(
  planned: Attributes,
  taken: readonly string[],
  draft: Draft,
  call: UpdateCall,
): Response<'plan'> {
  const state = call.mayChangePlan ? dynamicValue(planned) : draft.plan.state;
  const own = { applied: call.last, planned: lastAppliedAfter(planned, draft, call), taken };
  return withPrivate({ ...draft.plan, state, requiresReplace: [] }, own);
}

export const takenAmong = (findings: readonly Finding[]): string[] =>
  findings.filter(({ code }) => code === 'taken').map(rulePathOf);

/** Asks the server about the draft. Undefined if the provider's replacement stands. */
export async function firstPlan(draft: Draft, call: UpdateCall): Promise<Verdict | undefined> {
  const replaces = draft.plan.requiresReplace.length > 0;
  const spared = replaces ? await spare(draft, call) : { planned: draft.planned, forced: [] };
  return spared && updateOf(spared, draft, call);
}

async function updateOf(spared: Spared, draft: Draft, call: UpdateCall): Promise<Verdict | undefined> {
  const { config } = draft;
  const handEdits = await handEditsOf(config, withRemovals(spared.planned, draft.removals), call);
  const taken = takenAmong(handEdits);
  const isChange = (planned: Attributes) => taken.length > 0 || !isDeepStrictEqual(planned, call.prior);
  async function attempt(removals: readonly Removal[]): Promise<Attempt> {
    const planned = withRemovals(spared.planned, removals);
    if (!isChange(planned) || holdsUnknown(config)) return { planned };
    const rehearsal = await rehearseUpdate(updatePlan(planned, taken, draft, call), call).catch(() => undefined);
    return { planned, rehearsal };
  }
  const settled = await settleRemovals(draft, attempt, call);
  const { planned, rehearsal } = settled;

  const values = { config: forPitfalls(call.config), planned: plainJson(planned), prior: plainJson(call.prior) };
  const pitfalls = pitfallsOf(call.request.typeName, { ...values, live: call.seen?.live });
  const leftovers = await leftoversOf(config, planned, call);
  const found = draft.withheld.length > 0 && (await call.find());
  const withheld = found ? leftBehind(draft.withheld, found) : [];
  const standing = [...draft.findings, ...settled.findings, ...withheld, ...handEdits, ...leftovers, ...pitfalls];
  const unchanged: Verdict = { plan: emptyPlan(draft.plan, call), standing, foreseen: [], notes: settled.notes };
  if (!isChange(planned)) return unchanged;

  const shown = await asShown(planned, taken, rehearsal, draft, call);
  const { findings: foreseen, losers } = rehearsal
    ? judge(rehearsal, shown)
    : { findings: [], losers: new Set<string>() };
  if (draft.plan.requiresReplace.length > 0 && !standsIn(spared, call.prior, rehearsal, foreseen)) return undefined;
  if (rehearsal && isIdle(rehearsal, foreseen, draft.edits))
    return { ...unchanged, standing: standing.map(asNotTaken), foreseen };

  const live = rehearsal?.update.live ?? call.seen?.live;
  const notes = live ? notesOf(subjectOf(live, call.block), { rehearsal, losers, handEdits }, call) : [];
  // What the server changes is no removal, so the last configuration is that of the plan that was tried.
  const plan = { ...updatePlan(planned, taken, draft, call), state: updatePlan(shown, taken, draft, call).state };
  const effects = effectsOf(planned, rehearsal, call);
  return { plan, standing, foreseen, notes: [...settled.notes, ...notes], effects };
}

/** Undefined if the server could not be asked. */
function effectsOf(planned: Attributes, rehearsal: Rehearsal | undefined, { prior }: UpdateCall): Effect[] | undefined {
  if (!rehearsal) {
    const changed = Object.keys(planned).filter((name) => !isSame(planned[name] ?? null, prior[name] ?? null));
    return changed.every(isTerraformsOwn) ? [] : undefined;
  }
  const { live, reply, root } = rehearsal.update;
  const result = objectIn(reply);
  if (result) return effectsOfUpdate(live, result, root?.shape ?? FREE);
  return [{ object: refOf(live), action: 'update', unchecked: whyNoResult(reply) }];
}

async function asShown(
  planned: Attributes,
  taken: readonly string[],
  rehearsal: Rehearsal | undefined,
  { config }: Draft,
  call: UpdateCall,
): Promise<Attributes> {
  const created = rehearsal?.after && changesObject(rehearsal.update) && (await call.created(config));
  if (created && rehearsal.after) return withRehearsedUnknown(planned, { config, created, after: rehearsal.after });
  return withBookkeepingUnknown(planned, call.prior, taken.length > 0);
}

/** The update does all that the replacement would. */
function standsIn(
  { forced }: Spared,
  prior: Attributes,
  rehearsal: Rehearsal | undefined,
  foreseen: readonly Finding[],
): boolean {
  if (!rehearsal) return forced.length === 0;
  const { after } = rehearsal;
  if (!after || foreseen.some(({ code }) => code === 'not-sent' || code === 'left-behind')) return false;
  const unmade = foreseen.filter(({ code }) => CATEGORIES[code] === 'override');
  return (
    forced.length === 0 ||
    (unmade.length === 0 && forced.every((path) => !isSame(rawAt(after, path), rawAt(prior, path))))
  );
}

const asNotTaken = (finding: Finding): Finding =>
  finding.code === 'taken' ? { ...finding, code: 'not-taken' } : finding;

interface Learnt {
  readonly rehearsal?: Rehearsal;
  readonly losers: ReadonlySet<string>;
  readonly handEdits: readonly Finding[];
}

function notesOf(subject: Subject, { rehearsal, losers, handEdits }: Learnt, call: UpdateCall): Note[] {
  const { object, cluster, exposure } = subject;
  const taken = handEdits.filter(({ code }) => code === 'taken');
  const fields = taken.map((finding): TakenPath => {
    return { path: toPointer(safeSteps(finding, exposure)), managers: [finding.manager ?? ''], fate: 'goes' };
  });
  const refused = rehearsal && !objectIn(rehearsal.update.reply) && call.block.switches.foresight;
  return [
    // Only the configuration has the write-only values.
    ...(refused ? refusalNotes(rehearsal.update.reply, subject, [rehearsal.update.live, plainJson(call.config)]) : []),
    ...(losers.size > 0 ? [undoesControllers(object, cluster, [...losers])] : []),
    ...(fields.length > 0 ? [takesFields(object, cluster, fields)] : []),
  ];
}
