import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { declareReleases, revisionsOf, writeChart } from '../support/charts';
import { status } from '../support/faults';
import { configMap, thing, things, times, WIDGET } from '../support/manifests';
import { repository } from '../support/chart-repository';
import { behindGateway, isWrite } from '../support/servers';
import { longTest, onEach, test, until } from '../support/test';
import { OLDER_HELM, PROVIDERS } from '../support/tools';
import { workspace, type Workspace } from '../support/workspace';

const TEMPLATES = { settings: configMap({ version: '{{ .Chart.Version }}', mode: '{{ .Values.mode }}' }) };
const installed = async (ws: Workspace) => (await ws.get('configmap/settings')).data.version;

for (const helm of onEach([OLDER_HELM, PROVIDERS.helm.version])) {
  test(`a new token changes only the state, and a new value beside it upgrades, on provider ${helm}`, async () => {
    const ws = await workspace({ helm });
    const repo = await repository(ws, TEMPLATES);
    const declare = (token: string, mode = 'one') => {
      repo.password = token;
      const source = { chart: 'app', repository: repo.url, version: '1.0.0' };
      declareReleases(ws, {
        app: { ...source, repository_username: 'ci', repository_password: token, values: { mode } },
      });
    };
    repo.publish('1.0.0');
    declare('monday');
    await ws.apply();
    declare('tuesday');
    await ws.expect(0, ws.tfk(['--summary=summary.md', 'plan', '-out=saved']));
    assert.match(ws.read('summary.md'), /No object changes[^]*is not upgraded/);
    await ws.apply('saved');
    declare('wednesday');
    await ws.apply();
    await ws.settled();
    assert.equal(
      [await revisionsOf(ws, 'app'), ws.state.resources[0].instances[0].attributes.repository_password],
      [1, 'wednesday'],
    );

    declare('thursday', 'two');
    assert.not.match((await ws.apply()).text, 'is not upgraded');
    assert.is((await ws.get('configmap/settings')).data.mode, 'two');
  });

  longTest(`a new token brings a chart that was published anew, and no other, on provider ${helm}`, async () => {
    const ws = await workspace({ helm });
    const templates = { settings: configMap({ build: 'one {{ randAlpha 9 }}' }) };
    const repo = await repository(ws, templates);
    async function rotate(token: string) {
      const source = { chart: 'app', repository: repo.url, version: '1.0.0' };
      declareReleases(ws, { app: { ...source, repository_password: token } });
      await ws.pending('-out=saved');
      await ws.apply('saved');
      return [(await ws.get('configmap/settings')).data.build.slice(0, 3), await revisionsOf(ws, 'app')];
    }
    repo.publish('1.0.0');
    await rotate('monday');
    assert.equal(await rotate('tuesday'), ['one', 1]);
    templates.settings = configMap({ build: 'two {{ randAlpha 9 }}' });
    repo.publish('1.0.0');
    assert.equal(await rotate('wednesday'), ['two', 2]);
    assert.equal(await rotate('thursday'), ['two', 2]);
    writeChart(ws, `${repo.folder}/app/charts/part`, { part: configMap({ drawn: '{{ randAlpha 9 }}' }) });
    repo.publish('1.0.0');
    assert.equal(
      [await rotate('friday'), await rotate('saturday')].map(([, revisions]) => revisions),
      [3, 3],
    );
  });

  test(`a version holds from the plan to the apply, and is downloaded once, on provider ${helm}`, async () => {
    const ws = await workspace({ helm });
    const repo = await repository(ws, TEMPLATES);
    const declare = (more = {}) => declareReleases(ws, { app: { chart: 'app', repository: repo.url, ...more } });
    repo.publish('1.0.0');
    declare();
    await ws.pending('-out=saved');
    repo.publish('2.0.0');
    repo.publish('3.0.0');
    await ws.apply('saved');
    assert.is(await installed(ws), '1.0.0');

    ws.write('pin.tf.json', { resource: { terraform_data: { pin: { input: '2.0.0' } } } });
    declare({ version: '${terraform_data.pin.output}' });
    await ws.apply();
    assert.is(await installed(ws), '2.0.0');

    declare({ version: '3.0.0' });
    repo.log.length = 0;
    await ws.expect(0, ws.plain(['plan']));
    const ofPlain = repo.log.splice(0);
    await ws.expect(0, ws.tfk(['--summary=summary.md', 'plan']));
    assert.equal(repo.log, ofPlain);
    assert.match(ws.read('summary.md'), '`"2.0.0"` → `"3.0.0"`');
  });
}

