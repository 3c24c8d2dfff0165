import { objectOfResource } from '../identity/resource';
import type { JsonObject } from '../json/value';
import { isNull, jsonIn } from '../plugin/cty';
import { error, type Diagnostic } from '../plugin/diagnostics';
import { responseOf, type Request } from '../plugin/protocol';
import type { WarningClass } from '../report/classes';
import { uncheckedNotes } from '../report/notes';
import { failing, type Remarks, type Subject } from '../report/report';
import type { Effect } from '../rewrite/write/effect';
import { writtenSince, type Newer } from '../rewrite/write/newer-edits';
import type { Handler, Needs } from './block';
import { reviewedIn } from './review/reviewed';
import { sourceOf, type Tells } from './warnings';

// A plan may be days old, and may have had unknown values. So a write is judged once more, just before it is made.

export type Gates = Tells & Needs<'command' | 'config' | 'interrupted' | 'noteEffects' | 'records' | 'surroundings'>;

/** What a write will do, or has done. */
export interface JudgedWrite {
  readonly remarks: readonly (Remarks & { readonly subject: Subject })[];
  /** Undefined if tfk knows no more than the resource's own action. */
  readonly effects?: readonly Effect[];
}

export const STOPPED = 'tfk: the gate has stopped this write';

export const hasGate = ({ config }: Needs<'config'>): boolean => (config.failOn ?? []).length > 0;

/** Without a gate, the apply of a saved plan still warns of each loss. */
const judgesWrites = (block: Needs<'command' | 'config'>): boolean => hasGate(block) || block.command.appliesSavedPlan;

export const newerIn = (live: JsonObject, { records, config }: Needs<'config' | 'records'>): Newer | undefined =>
  writtenSince(live, records.writers, config.people);

/** Tells the losses and what fails the gate, which no later call takes back. Returns the error that stops the write. */
export function tellWrite(
  { remarks, effects }: JudgedWrite,
  block: Gates,
  failOn = block.config.failOn ?? [],
): Diagnostic | undefined {
  const { accept } = block.config;
  block.noteEffects(effects);
  const assessed = remarks.flatMap((each) => block.report.assess(each.subject, each, sourceOf(block)));
  const told = assessed.filter(({ bare }) => bare.class && [...failOn, 'loss'].includes(bare.class));
  block.untold.push(...block.report.keep(told));

  const unchecked = (effects ?? []).map(({ object, unchecked: notChecked }) => ({
    ...remarks[0]?.subject,
    object,
    notChecked,
  }));
  const notes = remarks.flatMap((each) => each.notes ?? []);
  const ofEffects = failOn.includes('unchecked') ? uncheckedNotes(unchecked, notes, accept) : [];
  const reasons = [
    ...failing(
      told.map(({ bare }) => bare),
      failOn,
    ),
    ...ofEffects,
  ];
  if (reasons.length === 0) return undefined;
  const codes = [...new Set(reasons.map(({ code }) => code))].join(', ');
  const causes = ofEffects.map(({ summary }) => `${summary}. `).join('');
  return error(
    STOPPED,
    `It fails the gate on ${failOn.join(', ')}, for: ${codes}. ${causes}This resource and its state stay as they are. Remove the cause or accept the warning, and plan again.`,
  );
}

/** Around an apply. Terraform keeps the prior state of a resource whose apply gives only an error. */
export function gated<Context extends Gates>(
  judge: (request: Request<'apply'>, block: Context) => Promise<JudgedWrite | undefined>,
): Handler<'apply', Context> {
  return async (request, forward, block) => {
    const stop =
      (await beforeFailingCreate(request, block)) ?? (await stopOf(request, () => judge(request, block), block));
    return stop ? responseOf('apply', { diagnostics: [stop] }) : forward(request);
  };
}

/** The delete of a replacement comes before any call about its create, so the saved plan's own verdict counts. */
async function beforeFailingCreate(
  { typeName, prior, planned }: Request<'apply'>,
  block: Gates,
): Promise<Diagnostic | undefined> {
  const deleted =
    block.config.failOn?.includes('failure') && isNull(planned) && objectOfResource(typeName, jsonIn(prior));
  const replacements = deleted ? await block.surroundings.replacementsOf(deleted) : [];
  if (!replacements.some((each) => reviewedIn(each.type, each).fails)) return undefined;
  return error(
    STOPPED,
    'The plan has foreseen that its replacement will fail, so the old object stays. Remove the cause or accept that warning, and plan again.',
  );
}

/** To stop the second half of a replacement would leave nothing. Only a saved plan tells a create from that. */
async function classesThatStop(
  { typeName, prior, planned }: Request<'apply'>,
  block: Gates,
): Promise<readonly WarningClass[]> {
  const { failOn = [] } = block.config;
  const created = isNull(prior) ? objectOfResource(typeName, jsonIn(planned)) : undefined;
  return !created || (await block.surroundings.isOnlyCreated(created))
    ? failOn
    : failOn.filter((each) => each === 'loss');
}

/** A gate that cannot judge stays shut. */
export async function stopOf(
  request: Request<'apply'>,
  judge: () => Promise<JudgedWrite | undefined>,
  block: Gates,
): Promise<Diagnostic | undefined> {
  try {
    const judged = judgesWrites(block) ? await judge() : undefined;
    const stop = judged && tellWrite(judged, block, await classesThatStop(request, block));
    // An interrupt ends a rehearsal, which has then proven nothing.
    const isCutShort = block.interrupted.aborted && hasGate(block) && !isNull(request.prior);
    return (
      stop ??
      (isCutShort ? error(STOPPED, 'The run was interrupted before it was judged. Plan and apply again.') : undefined)
    );
  } catch (cause) {
    const why = `It could not be judged (${(cause as Error).name} inside tfk). Apply again, or lift the gate with --fail-on none.`;
    return hasGate(block) && !isNull(request.prior) ? error(STOPPED, why) : undefined;
  }
}
