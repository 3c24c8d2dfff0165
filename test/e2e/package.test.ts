import { cpSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { quota } from '../support/manifests';
import { mustRun, ROOT, run } from '../support/process';
import { scratchFolder, test } from '../support/test';
import { cluster, workspace } from '../support/workspace';

/** The project's files as they are now, committed to a repository of their own. */
async function freshRepository() {
  const folder = scratchFolder();
  const files = await mustRun('git', ['ls-files', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  for (const file of files.trim().split('\n')) cpSync(join(ROOT, file), join(folder, file));
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'all']])
    await mustRun('git', [...identity, ...args], { cwd: folder });
  return folder;
}

async function assertInstalls(source: string) {
  const prefix = scratchFolder();
  await mustRun('npm', ['install', '--global', '--prefix', prefix, source], { cwd: prefix });
  const ws = await workspace();
  ws.declare({ team: quota() });
  await ws.expect(0, run(join(prefix, 'bin', 'tfk'), ['apply', '-auto-approve'], ws.options()));
  assert.is((await ws.get('resourcequota/team')).spec.hard['requests.memory'], '1536Mi');
}

test('the package applies manifests when it is installed from npm pack', async () => {
  const repository = await freshRepository();
  const printed = await mustRun('npm', ['pack', '--silent'], { cwd: repository });
  await assertInstalls(join(repository, printed.trim().split('\n').at(-1)!));
});

test('the package applies manifests when it is installed from a git URL', async () => {
  await assertInstalls(`git+file://${await freshRepository()}`);
});

test('the demo runs in a fresh clone', async () => {
  const env = { ...process.env, ...cluster.tools };
  const printed = await mustRun('npm', ['run', 'demo'], { cwd: await freshRepository(), env });
  assert.match(printed, /inconsistent result after apply[^]*Apply complete![^]*No changes[^]*3Gi/);
});
