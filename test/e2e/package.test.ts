import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { quota } from '../support/manifests';
import { mustRun, run } from '../support/process';
import { freshRepository } from '../support/repository';
import { longTest, onEach, scratchFolder, test } from '../support/test';
import { cluster, workspace } from '../support/workspace';

async function assertInstalls(source: string) {
  const prefix = scratchFolder();
  await mustRun('npm', ['install', '--global', '--prefix', prefix, source], { cwd: prefix });
  const ws = await workspace();
  ws.declare({ team: quota() });
  await ws.expect(0, run(join(prefix, 'bin', 'tfk'), ['apply', '-auto-approve'], ws.options()));
  assert.is((await ws.get('resourcequota/team')).spec.hard['requests.memory'], '1536Mi');
}

const SOURCES = {
  'a git URL': (repository: string) => `git+file://${repository}`,
  'npm pack': async (repository: string) => {
    const printed = await mustRun('npm', ['pack', '--silent'], { cwd: repository });
    return join(repository, printed.trim().split('\n').at(-1)!);
  },
};
for (const [name, sourceOf] of onEach(Object.entries(SOURCES)))
  test(`the package applies manifests when it is installed from ${name}`, async () =>
    assertInstalls(await sourceOf(await freshRepository())));

longTest('the demo runs in a fresh clone', async () => {
  const env = { ...process.env, ...cluster.tools };
  const printed = await mustRun('npm', ['run', 'demo'], { cwd: await freshRepository(), env });
  assert.match(
    printed,
    /CRD may not be installed[^]*inconsistent result after apply[^]*Apply complete! Resources: 4 added[^]*No changes[^]*3Gi[^]*1 changed[^]*No changes/,
  );
  assert.not.match(printed, 'the apply will fail');
});
