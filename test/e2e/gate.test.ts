import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { declareReleases, revisionsOf, writeChart } from '../support/charts';
import { status } from '../support/faults';
import { configMap, deployment, forced, secret } from '../support/manifests';
import { run, TFK } from '../support/process';
import { behindGateway, isWrite, webhook } from '../support/servers';
import { longTest, onEach, test, until } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const BOTH = ['kubernetes', 'helm'] as ('kubernetes' | 'helm')[];
const gated = (ws: Workspace, classes: string, code: number, ...args: string[]) =>
  ws.expect(code, ws.tfk([`--fail-on=${classes}`, '--report=report.json', ...args]));
const reportOf = (ws: Workspace) => JSON.parse(ws.read('report.json'));

/** A ConfigMap of each kind of resource, and a resource of another provider. */
function declareAll(ws: Workspace, mode: string) {
  const data = { mode, fixed: 'declared' };
  ws.declare({ manifest: forced(configMap(data)) });
  ws.write('typed.tf.json', {
    resource: {
      kubernetes_config_map_v1: { typed: { metadata: { name: 'typed', namespace: ws.ns }, data } },
      terraform_data: { other: { triggers_replace: mode } },
    },
  });
  writeChart(ws, 'app', { member: configMap({ mode: '{{ .Values.mode }}', fixed: 'declared' }) });
  declareReleases(ws, { app: { values: { mode } } });
}

const NAMES = ['manifest', 'typed', 'member'];
const modesIn = (ws: Workspace) =>
  Promise.all(NAMES.map(async (name) => (await ws.get(`configmap/${name}`)).data.mode));
const editAll = (ws: Workspace, mode: string) =>
  Promise.all(NAMES.map((name) => ws.patch(`configmap/${name}`, { data: { mode } })));

for (const setup of onEach([{ program: 'tofu', helm: '2.17.0', version: '2.38.0' }, {}])) {
  test(`a hotfix that is newer than a saved plan is kept by a gate, and else warned of, on ${JSON.stringify(setup)}`, async () => {
    const ws = await workspace({ ...setup, providers: BOTH });
    declareAll(ws, 'one');
    await ws.apply();
    declareAll(ws, 'two');
    await ws.pending('-out=saved');
    await editAll(ws, 'hotfix');
    await gated(ws, 'loss', 1, 'apply', 'saved');
    assert.equal([await modesIn(ws), await revisionsOf(ws, 'app')], [['hotfix', 'hotfix', 'hotfix'], 1]);
    assert.equal(new Set(reportOf(ws).changes.map(({ outcome }) => outcome)), new Set(['not-applied']));

    // This plan shows the hotfix going, but for the release's.
    ws.write('.tfk.yaml', 'accept: [{ name: member, code: undone }]');
    await gated(ws, 'loss', 0, 'plan', '-out=saved');
    await gated(ws, 'loss', 0, 'apply', 'saved');
    assert.equal(await modesIn(ws), ['two', 'two', 'two']);

    ws.write('.tfk.yaml', '');
    declareAll(ws, 'three');
    await ws.pending('-out=saved');
    await editAll(ws, 'hotfix');
    const { text } = await ws.expect(1, ws.tfk(['--strict', 'apply', 'saved']));
    for (const name of NAMES) assert.match(text, `${ws.ns}/${name} /data/mode: was changed outside Terraform`);
    assert.equal(await modesIn(ws), ['three', 'three', 'three']);
    await ws.settled();
  });
}

test("a plan's summary and its apply's agree, and a refresh lists the drift", async () => {
  const ws = await workspace({ providers: BOTH });
  const summary = async (...args: string[]) => {
    await ws.expect(0, ws.tfk(['--summary=summary.md', ...args]));
    return ws.read('summary.md');
  };
  const listed = (text: string) => text.slice(text.indexOf('####')).replace(/will be (\w+):?/g, '$1');
  for (const mode of ['one', 'two']) {
    declareAll(ws, mode);
    const planned = await summary('plan', '-out=saved');
    assert.match(
      planned,
      mode === 'one' ? 'Other resources: 1 to create' : '**will be replaced:** `terraform_data.other`',
    );
    assert.equal(listed(await summary('apply', 'saved')), listed(planned));
  }
  declareAll(ws, 'three');
  assert.match(await summary('apply', '-auto-approve'), '**replaced** `terraform_data.other`');

  await editAll(ws, 'hotfix');
  const drift = await summary('plan', '-refresh-only');
  for (const name of NAMES) assert.match(drift, `${ws.ns}/${name}\` \`/data/mode\``);
  await ws.kubectl('delete', 'configmap/typed');
  assert.match(await summary('plan', '-refresh-only'), /typed has been deleted/);
});

