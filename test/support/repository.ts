import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { mustRun, ROOT } from './process';
import { scratchFolder } from './test';

/** The project's files as they are now, committed to a repository of their own. */
export async function freshRepository() {
  const folder = scratchFolder();
  const files = await mustRun('git', ['ls-files', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  for (const file of files.trim().split('\n')) cpSync(join(ROOT, file), join(folder, file));
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'all']])
    await mustRun('git', [...identity, ...args], { cwd: folder });
  return folder;
}
