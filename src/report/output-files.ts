import { createHash } from 'node:crypto';
import { accessSync, constants, mkdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { cannot } from '../errors';
import type { Results, Run } from './report';
import { asReport, NOTHING_FOUND } from './report-file';
import { summaryOf } from './summary';

/** By their flags. */
const FORMATS = { report: { ending: 'json', text: asReport }, summary: { ending: 'md', text: summaryOf } };
type Flag = keyof typeof FORMATS;
export type OutputPaths = Readonly<Partial<Record<Flag, string>>>;

const LONGEST_NAME = 100;
const isFolder = (path: string) => path.endsWith('/') || path.endsWith(sep);

/** A path that ends in a slash is a folder, with one file for each root and workspace. */
export function fileFor(path: string, flag: Flag, { folder, workspace }: Omit<Run, 'command'>): string {
  if (!isFolder(path)) return path;
  const words = `${folder} ${workspace}`.match(/\w+/g) ?? [];
  // `a/b` and `a-b` have the same words.
  const digest = createHash('sha256')
    .update(JSON.stringify([folder, workspace]))
    .digest('hex')
    .slice(0, 8);
  return join(path, `${[...words, digest].join('-').slice(-LONGEST_NAME)}.${FORMATS[flag].ending}`);
}

function eachOutput(
  paths: OutputPaths,
  run: Run,
  action: (file: string, flag: Flag, isInFolder: boolean) => void,
): void {
  for (const flag of Object.keys(FORMATS) as Flag[]) {
    const path = paths[flag];
    try {
      if (path) action(fileFor(path, flag, run), flag, isFolder(path));
    } catch (error) {
      throw cannot(`write the ${flag} ${path}`, error, `Choose another --${flag}. A folder ends in a slash.`);
    }
  }
}

/** Called before the run, so that a mistyped path costs no apply, and an earlier file never passes for this one. */
export function beginOutputs(paths: OutputPaths, run: Run): void {
  eachOutput(paths, run, (file, flag, isInFolder) => {
    if (isInFolder) mkdirSync(dirname(file), { recursive: true });
    accessSync(dirname(file), constants.W_OK);
    if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a file');
    // Among many, nobody would miss the file of a run that never came to its end.
    if (isInFolder)
      writeFileAtomic.sync(file, FORMATS[flag].text({ ...run, ...NOTHING_FOUND, exitCode: 1, hasFailed: true }));
    else rmSync(file, { force: true });
  });
}

export function writeOutputs(paths: OutputPaths, results: Results): void {
  eachOutput(paths, results, (file, flag) => writeFileAtomic.sync(file, FORMATS[flag].text(results)));
}