test('a direct apply that fails the gate changes nothing, and a rule for that code lets it through', async () => {
  const ws = await workspace({ providers: BOTH });
  const gate = await behindGateway(ws);
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const wanted = (name: string, object: object) =>
    `{{ if .Values.keeps }}${JSON.stringify({ ...object, metadata: { name } })}{{ end }}`;
  writeChart(ws, 'app', { claim: wanted('claim', claim), key: wanted('key', secret({})), steady: configMap() });
  declareReleases(ws, { app: { values: { keeps: true } } });
  await gated(ws, 'failure,loss', 0, 'apply', '-auto-approve');

  declareReleases(ws, { app: { values: { keeps: false } } });
  ws.provision('touch ran');
  gate.log.length = 0;
  const env = {
    TFK_FAIL_ON: 'loss',
    TF_CLI_ARGS_apply: '-auto-approve -backup -',
    TF_CLI_ARGS_plan: '-target=terraform_data.script',
  };
  const { text } = await ws.expect(1, ws.tfk(['apply'], { env }));
  assert.equal([gate.log.filter(isWrite), ws.exists('ran')], [[], false]);
  const rules = text.match(/\{ kind: .*? \}/g) ?? [];
  assert.equal(rules.toSorted(), [
    `{ kind: PersistentVolumeClaim, namespace: ${ws.ns}, name: claim, code: deletes-data }`,
    `{ kind: Secret, namespace: ${ws.ns}, name: key, code: deletes-data }`,
  ]);

  ws.write('team.yaml', `accept: [${rules.join().replaceAll(' }', ', until: 2020-01-01 }')}]`);
  assert.match((await gated(ws, 'loss', 1, '--config=team.yaml', 'plan')).text, 'has ended on 2020-01-01');
  ws.write('team.yaml', `accept: [${rules.join()}]`);
  const passed = await gated(ws, 'loss', 0, '--config=team.yaml', 'apply', '-auto-approve');
  assert.equal([passed.text.match(/Plan: /g), ws.exists('ran')], [['Plan: '], true]);
  assert.match((await gated(ws, 'loss', 1, '--config=absent.yaml', 'plan')).text, 'cannot read absent.yaml');
});

longTest(
  "a gate keeps what has come into a namespace since the plan, and a value's loss that was unknown in it",
  async () => {
    const ws = await workspace({ providers: BOTH });
    const inner = `${ws.ns}-inner`;
    ws.write('typed.tf.json', { resource: { kubernetes_namespace_v1: { inner: { metadata: { name: inner } } } } });
    writeChart(ws, 'app', {
      key: `{{ if eq .Values.mode "keep" }}${JSON.stringify(secret({ metadata: { name: 'key' } }))}{{ end }}`,
    });
    const declare = (input: string) => {
      declareReleases(ws, { app: { set: [{ name: 'mode', value: '${terraform_data.late.output}' }] } });
      ws.write('late.tf.json', { resource: { terraform_data: { late: { input } } } });
    };
    declare('keep');
    await ws.apply();
    declare('drop');
    await gated(ws, 'loss', 1, 'apply', '-auto-approve');
    await ws.get('secret/key');

    await gated(ws, 'loss', 0, 'plan', '-destroy', '-out=saved');
    await ws.kubectl('create', 'secret', 'generic', 'theirs', '--namespace', inner);
    assert.match((await gated(ws, 'loss', 1, 'apply', 'saved')).text, /also deletes 1 object.*theirs/);
    ws.write('.tfk.yaml', 'accept: [{ kind: Secret, name: theirs, code: takes-along }]');
    await gated(ws, 'loss', 0, 'plan', '-destroy');
    await ws.kubectl('create', 'secret', 'generic', 'later', '--namespace', inner);
    const { text } = await gated(ws, 'loss', 1, 'destroy', '-auto-approve');
    assert.equal(text.match(/\{ kind: .*? \}/g), [
      `{ kind: Secret, namespace: ${inner}, name: later, code: takes-along }`,
    ]);
    assert.is((await ws.get(`namespace/${inner}`)).status.phase, 'Active');
    assert.equal(await ws.changes('-destroy'), ['inner']);
  },
);

