import { toPointer } from '../../json/path';
import { readBeforeWrite } from '../../reconcile/apply';
import { foreseeCreate, foreseeReplacement, foreseeUpdate, isDueToEdit } from '../../reconcile/foresee';
import type { Target } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import type { Note } from '../../report/note';
import { refusalNote } from '../../report/refusal';
import { printable } from '../../report/safe-text';
import { isWarning, type Finding } from '../../rewrite/finding';
import { selects, type PathRule } from '../../rewrite/rules';
import { continuesReplacement, isAboutAddresses } from '../claims';
import { manifestExposure } from '../warnings';
import { subjectOfKind } from './missing-kind';
import type { Planning } from './provider-plan';
import { createsFirst, namesAnObject } from './replacement';
import { isNewlyDeclared, wantedBy } from './taking';

export interface Foreseen {
  /** The warnings that stand once this plan is applied. */
  readonly findings?: readonly Finding[];
  readonly notes?: readonly Note[];
  /** A rule turns this update into a replacement. */
  readonly replace?: boolean;
}

/** Asks the server what will come of a plan. Terraform plans again during the apply, and then it is too late to ask. */
export async function foresee(
  planning: Planning,
  target: Target,
  plan: { settled: boolean; replaces: boolean },
): Promise<Foreseen> {
  const { request, prior, proposed, block } = planning;
  const { server } = target.cluster.connection;
  const outcome = block.refreshed.get(target.path);
  const refreshed = outcome?.view?.findings.filter(isWarning) ?? [];
  const again = block.appliesSavedPlan || block.plansAgain || block.planned.has(server + target.path);
  if (prior) block.refreshed.delete(target.path);
  if (!plan.replaces) block.planned.add(server + target.path);
  const notTaken = outcome?.notTaken ?? [];
  if (plan.settled) return { findings: [...refreshed, ...notTaken] };
  if (plan.replaces || !target.object.name || !namesAnObject(proposed)) return {};

  const intent = proposed.intent(target.shape, block, prior);
  const quotable = { object: target.object, exposure: manifestExposure(block), forms: [intent.declared] };
  // A definition that this run changes may come to allow what it refuses now.
  const judgeable = proposed.pending.length === 0 && !block.patience.isExpected(subjectOfKind(proposed.ref));
  if (!prior) {
    const second = continuesReplacement(request);
    const stands = (warning: { rule: string }) => isAboutAddresses(warning) || warning.rule === 'creates-first';
    if (second) block.report.retract(server, target.object, (warning) => !stands(warning));
    if (!block.foresight || !judgeable || (again && !second)) return {};
    const replaces = block.claims.isInState(target.object);
    if (replaces && (await block.surroundings.createsFirst(target.object)))
      return { notes: [createsFirst(target.object, server)] };
    const refusal = await (replaces ? foreseeReplacement : foreseeCreate)(target, intent);
    return { notes: refusal && [refusalNote(server, refusal, quotable)] };
  }

  const live = outcome?.stored ?? (again ? undefined : (await readBeforeWrite(target).catch(() => undefined))?.live);
  if (!live) return {};
  const rule =
    outcome || !block.clues.applying ? block.config.replace.find((each) => selects(each, target.object)) : undefined;
  const mayDryRun = judgeable && (block.foresight || rule !== undefined);
  const { warnings, refusal } = await foreseeUpdate(target, intent, {
    live,
    refreshed,
    mayDryRun,
    wanted: wantedBy(prior, intent, block),
  });
  const note = refusal && refusalNote(server, refusal, { ...quotable, forms: [intent.declared, live] });
  const last = outcome?.intent ?? (prior.manifest && prior.intent(target.shape, block, prior));
  if (note && rule && last && refusal.rule === 'immutable' && (await isDueToEdit(target, last, live, refusal.reply))) {
    const clash = (await block.surroundings.createsFirst(target.object)) ? [createsFirst(target.object, server)] : [];
    return { replace: true, notes: [replacedNote(note, target, rule), ...clash] };
  }
  // A value that is not known yet looks as if it had left the manifest.
  const pending = proposed.pending.map((path) => `${toPointer(path)}/`);
  const stillLeft = notTaken.filter(({ steps = [] }) => !isNewlyDeclared(intent, steps));
  const findings = [...warnings, ...stillLeft].filter(
    ({ path }) => !pending.some((each) => `${toPointer(path)}/`.startsWith(each)),
  );
  return { findings, notes: note && block.foresight ? [note] : [] };
}

const replacedNote = (refusal: Note, { object }: Target, { source, reason }: PathRule): Note => ({
  ...refusal,
  rule: 'replaced',
  warning: false,
  summary: printable(`${nameOf(object)} is replaced, as the rule at ${source} allows`),
  detail: refusal.detail.split('\n', 1).join(),
  replacedBy: source,
  ruleReason: reason,
});
