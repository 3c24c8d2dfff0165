import { appendFileSync } from 'node:fs';
import { codeOf } from '../errors';
import { nameOf, warningText, type Entry } from './describe';
import { asTag, asText, listed } from './markdown';
import type { Note } from './note';
import { count, say, type Results } from './report';
import { printable } from './safe-text';

/** GitHub drops a summary of over 1 MiB, and shows ten annotations of a kind for a step. */
const LARGEST_TABLE = 200_000;
const MOST_ANNOTATIONS = 10;

const asData = (text: string) => text.replace(/[%\r\n]/g, encodeURIComponent);

export function stepSummary({ command, exitCode, findings: entries, notes }: Results): string {
  const warnings = entries.filter((entry) => entry.warning);
  const others = entries.filter((entry) => !entry.warning && entry.category !== 'respelling');
  const respellings = entries.length - warnings.length - others.length;
  let size = 0;
  const rows = [...warnings, ...others]
    .map((entry) => {
      const values = [entry.declared, entry.live].map(asTag);
      return `| ${[asTag(nameOf(entry.object)), asTag(entry.rulePath), entry.category, asText(entry.reason), ...values].join(' | ')} |`;
    })
    .filter((row) => (size += Buffer.byteLength(row)) <= LARGEST_TABLE);
  const omitted = warnings.length + others.length - rows.length;
  return [
    `### tfk ${command}`,
    `Exit code ${exitCode}. ${count(warnings.length, 'warning')}, ${count(respellings, 'respelling')}, ${count(others.length, 'other finding')}.`,
    rows.length > 0 &&
      ['| Object | Path | Finding | Reason | Declared | Live |', '| - | - | - | - | - | - |', ...rows].join('\n'),
    omitted > 0 && `${omitted} more are in the JSON report.`,
    ...listed({ Notes: notes }),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function annotation(each: Entry | Note, level: 'warning' | 'error'): string {
  const { summary, detail } = 'summary' in each ? each : warningText(each);
  const title = asData(printable(each.object ? `tfk: ${nameOf(each.object)}` : 'tfk'));
  return `::${level} title=${title.replace(/[:,]/g, encodeURIComponent)}::${asData(`${summary}\n${detail}`)}`;
}

export function tellGitHub(results: Results, strict: boolean): void {
  const warnings = [...results.notes, ...results.findings].filter(({ warning }) => warning).slice(0, MOST_ANNOTATIONS);
  // The runner reads commands from stderr too, and stdout is Terraform's.
  for (const each of warnings) console.error('%s', annotation(each, strict ? 'error' : 'warning'));
  const { GITHUB_STEP_SUMMARY: path } = process.env;
  try {
    if (path) appendFileSync(path, `\n${stepSummary(results)}\n`);
  } catch (error) {
    say(`cannot write the step summary ${path} (${codeOf(error)}).`);
  }
}
