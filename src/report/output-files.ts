import { accessSync, constants, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { TFK_VERSION } from '../config/version';
import { cannot } from '../errors';
import { asJson } from './describe';
import type { Results } from './report';
import { summaryOf } from './summary';

const VERSION = 1;

function asReport(results: Results): string {
  const lists = { findings: results.findings.map(asJson), notes: results.notes.map(asJson) };
  return `${JSON.stringify({ version: VERSION, tfkVersion: TFK_VERSION, ...results, ...lists }, null, 2)}\n`;
}

/** By their flags. The report's format is `schemas/report.schema.json`. */
const FORMATS = { report: asReport, summary: summaryOf };
type Flag = keyof typeof FORMATS;
export type OutputPaths = Readonly<Partial<Record<Flag, string>>>;

function eachOutput(paths: OutputPaths, action: (path: string, flag: Flag) => void): void {
  for (const flag of Object.keys(FORMATS) as Flag[]) {
    const path = paths[flag];
    try {
      if (path) action(path, flag);
    } catch (error) {
      throw cannot(`write the ${flag} ${path}`, error, `Choose another --${flag}.`);
    }
  }
}

/** Called before the run, so that a mistyped path costs no apply, and an earlier file never passes for this one. */
export function clearOutputs(paths: OutputPaths): void {
  eachOutput(paths, (path) => {
    accessSync(dirname(path), constants.W_OK);
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a file');
    rmSync(path, { force: true });
  });
}

export function writeOutputs(paths: OutputPaths, results: Results): void {
  eachOutput(paths, (path, flag) => writeFileAtomic.sync(path, FORMATS[flag](results)));
}
