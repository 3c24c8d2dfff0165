import { accessSync, constants, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { codeOf } from '../errors';
import type { Report } from './report';

const VERSION = 1;

const unwritable = (path: string, cause: string) =>
  new Error(`cannot write the report ${path} (${cause}). Choose another --report.`);

/** Called before the run, so that a mistyped path costs no apply, and an earlier report never passes for this one. */
export function clearReport(path: string): void {
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch (error) {
    throw unwritable(path, codeOf(error));
  }
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw unwritable(path, 'it is not a file');
  rmSync(path, { force: true });
}

/** The format is `schemas/report.schema.json`. */
export function writeReport(path: string, command: string, exitCode: number, { entries, notes }: Report): void {
  try {
    writeFileAtomic.sync(
      path,
      `${JSON.stringify({ version: VERSION, command, exitCode, findings: entries, notes }, null, 2)}\n`,
    );
  } catch (error) {
    throw unwritable(path, codeOf(error));
  }
}
