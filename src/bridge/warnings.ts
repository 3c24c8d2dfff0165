import type { ObjectRef } from '../identity/id';
import { warning, type Diagnostic } from '../plugin/diagnostics';
import { Disclosure, inLog } from '../report/disclosure';
import type { Note } from '../report/note';
import type { Remarks, Source, Subject } from '../report/report';
import type { Needs } from './block';

export type Tells = Needs<'report' | 'objects' | 'provenance' | 'untold'>;

export const sourceOf = ({ objects, provenance }: Needs<'objects' | 'provenance'>): Source => ({
  cluster: objects.server,
  provenance,
});

/** The warnings among the remarks replace the subject's earlier warnings. With `later`, the end of the run tells those that still stand. */
export function tell(block: Tells, subject: Subject, remarks: Remarks, later = false): void {
  block.untold.push(...block.report.tell(subject, remarks, sourceOf(block), later));
}

export function tellNotes(block: Tells, notes: readonly Note[]): void {
  block.untold.push(...notes.flatMap((note) => block.report.note(note, sourceOf(block))));
}

/** What may be printed in Terraform's log, about this call's resource. */
export async function disclosureOf(
  block: Needs<'config' | 'provenance' | 'surroundings'>,
  resource: ObjectRef | undefined,
): Promise<Disclosure> {
  return inLog(await block.surroundings.sensitivity(), block.config)(block.provenance, resource);
}

/** Terraform has no milder word than "Warning", so a note says that it is one. */
export async function warningsOf(
  block: Needs<'config' | 'provenance' | 'report' | 'surroundings' | 'untold'>,
): Promise<Diagnostic[]> {
  const { object, release } = block.untold.find(({ bare }) => bare.object)?.bare ?? {};
  const disclosure = object ? await disclosureOf(block, release ?? object) : Disclosure.NOTHING;
  const all = block.report.wordsOf(block.untold, () => disclosure);
  return all.map((words) => warning(`tfk: ${words.warning ? '' : 'note: '}${words.summary}`, words.detail));
}
