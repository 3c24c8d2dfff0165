import { readdirSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { apiClient, pathOf } from '../support/api';
import { freePort } from '../support/control-plane';
import { deployment, forced, quota, secret, service, WIDGET } from '../support/manifests';
import { seeded } from '../support/random';
import { behindGateway } from '../support/servers';
import { PROXY, startProxy } from '../support/standalone';
import { longTest, test, until } from '../support/test';
import { workspace } from '../support/workspace';

const APPLY = ['apply', '-auto-approve'];
const PLAN = ['plan', '-detailed-exitcode'];
const memoryOf = ({ body }) => body.spec.hard['requests.memory'];
const applyQuota = (client, ns: string, name: string, memory?: string) =>
  client('PATCH', `${pathOf(quota(), ns, name)}?fieldManager=Terraform`, { ...quota(memory), metadata: { name } });

longTest('plain Terraform creates, updates and destroys through the proxy, across a crash', async () => {
  const ws = await workspace();
  const web = { name: 'web', port: 443 };
  const declare = (version: number, stringData: object, ports: object[]) =>
    ws.declare({
      team: forced(quota()),
      app: forced(secret({ stringData })),
      api: deployment({ container: { image: `api:${version}` }, pod: { hostNetwork: false } }),
      web: service({ type: 'NodePort', ports }),
    });
  let proxy = await startProxy(ws);
  assert.is(statSync(ws.path('proxied')).mode & 0o777, 0o600);
  declare(1, { password: 'pässword ✓', old: 'x' }, [web]);
  await ws.expect(0, proxy.plain(APPLY));
  assert.match(proxy.output.stdout, `export KUBE_CONFIG_PATH=${ws.path('proxied')}\n`);
  assert.match(proxy.output.stderr, /tfk: ResourceQuota \S+ \/spec\/hard\/\*: respelling/);
  assert.is(memoryOf(await proxy.asOther('GET', pathOf(quota(), ws.ns, 'team'))), '1536Mi');
  const { nodePort } = (await ws.get('service/web')).spec.ports[0];

  await proxy.stop('SIGKILL');
  proxy = await startProxy(ws);
  await ws.expect(0, proxy.plain(PLAN));

  declare(2, { password: 'second' }, [{ name: 'plain', port: 80 }, web]);
  await ws.expect(0, proxy.plain(['plan', '-out=saved']));
  await ws.kubectl('scale', 'deployment/api', '--replicas=5');
  await ws.expect(0, proxy.plain(['apply', 'saved']));
  const { ports } = (await ws.get('service/web')).spec;
  assert.equal(
    [ports[0].targetPort, ports[1].nodePort, (await ws.get('deployment/api')).spec.replicas],
    [80, nodePort, 5],
  );
  assert.equal((await ws.get('secret/app')).data, { password: btoa('second') });
  await ws.expect(0, proxy.plain(PLAN));

  await ws.patch('resourcequota/team', { spec: { hard: { 'requests.memory': '3Gi' } } });
  await ws.patch('secret/app', { data: { password: btoa('theirs') } });
  assert.match((await ws.expect(2, proxy.plain(PLAN))).text, '0 to add, 2 to change');
  await ws.expect(0, proxy.plain(APPLY));
  await ws.expect(0, proxy.plain(PLAN));
  await ws.expect(0, proxy.plain(['destroy', '-auto-approve']));
  assert.equal(readdirSync(ws.path('memory/intents')), []);
});

test('a stranger gets 401 but the health route, and TERM lets a request finish', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  const port = await freePort();
  const proxy = await startProxy(ws, '--json', '--port', String(port));
  assert.is(proxy.endpoint.url, `https://127.0.0.1:${port}`);
  assert.is((await apiClient(ws.access, { ...proxy.endpoint, token: 'wrong' })('GET', '/api/v1/secrets')).status, 401);
  assert.equal((await apiClient(ws.access, { ...proxy.endpoint, token: '' })('GET', '/healthz')).body, {
    status: 'ok',
  });

  gate.fault = async ({ line }) => {
    if (!line.startsWith('PATCH')) return;
    proxy.child.kill('SIGTERM');
    await until('the proxy to drain', () => proxy.output.stderr.includes('finishing'));
  };
  assert.is(memoryOf(await applyQuota(proxy.asProvider, ws.ns, 'team')), '1.5Gi');
  const { stderr } = await ws.expect(0, proxy.done);
  assert.equal(
    stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).rule),
    [undefined, undefined, 'quantity'],
  );
  assert.not.ok(ws.exists('proxied'));
});