longTest(
  'a new token finishes a rollback that no refresh has seen, and each release is rehearsed with its own chart',
  async () => {
    const ws = await workspace({ providers: ['helm'] });
    const repos = [
      await repository(ws, { a: configMap({ '{{ .Values.key }}': 'on' }) }),
      await repository(ws, { b: configMap() }),
    ];
    for (const repo of repos) repo.publish('1.0.0');
    const declare = (key: string, token: string) => {
      const [a, b] = repos.map(({ url }) => ({ chart: 'app', version: '1.0.0', repository: url }));
      declareReleases(ws, { a: { ...a, values: { key }, repository_password: token }, b });
    };
    declare('good', 'monday');
    await ws.expect(0, ws.tfk(['--summary=summary.md', '--strict', 'plan']));
    assert.match(ws.read('summary.md'), /\/a` by `helm_release.a`[^]*\/b` by `helm_release.b`/);
    await ws.apply('-parallelism=1');
    declare('no spaces', 'monday');
    await ws.failingApply('-parallelism=1');
    declare('good', 'tuesday');
    await ws.apply('-refresh=false', '-parallelism=1');
    await ws.settled('-parallelism=1');
  },
);

longTest('the move to provider 3 upgrades no release, unless a value changes with it', async () => {
  const ws = await workspace({ helm: OLDER_HELM });
  const declare = (mode: string) => {
    const set = ['zeta', 'alpha', 'mode', 'beta'].map((name) => ({ name, value: 'one' }));
    declareReleases(ws, { same: { set }, other: { set: [{ name: 'mode', value: mode }] } });
  };
  for (const name of ['same', 'other']) writeChart(ws, name, { [name]: configMap({ mode: '{{ .Values.mode }}' }) });
  declare('one');
  await ws.apply();
  ws.write('versions.tf.json', ws.read('versions.tf.json').replace(OLDER_HELM, PROVIDERS.helm.version));
  await ws.expect(0, ws.tfk(['init', '-upgrade']));
  declare('two');
  await ws.apply();
  assert.equal([await revisionsOf(ws, 'same'), await revisionsOf(ws, 'other')], [1, 2]);
  await ws.settled();
});

longTest(
  "a new token brings a subchart's edit and the code's values, which only plain Terraform has seen",
  async () => {
    const ws = await workspace({ providers: ['helm'] });
    const names = ['same', 'edited', 'overtaken'];
    const writePart = (name: string, build: string) =>
      writeChart(ws, `${name}/charts/part`, { [name]: configMap({ build, drawn: '{{ randAlpha 9 }}' }) });
    const declare = (token: string, mode = 'ours') => {
      const own = { repository_password: token, values: { mode: 'ours' } };
      declareReleases(ws, { same: own, edited: own, overtaken: { ...own, values: { mode } } });
    };
    const plainApply = (...args: string[]) => ws.expect(0, ws.plain(['apply', '-auto-approve', ...args]));
    for (const name of names) writeChart(ws, name, {});
    for (const name of names) writePart(name, 'one');
    declare('monday');
    await plainApply();
    ws.write('theirs.tfstate', ws.read('terraform.tfstate'));
    declare('monday', 'theirs');
    await plainApply('-state=theirs.tfstate');
    declare('monday');
    await plainApply('-refresh-only');

    writePart('edited', 'two');
    declare('tuesday');
    await ws.apply();
    assert.equal(await Promise.all(names.map((name) => revisionsOf(ws, name))), [1, 2, 3]);
    assert.is((await ws.get('configmap/edited')).data.build, 'two');
    await ws.settled();
  },
);

