import { warning, type Diagnostic } from '../plugin/diagnostics';
import { warningText } from '../report/describe';
import type { Note } from '../report/note';
import type { Exposure } from '../report/disclosure';
import type { Finding } from '../rewrite/finding';
import type { PathRule } from '../rewrite/rules';
import type { Block, RoutedBlock } from './block';

const MOST_WARNINGS_FOR_AN_OBJECT = 10;

/** Records an object's findings, and gives the warnings among them that the user has not had yet. */
export function recordFindings(
  { report, clusters }: RoutedBlock,
  exposure: Exposure,
  findings: readonly Finding[],
  accepted: readonly PathRule[] = [],
): Diagnostic[] {
  const warnings = report.record(clusters.manifest.connection.server, findings, accepted, exposure);
  const shown = warnings.slice(0, MOST_WARNINGS_FOR_AN_OBJECT).map(warningText);
  const more = warnings.length - shown.length;
  return shown.map(({ summary, detail }, index) => {
    const rest = more > 0 && index === shown.length - 1 ? `tfk --explain lists ${more} more for this object.\n\n` : '';
    return warning(`tfk: ${summary}`, rest + detail);
  });
}

export function recordNote({ report }: Block, note: Note | undefined): Diagnostic[] {
  return report.note(note).map(({ summary, detail }) => warning(`tfk: ${summary}`, detail));
}

export const manifestExposure = ({ config }: Block): Exposure => (config.object === 'hidden' ? 'hidden' : 'clear');
export const typedExposure = ({ config }: Block): Exposure => (config.object === 'hidden' ? 'hidden' : 'typed');
