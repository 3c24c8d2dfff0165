import { warning, type Diagnostic } from '../plugin/diagnostics';
import type { Exposure } from '../report/disclosure';
import type { Note } from '../report/note';
import type { Remarks, Subject, Words } from '../report/report';
import type { Needs } from './block';

/** Terraform has no milder word than "Warning", so a note says that it is one. */
const asWarning = (words: Words) => warning(`tfk: ${words.warning ? '' : 'note: '}${words.summary}`, words.detail);

/** The warnings among the remarks replace the subject's earlier warnings. With `later`, the end of the run tells those that still stand. */
export function tell({ report }: Needs<'report'>, subject: Subject, remarks: Remarks, later = false): Diagnostic[] {
  if (!later) return report.tell(subject, remarks).map(asWarning);
  report.hold(subject, remarks);
  return [];
}

export const tellNotes = ({ report, objects }: Needs<'report' | 'objects'>, notes: readonly Note[]): Diagnostic[] =>
  notes.flatMap((note) => report.note({ ...note, cluster: objects.server || undefined })).map(asWarning);

export const manifestExposure = ({ config }: Needs<'config'>): Exposure =>
  config.object === 'hidden' ? 'hidden' : 'clear';
export const typedExposure = ({ config }: Needs<'config'>): Exposure =>
  config.object === 'hidden' ? 'hidden' : 'typed';
