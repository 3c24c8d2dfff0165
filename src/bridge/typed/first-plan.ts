import { isDeepStrictEqual } from 'node:util';
import { judge } from '../../foresight/judge';
import { isImmutable, type TriedWrite } from '../../foresight/tried-write';
import { refOf, type ObjectRef } from '../../identity/id';
import { dynamicValue, holdsUnknown, plainJson, type Attributes } from '../../plugin/cty';
import type { Response } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { takesFields, undoesControllers, type TakenPath } from '../../report/notes';
import { contentOf } from '../../rewrite/intent/subject';
import { pitfallsOf } from '../../rewrite/typed/pitfalls';
import { CATEGORIES, rulePathOf, type Finding } from '../../rewrite/view/finding';
import type { Effect } from '../../rewrite/write/effect';
import { readerOf } from '../../terraform/references';
import type { UpdateCall } from './call';
import { lastAppliedAfter, type Draft } from './draft';
import { changesOnlyState, RESOURCE_VERSION, withBookkeepingUnknown, withRehearsedUnknown } from './forecast';
import { handEditsOf } from './hand-edits';
import { leftoversOf } from './leftovers';
import { withRemovals, type Removal } from './mend';
import { changesObject, isIdle, shortfallOfUpdate } from './outcome';
import { withPrivate } from './private';
import { rehearseUpdate, type Rehearsal } from './rehearse';
import { leftBehind, settleRemovals, type Attempt } from './removals';
import { spare, type Spared } from './replacement';
import { forPitfalls, isSame, rawAt } from './values';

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
    ? shortfallOfUpdate(rehearsal, shown)
    : { findings: [], losers: new Set<string>() };
  if (draft.plan.requiresReplace.length > 0 && !standsIn(spared, call.prior, rehearsal, foreseen)) return undefined;
  const mayBeRead = () => call.block.surroundings.mentions(readerOf(call.request.typeName));
  if (
    (rehearsal && isIdle(rehearsal, foreseen, draft.edits, mayBeRead)) ||
    (taken.length > 0 && (await isDroppedByTerraform(shown, call)))
  )
    return { ...unchanged, standing: standing.map(asNotTaken), foreseen };

  const live = rehearsal?.update.live ?? call.seen?.live;
  const judged = rehearsal && judge(await triedIn(rehearsal, call));
  const ofServer = judged && call.block.switches.foresight ? judged.notes : [];
  const notes = [...ofServer, ...(live ? notesOf(refOf(live), losers, handEdits) : [])];
  // What the server changes is no removal, so the last configuration is that of the plan that was tried.
  const plan = { ...updatePlan(planned, taken, draft, call), state: updatePlan(shown, taken, draft, call).state };
  const effects = judged?.effects ?? (changesOnlyState(planned, call.prior) ? [] : undefined);
  return { plan, standing, foreseen, notes: [...settled.notes, ...notes], effects };
}

/** Terraform applies `ignore_changes` to the plan too. A takeover may show in nothing but the `resource_version`. */
async function isDroppedByTerraform(shown: Attributes, { block, request, prior, seen }: UpdateCall): Promise<boolean> {
  const ignored = await block.surroundings.ignoredIn(request.typeName, refOf(seen?.live), RESOURCE_VERSION);
  const showsMore = !isDeepStrictEqual({ ...shown, metadata: null }, { ...prior, metadata: null });
  return ignored.some((path) => path.length <= 2 && !showsMore);
}

async function triedIn({ update }: Rehearsal, { block, seen }: UpdateCall): Promise<TriedWrite> {
  const { live, reply, root, sent } = update;
  const target = seen && { cluster: block.clusters.typed, path: seen.path };
  const isProven = target && (await isImmutable(target, { live, reply, declared: sent && contentOf(sent) }));
  const { shape, owners } = root ?? {};
  return { object: refOf(live), forms: [live], writer: 'typed', live, reply, shape, owners, isImmutable: isProven };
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

function notesOf(object: ObjectRef, losers: ReadonlySet<string>, handEdits: readonly Finding[]): Note[] {
  const taken = handEdits.filter(({ code }) => code === 'taken');
  const fields = taken.map((place): TakenPath => ({ place, managers: [place.manager ?? ''], fate: 'goes' }));
  return [
    ...(losers.size > 0 ? [undoesControllers(object, [...losers])] : []),
    ...(fields.length > 0 ? [takesFields(object, fields)] : []),
  ];
}
