import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { codeOf } from '../src/errors';
import { fleetSummaryOf, type UnreadReport } from '../src/report/fleet';
import type { Results } from '../src/report/report';
import { resultsIn } from '../src/report/read-report';

function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' });
  return names.filter((name) => name.endsWith('.json')).map((name) => join(path, name));
}

function read(path: string): Results | UnreadReport {
  try {
    const results = resultsIn(new TextDecoder().decode(readFileSync(path)), path);
    return 'value' in results ? results.value : { path, cause: results.cause };
  } catch (error) {
    return { path, cause: `reading it gives ${codeOf(error)}` };
  }
}

/** `tfk summary PATH...`. It exits 0 if it has shown a report, whatever that says, so that the comment gets posted. */
export function summaryCommand(paths: readonly string[]): number {
  const files = new Map(paths.flatMap(filesAt).map((path) => [resolve(path), path]));
  if (files.size === 0)
    throw new Error(
      `there is no report${paths.length > 0 ? ` in ${paths.join(', ')}` : ''}. Run with --report DIR/, and then: tfk summary DIR`,
    );
  const all = [...files.values()].map(read);
  const results = all.filter((each) => 'folder' in each);
  process.stdout.write(
    fleetSummaryOf(
      results,
      all.filter((each): each is UnreadReport => !('folder' in each)),
    ),
  );
  return results.length > 0 ? 0 : 1;
}
