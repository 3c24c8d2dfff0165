// The second plan, the marks in a state, and the order of Terraform's calls.
import * as assert from 'uvu/assert';
import { status } from '../support/faults';
import { configMap, deployment, struct, thing, things } from '../support/manifests';
import { behindGateway, isWrite, webhook } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { typedResources } from '../support/typed';
import { notesOf, workspace } from '../support/workspace';

const ENCRYPTED = `
  key_provider "pbkdf2" "key" { passphrase = "only the tests know this one" }
  method "aes_gcm" "gcm" { keys = key_provider.pbkdf2.key }
  plan { method = method.aes_gcm.gcm }`;

for (const program of onEach(['terraform', 'tofu'])) {
  test(`a typed resource's saved plan is applied as it was shown, whoever has written since (${program})`, async () => {
    const ws = await workspace({ program });
    if (program === 'tofu') ws.env.TF_ENCRYPTION = ENCRYPTED;
    await webhook(ws, ({ kind, metadata }) => kind === 'ConfigMap' && (metadata.labels = { team: 'core' }));
    const declare = (replicas: number, image: string, word: string) => {
      const api = deployment({ spec: { replicas }, container: { image } });
      const { resource } = typedResources(ws.ns, { edited: api, kept: api, idle: configMap({ word }) });
      const later = { terraform_data: { later: { input: `api:${replicas}` } } };
      ws.write('main.tf.json', { resource: { ...resource, ...later } });
    };
    ws.write('.tfk.yaml', { ignore: [{ typed: true, kind: 'Deployment', path: '/spec/replicas' }] });
    declare(0, 'api:0', 'a');
    await ws.apply();
    const scale = (name: string, replicas: number, manager: string) =>
      ws.patch(`deployment/${name}`, { spec: { replicas } }, manager);
    await scale('kept', 2, 'scaler');
    declare(1, '${terraform_data.later.output}', '${sensitive("a")}');
    await ws.pending('-out=saved');
    await scale('edited', 3, 'scaler');
    const warned = (await ws.apply('saved')).text.match(/\w+ \/spec\/replicas: this edit will not be written/g);
    assert.equal(warned?.map((text) => text.split(' ')[0]).toSorted(), ['edited', 'kept']);
    const live = await Promise.all(['edited', 'kept'].map((name) => ws.get(`deployment/${name}`)));
    assert.equal(
      live.map(({ spec }) => `${spec.replicas} ${spec.template.spec.containers[0].image}`),
      ['3 api:1', '2 api:1'],
    );
    await ws.settled();
  });
}

test('an empty typed plan takes a change of sensitivity, and an unknown cluster keeps an ignored field', async () => {
  const ws = await workspace();
  await webhook(ws, ({ metadata }) => metadata.name !== 'kept' && (metadata.labels = { team: 'core' }));
  ws.env.KUBE_CONFIG_PATH = '';
  const declare = (word: string, round: number, imports: object[] = []) => {
    const imported = word === 'a' ? {} : { imported: configMap({ word }) };
    const { resource } = typedResources(ws.ns, { idle: configMap({ word }), kept: configMap(), ...imported });
    const { host, ca, tokens } = ws.access;
    ws.write('main.tf.json', {
      provider: {
        kubernetes: {
          host: '${terraform_data.cluster.output.host}',
          cluster_ca_certificate: ca.cert,
          token: tokens.admin,
        },
      },
      resource: { ...resource, terraform_data: { cluster: { input: { host, round } } } },
      import: imports,
    });
  };
  ws.write('.tfk.yaml', { ignore: [{ typed: true, managers: ['injector'] }] });
  declare('a', 1);
  await ws.apply();
  await ws.kubectl('create', 'configmap', 'imported', '--from-literal=word=a');
  await ws.patch('configmap/kept', { metadata: { labels: { by: 'injector' } } }, 'injector');
  declare('${sensitive("a")}', 1, [{ to: 'kubernetes_config_map_v1.imported', id: `${ws.ns}/imported` }]);
  await ws.apply();
  declare('${sensitive("a")}', 2);
  await ws.apply();
  assert.equal((await ws.get('configmap/kept')).metadata.labels, { by: 'injector' });
  await ws.patch('configmap/idle', { data: { word: 'b' } });
  assert.equal(await ws.changes(), ['idle']);
});

