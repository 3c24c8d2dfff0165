import { refOf } from '../identity/id';
import { valueAt } from '../json/path';
import { itemsOf, type JsonObject } from '../json/value';
import { isError } from '../plugin/diagnostics';
import type { Response } from '../plugin/protocol';
import { objectIn, type Address } from '../reconcile/target';
import { nameOf } from '../report/describe';
import { holdups } from '../report/holdups';
import { disclosedNote, quoting, type Note } from '../report/note';
import { rolloutIsStuck } from '../report/notes';
import { printable } from '../report/safe-text';
import { hasStalled } from '../rewrite/view/progress';
import type { Needs } from './block';
import { disclosureOf, sourceOf, type Tells } from './warnings';

const LONG = 15_000;
const LONGEST_LOOK = 5000;
const WARNINGS = 'events?fieldSelector=type%3DWarning&limit=500';

type Located = Address | undefined;

/** Says what holds an apply up: once it has lasted long, and again if it fails. */
export async function explainingWait(
  applying: Promise<Response<'apply'>>,
  block: Tells & Needs<'config' | 'surroundings'>,
  look: () => Promise<Note | undefined>,
  after = LONG,
): Promise<Response<'apply'>> {
  let over = false;
  let earlier: Note | undefined;
  async function announce(): Promise<void> {
    earlier = await look().catch(() => undefined);
    const disclosure = earlier && (await disclosureOf(block, earlier.object));
    if (earlier && !over) block.report.announce(earlier, sourceOf(block), disclosure);
  }
  const timer = setTimeout(() => void announce(), Math.min(after, LONG));
  const response = await applying.finally(() => {
    over = true;
    clearTimeout(timer);
  });
  const failure = response.diagnostics.find(isError);
  // An atomic release has been rolled back by now.
  const note = failure && ((await look().catch(() => undefined)) ?? earlier);
  if (!note) return response;
  block.report.note(note, sourceOf(block));
  const { summary, detail } = disclosedNote(note, await disclosureOf(block, note.object));
  const explained = { ...failure, detail: `${failure.detail}\n\ntfk: ${summary}. ${detail}`.trim() };
  return { ...response, diagnostics: response.diagnostics.map((each) => (each === failure ? explained : each)) };
}

export async function whyWaiting(target: Located, awaited: readonly string[] = []): Promise<Note | undefined> {
  const get = (path: string) =>
    target?.cluster
      .ask({ method: 'GET', path, isOptional: true, signal: AbortSignal.timeout(LONGEST_LOOK) })
      .then(objectIn);
  const live = target && (await get(target.path));
  if (!live) return undefined;
  const object = refOf(live);
  const events = await get(`/api/v1/namespaces/${encodeURIComponent(object.namespace || 'default')}/${WARNINGS}`);
  const goal = awaited.length > 0 ? printable(`Terraform waits for ${awaited.join(' and ')}. `) : '';
  const summary = printable(
    `${nameOf(object)} ${valueAt(live, ['metadata', 'deletionTimestamp']) ? 'has not gone yet' : 'is not ready'}`,
  );
  const note = quoting((disclosure) => {
    const detail = (goal + holdups(live, itemsOf(events?.items), disclosure)).trim();
    return { code: 'waiting', warning: false, object, summary, detail };
  });
  return note.detail ? note : undefined;
}

/** The provider's own, for a rollout. */
const USUAL_TIMEOUT = 600_000;

/** For a workload that Terraform waits for. After a wait has failed, the state has the new template, and the plan is empty. */
export function ofStalledRollout(live: JsonObject, timeout = USUAL_TIMEOUT): Note[] {
  return hasStalled(live, timeout, Date.now()) ? [rolloutIsStuck(live)] : [];
}

/** Those who wait for this, such as `the namespace shop`, need give way no longer, and get their whole time anew. */
export function beginWriting(awaited: string, { objects, patience }: Needs<'objects' | 'patience'>): void {
  objects.stopExpecting(awaited);
  patience.restart(objects, awaited);
}
