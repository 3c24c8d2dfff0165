import * as assert from 'uvu/assert';
import { generateManifest } from '../support/generate';
import { configMap, forced, quota, times, WIDGET } from '../support/manifests';
import { descendants } from '../support/process';
import { seeded } from '../support/random';
import { behindGateway, isWrite } from '../support/servers';
import { longTest, onEach, test, until } from '../support/test';
import { usualKinds } from '../support/usual-kinds';
import { workspace } from '../support/workspace';

async function compare(version: string) {
  const ws = await workspace({ version });
  const gate = await behindGateway(ws);
  const writers = new Set();
  gate.fault = ({ line, request }) =>
    line.startsWith('PATCH') && !line.includes('dryRun') && !writers.add(request.headers['user-agent']?.slice(0, 9));
  const widget = await ws.define('Widget', WIDGET);
  // Left out: what the cluster numbers by itself, and what it never deletes.
  const generated = Object.values(
    times(process.env.ALL ? 20 : 0, (seed) => generateManifest(seeded(seed), widget)),
  ).filter(({ kind, metadata }) => kind !== 'Service' && !metadata?.finalizers);
  const resources = {
    team: quota(),
    ...Object.fromEntries(Object.entries(usualKinds(ws.ns)).filter((_, index) => process.env.ALL || index % 2 === 0)),
    ...times(generated.length, (index) => generated[index]),
  };
  const edited = (each: any) => {
    const { manifest = each, ...rest } = each.manifest ? each : {};
    const metadata = { ...manifest.metadata, labels: { ...manifest.metadata?.labels, edited: 'yes' } };
    return { ...rest, manifest: { ...manifest, metadata } };
  };
  const edits = Object.entries(resources).map(([name, each], index) => [name, index % 3 === 0 ? edited(each) : each]);
  const kinds = new Set(Object.values<any>(resources).map((each) => (each.manifest ?? each).kind));
  const inNamespace = [...kinds]
    .filter((kind) => !/^(Cluster|Custom|Validating)/.test(kind))
    .join()
    .replace('Widget', `widgets.${ws.ns}.example.com`);

  const history = async (flags: string[]) => {
    const tfk = (...args: string[]) => ws.expect(0, ws.tfk([...flags, ...args]));
    const seen: unknown[] = [];
    ws.declare(resources);
    await tfk('apply', '-auto-approve');
    seen.push(ws.state.resources);
    // Both histories must find the controller's annotation.
    await until('the revisions', async () =>
      (await ws.get('deployments')).items.every(({ metadata }) => metadata.annotations),
    );
    await ws.patch('resourcequota/team', { spec: { hard: { 'requests.memory': '3Gi' } } });
    // Each object then differs from its state, and has to be typed anew.
    await ws.kubectl('label', inNamespace, '--all', 'seen=yes', '--field-manager=controller');
    ws.declare({ ...Object.fromEntries(edits), team: forced(quota('2.5Gi')) });
    await tfk('plan', '-out=saved');
    const { resource_changes, resource_drift, prior_state } = JSON.parse((await tfk('show', '-json', 'saved')).stdout);
    seen.push(resource_changes, resource_drift, prior_state);
    await tfk('apply', 'saved');
    seen.push(ws.state.resources);
    await tfk('destroy', '-auto-approve');
    return seen;
  };
  const fast = await history([]);
  assert.equal([...writers], ['tfk', 'terraform']);
  writers.clear();
  assert.equal(await history(['--no-speedups']), fast);
  assert.equal([...writers], ['terraform']);
}

for (const version of onEach(['2.38.0', '3.1.0']))
  test(`plans and states are the same with and without the speed-ups, on provider ${version}`, () => compare(version));

test('tfk does not answer for speed on a version that it has not been compared with', async () => {
  const ws = await workspace({ version: '2.21.1' });
  const gate = await behindGateway(ws);
  const agents = new Set();
  gate.fault = ({ line, request }) => isWrite(line) && !agents.add(request.headers['user-agent']?.slice(0, 9));
  ws.declare({ team: quota() });
  await ws.apply();
  assert.equal([...agents], ['terraform']);
});

longTest(
  'a throttled provider gets more processes, which share discovery, and the requests in flight are bounded',
  async () => {
    const ws = await workspace();
    const gate = await behindGateway(ws);
    ws.declare(times(60, () => configMap()));
    await ws.apply();
    const { child, done } = ws.start(['destroy', '-auto-approve', '-refresh=false', '-parallelism=40']);
    const most = { processes: 0, sockets: 0 };
    gate.log.length = 0;
    gate.fault = () => {
      const providers = descendants(child.pid!).filter(({ command }) => command.includes('terraform-provider'));
      most.processes = Math.max(most.processes, providers.length);
      most.sockets = Math.max(most.sockets, gate.sockets.size);
    };
    await ws.expect(0, done);
    assert.ok(most.processes > 1 && most.processes <= 7 && most.sockets <= 16 + 40, JSON.stringify(most));
    assert.ok(
      gate.log.filter((line) => line.startsWith('GET /apis?')).length <= 2,
      'discovery is fetched once for each walk',
    );
    assert.is(gate.log.filter((line) => line.startsWith('DELETE')).length, 60);
  },
);
