import type { Reply } from '../cluster/api';
import { isDueToOldObject, isVerdict, saysExists } from '../cluster/refusal';
import { objectIn } from '../reconcile/target';
import type { Note } from '../report/note';
import { serverWarns } from '../report/notes';
import { failureNote } from '../report/refusal';
import { UNCHECKED, whyNoResult } from '../report/unchecked';
import { Owners } from '../rewrite/ownership/owners';
import { FREE } from '../rewrite/schema/shape';
import { effectsOfUpdate, type Effect } from '../rewrite/write/effect';
import type { TriedWrite } from './tried-write';

export interface Judgement {
  /** Empty only for an update that is proven to change nothing. Each says what the server does, or why it has not said. */
  readonly effects: Effect[];
  /** The server's own warnings, and the failure. */
  readonly notes: Note[];
  readonly failure?: Note;
}

/** The only reader of a dry run's answer, for manifests, typed resources and releases alike. */
export function judge(tried: TriedWrite): Judgement {
  const { object, forms, live, reply, shape = FREE, owners = Owners.NOBODY } = tried;
  const effect: Effect = { object, action: live ? 'update' : 'create' };
  const notes = warningsIn(reply).map((message) => serverWarns({ message, object, forms }));
  const unchecked = (cause: string): Judgement => ({ effects: [{ ...effect, unchecked: cause }], notes });

  const result = tried.result ?? (reply && objectIn(reply));
  if (result) return { effects: live ? effectsOfUpdate(live, result, shape, owners) : [effect], notes };
  if (!reply) return unchecked(whyNoResult(reply));
  // The server checks the name last, so it has accepted all else. A quota may be too small without the old object too.
  if (tried.replaces && saysExists(reply)) return { effects: [effect], notes };
  if (tried.replaces && isDueToOldObject(reply)) return unchecked(UNCHECKED.inTheWay);
  if (!saysExists(reply) && !isVerdict(reply)) return unchecked(whyNoResult(reply));
  if (tried.doubt) return unchecked(tried.doubt);
  const failure = failureNote(reply, tried);
  return { ...unchecked(UNCHECKED.refused), notes: [...notes, failure], failure };
}

/** Each header is `299 - "text"`, and a gateway may join several with commas. */
function warningsIn(reply: Reply | undefined): string[] {
  const quoted = [reply?.headers.warning ?? []]
    .flat()
    .join()
    .matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...quoted].map(([, text = '']) => Buffer.from(text.replace(/\\(.)/g, '$1'), 'latin1').toString());
}