test('each class fails only its own gate, and drift is a change under any', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  const api = deployment({ spec: { replicas: 0 } });
  ws.declare({ api, frozen: { ...configMap(), immutable: true } });
  await ws.apply();
  await ws.kubectl('set', 'env', 'deployment/api', 'DEBUG=1');
  await ws.settled();
  for (const classes of ['failure,loss,unchecked', 'none']) await gated(ws, classes, 2, 'plan', '-detailed-exitcode');
  await gated(ws, 'drift', 1, 'plan');
  assert.equal(
    reportOf(ws).findings.flatMap((each) => each.class ?? []),
    ['drift'],
  );

  ws.write('.tfk.yaml', 'fail_on: [failure, drift]\naccept: [{ kind: "*", code: hand-edit }]');
  await ws.settled();
  ws.declare({ api, frozen: { ...configMap({ mode: 'off' }), immutable: true } });
  assert.not.match((await ws.expect(1, ws.tfk(['plan']))).text, 'To accept');

  gate.fault = (exchange) =>
    exchange.line.includes('dryRun') && status(403, {}, 'a is forbidden: User "b" cannot patch resource "a"')(exchange);
  await gated(ws, 'failure', 0, 'plan');
  await gated(ws, 'unchecked', 1, 'plan');
  ws.write('.tfk.yaml', 'accept: [{ kind: ConfigMap, code: no-dry-run }]');
  await gated(ws, 'unchecked', 0, 'plan', '-target=kubernetes_manifest.frozen');
  assert.match((await ws.expect(1, ws.tfk(['plan', '-fail-on=loss']))).text, 'tfk --fail-on CLASSES plan');
});

longTest(
  'under hidden, an upgrade loses no mark, and one last apply leaves the release to plain Terraform',
  async () => {
    const ws = await workspace({ providers: BOTH });
    ws.write('.tfk.yaml', 'object: hidden\nhelm: hidden');
    declareAll(ws, 'one');
    await ws.apply();
    declareAll(ws, 'two');
    assert.not.match((await ws.pending('-out=saved')).text, 'no longer be marked');
    await ws.apply('saved');
    await ws.expect(0, ws.tfk(['--object=full', '--helm=checked', 'apply', '-auto-approve']));
    await ws.expect(0, ws.plain(['plan', '-detailed-exitcode', '-refresh=false']));
    await ws.expect(0, ws.plain(['plan', '-detailed-exitcode']));
    assert.is(await revisionsOf(ws, 'app'), 2);
  },
);

longTest(
  "a hotfix that an upgrade's values adopt is no repair, and a new plan marks the hand edit that it overwrites",
  async () => {
    const ws = await workspace({ providers: BOTH });
    declareAll(ws, 'one');
    await ws.apply();
    await editAll(ws, 'hotfix');
    declareReleases(ws, { app: { values: { mode: 'hotfix' } } });
    const { text } = await gated(ws, 'loss', 0, '--take-from=kubectl*', 'plan');
    assert.not.match(text, '(repaired)');
    assert.equal(
      reportOf(ws).changes.map(({ object, paths }) => `${object.name} ${paths[0].undoes}`),
      ['manifest kubectl-patch', 'typed kubectl-patch'],
    );
  },
);