longTest(
  "a post-renderer gets the user's variables and runs for a new token, and an object that went with its CRD is missed",
  async () => {
    const ws = await workspace({ providers: ['helm'] });
    const group = `${ws.ns}.example.com`;
    writeChart(ws, 'app', { main: thing(group, {}), settings: configMap({ host: 'DOMAIN' }) });
    ws.write('app/crds/things.yaml', { ...things(group, WIDGET), metadata: { name: `things.${group}` } });
    ws.env.KUBE_DOMAIN = 'example.com';
    const postrender = { binary_path: 'sh', args: ['-c', 'sed s/DOMAIN/$KUBE_DOMAIN/'] };
    declareReleases(ws, { app: { postrender } });
    await ws.apply();
    assert.is((await ws.get('configmap/settings')).data.host, 'example.com');
    await ws.expect(0, ws.tfk(['--strict', 'plan']));
    ws.env.KUBE_DOMAIN = 'example.org';
    declareReleases(ws, { app: { postrender, repository_password: 'new' } });
    await ws.apply();
    assert.is((await ws.get('configmap/settings')).data.host, 'example.org');
    await ws.kubectl('delete', 'crd', `things.${group}`);
    assert.match((await ws.expect(1, ws.tfk(['--strict', 'plan']))).text, /main belongs to.*has been deleted.*its CRD/);
  },
);

longTest(
  'a dependency that was raised and not fetched is warned of, and an uninstall says what it waits for',
  async () => {
    const ws = await workspace({ providers: ['helm'] });
    const needs = (version: string) => writeChart(ws, 'app', {}, { dependencies: [{ name: 'part', version }] });
    writeChart(ws, 'app/charts/part', TEMPLATES);
    needs('~1.0');
    declareReleases(ws, { app: { wait: true, timeout: 6 } });
    await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']));
    needs('2.0.0');
    const { text } = await ws.expect(1, ws.tfk(['--strict', 'plan']));
    assert.match(text, 'part: 2.0.0 is asked for, and charts/ has 1.0.0');

    await ws.patch('configmap/settings', { metadata: { finalizers: ['example.com/backup'] } }, 'controller');
    assert.match((await ws.failingApply('-destroy')).text, /settings has not gone yet.*example.com\/backup/);
  },
);

test('an install that finds something by lookup, or an object in its way, is rehearsed with the truth', async () => {
  const ws = await workspace({ providers: ['helm'] });
  const found = '{{ required `it needs outside` (lookup `v1` `ConfigMap` .Release.Namespace `outside`).data.mode }}';
  await ws.kubectl('create', 'configmap', 'outside', '--from-literal=mode=on');
  writeChart(ws, 'app', { settings: configMap({ found }) });
  declareReleases(ws, { app: {} });
  await ws.expect(0, ws.tfk(['--fail-on=failure,unchecked', 'plan']));
  await ws.kubectl('create', 'configmap', 'settings');
  assert.match((await ws.expect(1, ws.tfk(['--fail-on=failure', 'plan']))).text, 'exists and cannot be imported');
});

longTest('a rehearsal writes nothing and ends with an interrupt, and a throttled list is dropped', async () => {
  const ws = await workspace({ providers: ['helm'] });
  const gate = await behindGateway(ws);
  writeChart(
    ws,
    'app',
    times(40, () => configMap({ mode: '{{ .Values.mode }}' })),
  );
  declareReleases(ws, { app: { values: { mode: 'one' } } });
  await ws.apply();
  const isList = (line: string) => line.includes('/configmaps?labelSelector');
  gate.fault = (exchange) => isList(exchange.line) && status(429, { 'retry-after': '60' })(exchange);
  gate.log.length = 0;
  await ws.settled();
  assert.is(gate.log.filter(isList).length, 1);

  declareReleases(ws, { app: { values: { mode: 'two' } } });
  const dryRuns = () => gate.log.filter((line) => line.includes('dryRun')).length;
  gate.fault = ({ line }) => line.includes('dryRun') && sleep(2000, false);
  const planning = ws.start(['plan']);
  await until('a dry run', dryRuns);
  planning.child.kill('SIGINT');
  await planning.done;
  assert.ok(dryRuns() <= 10, String(dryRuns()));
  gate.fault = () => false;
  await ws.pending();
  assert.equal(gate.log.filter(isWrite), []);
});
