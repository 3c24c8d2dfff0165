// What tfk cannot read or check, it says so.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { declareReleases, writeChart } from '../support/charts';
import { configMap, deployment, struct } from '../support/manifests';
import { gateway } from '../support/servers';
import { longTest, test } from '../support/test';
import { notesOf, workspace, type Workspace } from '../support/workspace';

async function changesIn(ws: Workspace, ...args: string[]) {
  await ws.tfk(['--report=report.json', '--summary=summary.md', ...args]);
  const { changes } = JSON.parse(ws.read('report.json'));
  return changes.map(({ action, object }) => `${action} ${object.name}`).toSorted();
}

test('a version that is not served and a record that is too large are foreseen failures', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  writeChart(ws, 'retired', { old: { apiVersion: 'networking.k8s.io/v1beta1', kind: 'Ingress' } });
  writeChart(ws, 'large', { settings: configMap() });
  writeFileSync(ws.path('large/diagram.png'), randomBytes(1_000_000));
  writeChart(ws, 'sound', { other: configMap() });
  declareReleases(ws, { retired: {}, large: {}, sound: {} });
  assert.equal((await notesOf(ws, 'plan')).rules, { retired: 'refused', 'sh.helm.release.v1.large.v1': 'refused' });
});

test('an uninstall lists exactly what Helm deletes', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  const policy = (text: string) => configMap({}, { annotations: { 'helm.sh/resource-policy': text } });
  writeChart(ws, 'app', { plain: configMap(), gone: configMap(), kept: policy('keep'), shouted: policy(' KEEP') });
  declareReleases(ws, { app: {} });
  await ws.apply();
  await ws.kubectl('delete', 'configmap', 'gone');
  assert.equal(await changesIn(ws, 'destroy', '-auto-approve'), ['delete app', 'delete plain']);
  assert.match(await ws.kubectl('get', 'configmap', 'kept', 'shouted', '-o', 'name'), /kept\s+configmap\/shouted/);
});

test("the server's warnings are notes, and an update of the state alone is no changed object", async () => {
  const ws = await workspace();
  await ws.kubectl('label', 'namespace', ws.ns, 'pod-security.kubernetes.io/warn=restricted');
  const declare = (wait_for_rollout: boolean) => {
    const labels = { app: 'typed' };
    const template = { metadata: { labels }, spec: { container: { name: 'api', image: 'api:1' } } };
    const spec = { replicas: 0, selector: { match_labels: labels }, template };
    const typed = { metadata: { name: 'typed', namespace: ws.ns }, spec, wait_for_rollout };
    ws.write('typed.tf.json', { resource: { kubernetes_deployment_v1: { typed } } });
  };
  declare(false);
  ws.declare({ api: deployment({ spec: { replicas: 0 } }) });
  const { text } = await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']));
  for (const name of ['api', 'typed']) assert.match(text, `/${name}: the server warns: would violate PodSecurity`);
  declare(true);
  assert.equal(await changesIn(ws, 'plan'), []);
});

longTest('one name in two groups, or in two clusters, is two objects', async () => {
  const ws = await workspace();
  const schema = struct({ spec: struct({ size: { type: 'integer' } }) });
  const groups = ['a', 'b'].map((name) => `${name}.${ws.ns}.example.com`);
  for (const group of groups) await ws.define('Thing', schema, group);
  const same = { metadata: { name: 'same', namespace: ws.ns } };
  const other = ws.write('other.json', (await gateway(ws.access)).kubeconfig());
  ws.write('main.tf.json', {
    provider: { kubernetes: [{}, { alias: 'other', config_path: other }] },
    resource: {
      kubernetes_config_map_v1: { here: same, there: { ...same, provider: 'kubernetes.other' } },
      kubernetes_manifest: Object.fromEntries(
        groups.map((group) => [group[0], { manifest: { apiVersion: `${group}/v1`, kind: 'Thing', ...same } }]),
      ),
    },
  });
  assert.equal(await changesIn(ws, 'plan'), Array(4).fill('create same'));
  assert.is(new Set(ws.read('summary.md').match(/ in `127\.0\.0\.1:\d+`/g)).size, 2);
});

longTest("an encrypted plan is read with the apply's variables, and without them nothing is written", async () => {
  const ws = await workspace({ program: 'tofu' });
  ws.write(
    'encryption.tf',
    `variable "key" {}
    terraform {
      encryption {
        key_provider "pbkdf2" "own" { passphrase = var.key }
        method "aes_gcm" "own" { keys = key_provider.pbkdf2.own }
        plan { method = method.aes_gcm.own }
      }
    }`,
  );
  const key = '-var=key=a-passphrase-of-some-length';
  ws.declare({ settings: configMap() });
  await ws.pending(key, '-out=saved');
  assert.match(
    (await ws.expect(1, ws.tfk(['apply', 'saved']))).text,
    /cannot read the saved plan.*Nothing was written/,
  );
  assert.equal(await changesIn(ws, 'apply', key, 'saved'), ['create settings']);
  assert.ok(await ws.get('configmap/settings'));
});

longTest(
  'a typed replacement that creates first is warned of, and an unknown namespace merges no objects',
  async () => {
    const ws = await workspace();
    const declare = (type: string, more = {}) => {
      const login = { metadata: { name: 'login', namespace: ws.ns }, type, lifecycle: { create_before_destroy: true } };
      ws.write('main.tf.json', { resource: { kubernetes_secret_v1: { login }, ...more } });
    };
    declare('Opaque');
    await ws.apply();
    declare('example.com/other');
    assert.equal((await notesOf(ws, 'plan')).rules, { login: 'creates-first' });
    const metadata = { name: 'same', namespace: '${terraform_data.team[count.index].id}' };
    declare('Opaque', {
      terraform_data: { team: { count: 2 } },
      kubernetes_config_map_v1: { same: { count: 2, metadata } },
    });
    assert.equal(await changesIn(ws, 'plan'), ['create same', 'create same']);
  },
);
