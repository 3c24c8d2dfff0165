import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { codeOf } from '../errors';

/** A socket's path may have 103 bytes, and a provider's lies 28 below this folder. */
const LONGEST_PARENT = 75;

/** A folder that only this user can enter, for one run's sockets and files. */
export function makeRunFolder(): string {
  const chosen = resolve(tmpdir());
  const parent = process.platform !== 'win32' && Buffer.byteLength(chosen) > LONGEST_PARENT ? '/tmp' : chosen;
  try {
    return mkdtempSync(join(parent, 'tfk-'));
  } catch (error) {
    throw new Error(`cannot make a folder in ${parent} (${codeOf(error)}). Set TMPDIR to a writable folder.`, {
      cause: error,
    });
  }
}
