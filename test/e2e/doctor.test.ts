import { rmSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { quota } from '../support/manifests';
import { behindGateway, isWrite } from '../support/servers';
import { longTest, test } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

async function problems(ws: Workspace, code: number, env = {}) {
  const { ok, checks } = JSON.parse((await ws.expect(code, ws.tfk(['doctor', '--json'], { env }))).stdout);
  assert.is(ok, code === 0);
  const found = checks.filter(({ status }) => status !== 'ok');
  for (const { fix } of found) assert.match(fix, /^[A-Z].*\.$/);
  return found.map(({ status, name }) => `${status} ${name}`);
}

test('in a healthy folder every check passes, and nothing is changed', async () => {
  const ws = await workspace();
  ws.declare({ team: quota() });
  await ws.apply();
  const [gate, state] = [await behindGateway(ws), ws.read('terraform.tfstate')];
  const { text } = await ws.expect(0, ws.tfk(['doctor']));
  assert.match(
    text,
    /ok program .* ok providers .* ok cluster \S+ .* as token-admin ok server .* ok schemas .* ok dry runs allowed for ResourceQuota in \S+ ok .tfk.yaml .* tfk will work here/,
  );
  assert.equal(
    gate.log.filter((line) => isWrite(line) && !line.endsWith('reviews')),
    [],
  );
  assert.is(ws.read('terraform.tfstate'), state);
});

longTest('each failed check has its fix', async () => {
  const ws = await workspace();
  const limited = { KUBE_CONFIG_PATH: '', KUBE_HOST: ws.access.host, KUBE_INSECURE: 'true' };
  const token =
    (await ws.kubectl('create', 'serviceaccount', 'planner'), await ws.kubectl('create', 'token', 'planner'));
  assert.equal(await problems(ws, 0, { ...limited, KUBE_TOKEN: token }), ['warn schemas']);
  ws.declare({ team: quota() });
  assert.equal(await problems(ws, 1, { ...limited, KUBE_TOKEN: token }), ['fail schemas']);
  await ws.kubectl('create', 'clusterrole', ws.ns, '--verb=list', '--resource=crd');
  await ws.kubectl(
    'create',
    'clusterrolebinding',
    ws.ns,
    `--clusterrole=${ws.ns}`,
    `--serviceaccount=${ws.ns}:planner`,
  );
  assert.equal(await problems(ws, 0, { ...limited, KUBE_TOKEN: token }), ['warn dry runs']);
  assert.equal(await problems(ws, 1, { ...limited, KUBE_TOKEN: 'wrong' }), ['fail cluster']);
  assert.equal(await problems(ws, 0, { KUBE_CONFIG_PATH: '', KUBECONFIG: '' }), ['warn cluster']);

  assert.equal(await problems(ws, 0, { KUBE_CONFIG_PATH: '' }), ['warn cluster']);
  assert.equal(await problems(ws, 0, { KUBECONFIG: '', TFK_DOCTOR_CONTEXT: 'test' }), []);
  assert.equal(await problems(ws, 1, { TFK_BINARY: 'tofu' }), ['fail providers']);
  assert.ok((await problems(ws, 1, { TMPDIR: ws.path('nowhere') })).includes('fail TMPDIR'));

  rmSync(ws.path('.terraform'), { recursive: true });
  ws.write('.tfk.yaml', 'ignore: 3');
  assert.equal(await problems(ws, 1, { TFK_BINARY: 'nothing', KUBE_CTX: 'other' }), [
    'fail program',
    'fail providers',
    'fail cluster',
    'fail .tfk.yaml',
  ]);
});
