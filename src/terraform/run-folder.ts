import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { cannot } from '../errors';

/** A socket's path may have 103 bytes, and a provider's lies 28 below this folder. */
const LONGEST_PARENT = 75;
const ROOM = 64 * 2 ** 10;

/** A folder that only this user can enter, for one run's sockets and files. */
export function makeRunFolder(): string {
  const chosen = resolve(tmpdir());
  const parent = process.platform !== 'win32' && Buffer.byteLength(chosen) > LONGEST_PARENT ? '/tmp' : chosen;
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(parent, 'tfk-'));
    // A full disk still makes folders. It would fail later, and be taken for a provider that does not start.
    writeFileSync(join(folder, 'room'), Buffer.alloc(ROOM));
    rmSync(join(folder, 'room'));
    return folder;
  } catch (error) {
    if (folder) rmSync(folder, { recursive: true, force: true });
    throw cannot(`write in the temporary folder ${parent}`, error, 'Make room, or set TMPDIR to a writable folder.');
  }
}