longTest('a reviewed change passes the gate, and a second hotfix of what it repairs or takes does not', async () => {
  const ws = await workspace({ providers: BOTH });
  const role = (...resources: string[]) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'Role',
    rules: resources.map((each) => ({ apiGroups: [''], resources: [each], verbs: ['get'] })),
  });
  const declare = (...resources: string[]) => ws.declare({ role: role(...resources), manifest: configMap() });
  const take = async (hotfix: string | undefined, code: number) => {
    await gated(ws, 'loss', 0, '--take-from=kubectl*', 'plan', '-out=saved');
    // An entry's time has whole seconds.
    await sleep(1000);
    for (const name of hotfix ? ['manifest', 'member'] : [])
      await ws.patch(`configmap/${name}`, { data: { added: hotfix } });
    await gated(ws, 'loss', code, 'apply', 'saved');
    return Promise.all(['manifest', 'member'].map(async (name) => (await ws.get(`configmap/${name}`)).data.added));
  };
  writeChart(ws, 'app', { member: configMap() });
  declareReleases(ws, { app: {} });
  declare('pods');
  await ws.apply();
  declare('services', 'pods');
  for (const name of ['manifest', 'member']) await ws.patch(`configmap/${name}`, { data: { added: 'first' } });
  assert.equal(await take('second', 1), ['second', 'second']);
  assert.is((await ws.get('role/role')).rules.length, 2);
  assert.equal(await take(undefined, 0), [undefined, undefined]);
});

longTest('the gate never stops the second half of a replacement', async () => {
  const ws = await workspace();
  ws.declare({ settings: configMap() });
  await ws.apply();
  await gated(ws, 'drift', 0, 'plan', '-replace=kubernetes_manifest.settings', '-out=saved');
  await webhook(ws, ({ data }) => data?.mode && (data.mode = 'overridden'));
  await gated(ws, 'drift', 1, 'apply', 'saved');
  assert.is((await ws.get('configmap/settings')).data.mode, 'overridden');
});

longTest('a gate keeps the old object of a replacement that will fail, and an interrupt does not open it', async () => {
  const ws = await workspace({ providers: BOTH });
  const gate = await behindGateway(ws);
  declareAll(ws, 'one');
  await ws.apply();
  ws.declare({ manifest: configMap({ 'no spaces': 'x' }, { name: 'renamed' }) });
  await gated(ws, 'failure', 1, 'plan', '-out=saved');
  await gated(ws, 'failure', 1, 'apply', 'saved');
  await ws.get('configmap/manifest');

  declareAll(ws, 'two');
  await ws.pending('-target=helm_release.app', '-out=saved');
  await editAll(ws, 'hotfix');
  gate.log.length = 0;
  gate.fault = ({ line }) => line.includes('dryRun') && line.startsWith('POST') && sleep(3000, false);
  const applying = ws.start(['--fail-on=loss', 'apply', 'saved']);
  await until('the rehearsal', () => gate.log.some((line) => line.includes('secrets?dryRun')));
  applying.child.kill('SIGINT');
  await applying.done;
  assert.equal(gate.log.filter(isWrite), []);
});

test('a low descriptor reaches Terraform, and a file whose name ends in that of a pipe stays', async () => {
  const ws = await workspace();
  ws.write('main.tf', 'variable "a" {}\nvariable "b" {}\noutput "both" { value = "${var.a}${var.b}" }');
  ws.write('backend.tf', 'terraform {\n backend "local" {}\n}');
  ws.write('prod-keys', 'b = "2"');
  const lines = [
    `"$0" "$1" init -backend-config=/dev/fd/11 11< <(echo 'path = "chosen"')`,
    `mkfifo keys && (echo 'a = "0"' >keys &) && echo 'a = "1"' >file`,
    'TF_CLI_ARGS_apply=-var-file=prod-keys "$0" "$1" apply -auto-approve -var-file=keys -var-file=/dev/fd/3 3<file',
  ];
  await ws.expect(0, run('bash', ['-c', lines.join(' && '), process.execPath, TFK], ws.options()));
  assert.is(JSON.parse(ws.read('chosen')).outputs.both.value, '12');
});

test('variables from a pipe reach each start of Terraform', async () => {
  const ws = await workspace();
  ws.write('variables.tf', 'variable "mode" { default = "default" }');
  ws.declare({ settings: configMap({ mode: '${var.mode}' }) });
  const line = `"$0" "$1" --fail-on=loss --summary=summary.md apply -auto-approve -var-file=<(echo 'mode = "piped"')`;
  await ws.expect(0, run('bash', ['-c', line, process.execPath, TFK], ws.options()));
  assert.is((await ws.get('configmap/settings')).data.mode, 'piped');
  assert.equal(
    readdirSync(ws.env.TMPDIR!).filter((name) => name.startsWith('tfk')),
    [],
  );
});
