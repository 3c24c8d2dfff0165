import { appendFileSync } from 'node:fs';
import type { Config } from '../config/config';
import { codeOf } from '../errors';
import { nameOf, warningText, withCluster, type Entry } from './describe';
import { section } from './markdown';
import type { Note } from './note';
import { failing, warningsIn, type Results } from './report';
import { say } from './say';
import { printable } from './safe-text';
import { itemFor, summaryOf } from './summary';

/** GitHub drops a summary of over 1 MiB, and shows ten annotations of a kind for a step. */
const LARGEST_PART = 200_000;
const MOST_ANNOTATIONS = 10;

const asData = (text: string) => text.replace(/[%\r\n]/g, encodeURIComponent);

/** The summary for a comment, and then what tfk has hidden. */
function stepSummary(results: Results): string {
  const hidden = results.findings.filter(({ category }) => category === 'addition' || category === 'ignored');
  const more = section(
    'Hidden from the plan',
    hidden.map((each) => itemFor(each, results.clusters)),
    LARGEST_PART,
  );
  return [summaryOf(results, LARGEST_PART).trimEnd(), ...more].join('\n\n');
}

function annotation(each: Entry | Note, level: 'warning' | 'error', { clusters }: Results): string {
  const { summary, detail } = 'summary' in each ? each : warningText(each);
  const title = asData(printable([`tfk`, each.class, each.object && nameOf(each.object)].filter(Boolean).join(': ')));
  return `::${level} title=${title.replace(/[:,]/g, encodeURIComponent)}::${asData(`${withCluster(summary, each, clusters)}\n${detail}`)}`;
}

export function tellGitHub(results: Results, { strict, failOn }: Pick<Config, 'strict' | 'failOn'>): void {
  const errors = failing([...results.notes, ...results.findings], failOn);
  const warnings = [...new Set([...errors, ...warningsIn(results)])].slice(0, MOST_ANNOTATIONS);
  // The runner reads commands from stderr too, and stdout is Terraform's.
  for (const each of warnings)
    console.error('%s', annotation(each, strict || errors.includes(each) ? 'error' : 'warning', results));
  const { GITHUB_STEP_SUMMARY: path } = process.env;
  try {
    if (path) appendFileSync(path, `\n${stepSummary(results)}\n`);
  } catch (error) {
    say(`cannot write the step summary ${path} (${codeOf(error)}).`);
  }
}