test('an object that was deleted behind its back is forgotten', async () => {
  const ws = await workspace();
  const proxy = await startProxy(ws);
  const path = pathOf(quota(), ws.ns, 'team');
  await applyQuota(proxy.asProvider, ws.ns, 'team');
  await ws.kubectl('delete', 'resourcequota/team');
  await applyQuota(proxy.asOther, ws.ns, 'team');
  assert.is(memoryOf(await proxy.asProvider('GET', path)), '1536Mi');
  await ws.kubectl('delete', 'resourcequota/team');
  await proxy.asProvider('GET', path);
  assert.equal(readdirSync(ws.path('memory/intents')), []);
});

test('a damaged entry is skipped, and a folder that is in use or too new is refused', async () => {
  const ws = await workspace();
  let proxy = await startProxy(ws);
  const refused = async (...args: string[]) => (await ws.expect(1, ws.tfk([...PROXY, ...args]))).stderr;
  await applyQuota(proxy.asProvider, ws.ns, 'damaged');
  const [file] = readdirSync(ws.path('memory/intents'));
  await applyQuota(proxy.asProvider, ws.ns, 'whole');
  assert.match(await refused('--kubeconfig-out=second'), `another tfk proxy (process ${proxy.child.pid}) is using`);
  await proxy.stop('SIGTERM');

  ws.write(`memory/intents/${file}`, '{"version":1,"uid":');
  proxy = await startProxy(ws);
  const read = async (name: string) => memoryOf(await proxy.asProvider('GET', pathOf(quota(), ws.ns, name)));
  assert.equal([await read('damaged'), await read('whole')], ['1536Mi', '1.5Gi']);
  assert.match(proxy.output.stderr, `${file} is damaged`);
  await proxy.stop('SIGTERM');

  assert.match(await refused('--context=other'), 'no context "other"');
  assert.match(await refused('--kubeconfig-out', ws.write('own', 'precious')), 'tfk did not write it');
  assert.match(await refused('--kubeconfig-out', ws.access.kubeconfig), 'both read and written');
  ws.write('memory/format.json', { version: 2 });
  assert.match(await refused(), 'is from a newer tfk');
});

test('an object that the rewrite cannot handle is passed on unchanged, with a warning', async () => {
  const ws = await workspace();
  const widget = await ws.define('Widget', WIDGET);
  const proxy = await startProxy(ws);
  const config = JSON.parse(`${'['.repeat(3000)}${']'.repeat(3000)}`);
  const manifest = { ...widget, metadata: { name: 'deep' }, spec: { config: { config } } };
  assert.is(
    (await proxy.asProvider('PATCH', `${pathOf(widget, ws.ns, 'deep')}?fieldManager=Terraform`, manifest)).status,
    201,
  );
  assert.match(proxy.output.stderr, 'was passed on unchanged (it is nested too deeply)');
});

longTest('no acknowledged intent is lost when the proxy is killed at random', async () => {
  const ws = await workspace();
  const random = seeded(5);
  const acknowledged = new Map<string, string>();
  let serial = 0;
  for (let life = 0; life < 12; life++) {
    const proxy = await startProxy(ws);
    for (const [name, memory] of acknowledged)
      assert.is(memoryOf(await proxy.asProvider('GET', pathOf(quota(), ws.ns, name))), memory);
    assert.not.match(proxy.output.stderr, 'damaged');

    const [killAfter, delay] = [serial + 5 + random.below(20), random.below(10)];
    const stream = async (lane: number) => {
      for (;;) {
        const [name, memory] = [`quota-${lane}-${++serial % 7}`, `${serial}.5Gi`];
        if (serial === killAfter) void sleep(delay).then(() => proxy.child.kill('SIGKILL'));
        // Until it is acknowledged, a write may or may not have replaced the one before it.
        acknowledged.delete(name);
        const answer = await applyQuota(proxy.asProvider, ws.ns, name, memory).catch(() => undefined);
        if (!answer) return;
        if (answer.ok) acknowledged.set(name, memory);
      }
    };
    await Promise.all([0, 1, 2].map(stream));
    await proxy.done;
  }
  assert.ok(acknowledged.size > 10);
});
