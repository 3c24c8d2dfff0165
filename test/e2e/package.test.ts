import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { quota } from '../support/manifests';
import { mustRun, run } from '../support/process';
import { freshRepository } from '../support/repository';
import { scratchFolder, test } from '../support/test';
import { cluster, workspace } from '../support/workspace';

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
  assert.match(
    printed,
    /CRD may not be installed[^]*inconsistent result after apply[^]*Apply complete! Resources: 4 added[^]*No changes[^]*3Gi/,
  );
});