test('no mark is taken for configuration, or left where plain Terraform fails on it', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  const ignoring = (more = {}) => ({
    manifest: configMap(),
    field_manager: { force_conflicts: true },
    lifecycle: { ignore_changes: ['manifest'] },
    ...more,
  });
  ws.declare({
    drifted: ignoring(),
    shared: ignoring(),
    marked: configMap(),
    unreached: ignoring({ depends_on: ['kubernetes_manifest.marked'] }),
  });
  ws.write('.tfk.yaml', { object: 'hidden', take: [{ managers: ['kubectl*'] }] });
  await ws.apply();
  await ws.patch('configmap/drifted', { data: { mode: 'off' } }, 'operator');
  await ws.kubectlWith(configMap(undefined, { name: 'shared' }), 'apply', '--server-side', '-f', '-');
  for (const name of ['marked', 'unreached']) await ws.patch(`configmap/${name}`, { data: { stray: '1' } });
  const assertUnmarked = () => assert.not.match(ws.read('terraform.tfstate'), /taken over|changed outside/);

  await ws.apply('-refresh-only');
  assertUnmarked();
  gate.fault = (exchange) => isWrite(exchange.line) && status(500)(exchange);
  await ws.failingApply();
  assertUnmarked();
  await ws.expect(0, ws.plain(['plan']));
  gate.fault = () => false;
  assert.match((await ws.pending('-out=saved')).text, '4 to change');
  await ws.apply('saved');
  assertUnmarked();
  const { items } = await ws.get('configmaps');
  for (const { metadata, data } of items.filter((each) => each.data.mode))
    assert.equal(
      [data, metadata.managedFields.map(({ manager }) => manager)],
      [{ mode: 'on' }, ['Terraform']],
      metadata.name,
    );
  await ws.settled();
});

longTest('a warning is the same whichever resource Terraform plans first', async () => {
  const ws = await workspace();
  const group = `${ws.ns}.example.com`;
  const definition = (maximum: number) => ({
    manifest: things(group, struct({ spec: struct({ size: { type: 'integer', maximum } }) })),
    clusterWide: true,
  });
  const named = (name: string) => configMap(undefined, { name });
  ws.declare({
    definition: definition(1),
    main: thing(group, { size: 1 }),
    old: named('renamed'),
    gone: named('forgotten'),
    spoilt: configMap(),
  });
  await ws.apply();
  await ws.expect(0, ws.plain(['taint', 'kubernetes_manifest.spoilt']));
  ws.write('removed.tf.json', { removed: [{ from: 'kubernetes_manifest.gone', lifecycle: { destroy: false } }] });
  const declare = (maximum: number, depends_on: string[]) =>
    ws.declare({
      definition: { ...definition(maximum), depends_on },
      main: thing(group, { size: 2 }),
      fresh: named('renamed'),
      again: named('forgotten'),
      spoilt: configMap(),
    });
  for (const depends_on of [[], ['kubernetes_manifest.main']]) {
    declare(2, depends_on);
    const { text, rules } = await notesOf(ws, 'plan', '-parallelism=1');
    assert.equal(rules, { forgotten: 'exists', renamed: 'changes-addresses' });
    assert.not.match(text, /refuses|name=renamed/);
    assert.match(text, /Warning: tfk: ConfigMap \S+forgotten: the apply will fail/);
  }
  declare(1, ['kubernetes_manifest.main']);
  const { text, rules } = await notesOf(ws, 'plan');
  assert.equal([rules.main, /the server refuses/.test(text)], ['refused', true]);
});

test('an injected container stays, and lends nothing to one that is added behind it', async () => {
  const ws = await workspace();
  const declare = (...names: string[]) => {
    const containers = names.map((name) => ({ name, image: name }));
    ws.write(
      'main.tf.json',
      typedResources(ws.ns, { api: deployment({ spec: { replicas: 0 }, pod: { containers } }) }),
    );
  };
  ws.write('.tfk.yaml', { ignore: [{ typed: true, managers: ['injector'] }] });
  declare('api');
  await ws.apply();
  const value = { name: 'proxy', image: 'proxy', resources: { limits: { memory: '32Mi' } } };
  await ws.patch('deployment/api', [{ op: 'add', path: '/spec/template/spec/containers/-', value }], 'injector');
  declare('api', 'worker');
  await ws.apply();
  const { containers } = (await ws.get('deployment/api')).spec.template.spec;
  assert.equal(
    containers.map(({ name, resources }) => `${name} ${resources.limits?.memory}`),
    ['api undefined', 'proxy 32Mi', 'worker undefined'],
  );
});

test("one provider block's plan is not repeated for another's resource, and an ignored object takes no mark", async () => {
  const ws = await workspace();
  await ws.kubectl('create', 'configmap', 'taken');
  ws.write('more.tf.json', {
    provider: { kubernetes: [{}, { alias: 'other' }] },
    resource: { terraform_data: { later: { input: 'a' } } },
  });
  const frozen = { manifest: configMap(), lifecycle: { ignore_changes: 'all' } };
  ws.declare({
    frozen,
    unnamed: configMap(undefined, { name: '${tostring(terraform_data.later.output)}' }),
    taken: { manifest: configMap(), provider: 'kubernetes.other', depends_on: ['kubernetes_manifest.unnamed'] },
  });
  assert.match(
    (await ws.failingApply()).text,
    /Warning: tfk: ConfigMap \S+taken: the apply will fail.*Plan: 4|Plan: 4.*Warning: tfk: ConfigMap \S+taken: the apply will fail/,
  );
  await ws.kubectlWith(configMap(undefined, { name: 'frozen' }), 'apply', '--server-side', '-f', '-');
  const { text } = await ws.expect(
    0,
    ws.tfk(['--take-from=kubectl', 'plan', '-detailed-exitcode', '-target=kubernetes_manifest.frozen']),
  );
  assert.match(text, 'ignore_changes covers its object');
});
