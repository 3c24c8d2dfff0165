import * as assert from 'uvu/assert';
import { generateManifest } from '../support/generate';
import { configMap, deployment, secret, service, times, WIDGET } from '../support/manifests';
import { seeded } from '../support/random';
import { behindGateway, isWrite, webhook } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const objectsOf = (ws: Workspace) => ws.state.resources.map(({ instances }) => instances[0].attributes.object);
const valuesOf = (ws: Workspace) => objectsOf(ws).map(({ value }) => value);
const pods = (...containers: object[]) => deployment({ pod: { containers } });

for (const program of onEach(['tofu', 'terraform'])) {
  longTest(
    `a lean state is under half the size with the same values, and switching changes nothing, under ${program}`,
    async () => {
      const ws = await workspace({ program });
      const widget = await ws.define('Widget', WIDGET);
      const generated = times(process.env.ALL ? 8 : 2, (seed) => generateManifest(seeded(seed), widget));
      ws.declare({
        ...generated,
        second: deployment(),
        third: deployment(),
        api: pods({ name: 'a', image: 'a', args: ['x'] }, { name: 'b', image: 'b' }),
      });
      await ws.apply();
      await ws.apply('-refresh-only');
      const [objects, size] = [objectsOf(ws), ws.read('terraform.tfstate').length];

      const stateIn = async (mode: string) => {
        await ws.apply();
        assert.equal(
          valuesOf(ws),
          objects.map(({ value }) => value),
        );
        return ws.read('terraform.tfstate').length / size < (mode === 'full' ? 1.01 : 0.5);
      };
      for (const mode of ['lean', 'full', 'hidden']) {
        ws.env.TFK_OBJECT = mode;
        if (mode !== 'hidden') await ws.settled('-refresh=false');
        await ws.settled();
        assert.ok(await stateIn(mode), mode);
      }
      // Terraform counts the loss of a sensitive mark as an update, for which it calls no provider.
      ws.env.TFK_OBJECT = 'full';
      const gate = await behindGateway(ws);
      assert.ok(await stateIn('full'));
      assert.equal(gate.log.filter(isWrite), []);
      assert.equal(objectsOf(ws), objects);
    },
  );
}

longTest('lean objects are created, updated, imported and destroyed, from saved plans too', async () => {
  const ws = await workspace();
  ws.write('../.tfk.yaml', 'object: full');
  ws.write('.tfk.yaml', 'object: lean');
  const id = `apiVersion=v1,kind=ConfigMap,namespace=${ws.ns},name=old`;
  await ws.kubectl('create', 'configmap', 'old', '--from-literal=mode=on');
  ws.write('import.tf.json', { import: [{ to: 'kubernetes_manifest.old', id }] });
  const rounds = [
    { api: pods({ name: 'a', image: 'a' }), web: service({ ports: [{ port: 80 }] }) },
    {
      api: pods({ name: 'b', image: 'b', ports: [{ containerPort: 80 }] }, { name: 'a', image: 'a' }),
      web: service({ type: 'NodePort', ports: [{ port: 81 }] }),
    },
    {
      api: { manifest: pods({ name: 'a', image: 'a:2' }), wait: { fields: { 'spec.replicas': '1' } } },
      web: service({ ports: [{ port: 81 }] }),
    },
  ];
  for (const [round, resources] of rounds.entries()) {
    ws.declare({ ...resources, old: configMap() });
    await ws.pending('-out=saved', `-refresh=${round !== 1}`);
    assert.not.match((await ws.apply('saved')).stderr, 'inside tfk');
    assert.not.match(ws.read('terraform.tfstate'), 'awsElasticBlockStore');
    await ws.settled();
  }
  await ws.expect(0, ws.plain(['plan', '-detailed-exitcode']));
  await ws.kubectl('set', 'image', 'deployment/api', 'a=a:9');
  assert.equal(await ws.changes(), ['api']);
  ws.declare({ ...rounds[2], old: configMap(), late: configMap() });
  await ws.expect(0, ws.tfk(['--object=full', '--take-from=kubectl-set', 'plan', '-out=saved']));
  await ws.apply('saved');
  await ws.apply('-destroy');
  assert.match((await ws.expect(1, ws.tfk(['--object=thin', 'plan']))).stderr, '--object must be full, lean or hidden');
});

test('with a hidden object no sensitive value is printed, and drift shows in the manifest', async () => {
  const ws = await workspace();
  await webhook(ws, ({ data }) => data?.login && (data.login = data.login.replace(/!?$/, '!')));
  ws.write('.tfk.yaml', 'object: hidden');
  ws.write('variables.tf.json', { variable: { word: { sensitive: true, default: 'MARK-1' } } });
  const force = { field_manager: { force_conflicts: true } };
  ws.declare({
    settings: { manifest: configMap({ login: '${var.word}', word: '${var.word}', mode: 'on', gone: 'x' }), ...force },
    login: { manifest: secret({ stringData: { user: '${var.word}' } }), ...force },
  });
  const quiet = async (running: ReturnType<Workspace['tfk']>) => {
    const { text } = await running;
    assert.not.match(text, /MARK|TUFSS/, text);
    return text;
  };
  await quiet(ws.apply());
  await quiet(ws.settled());
  await ws.patch('configmap/settings', { data: { mode: 'tampered', word: 'MARK-2', gone: null } });
  await ws.patch('secret/login', { stringData: { user: 'MARK-2' } });
  const text = await quiet(ws.pending('-out=saved'));
  for (const drift of [
    '"/data/mode" = "was changed,',
    '"/data/gone" = "was removed,',
    '"/stringData/user" = "was changed,',
  ])
    assert.match(text, drift);
  await quiet(ws.expect(0, ws.tfk(['show', 'saved'])));
  await quiet(ws.apply('saved'));
  assert.equal((await ws.get('configmap/settings')).data, { login: 'MARK-1!', word: 'MARK-1', mode: 'on', gone: 'x' });
  await quiet(ws.settled());
  await quiet(ws.apply('-var=word=MARK-3'));
  await quiet(ws.expect(0, ws.tfk(['show'])));
  await quiet(ws.apply('-destroy'));
});

longTest('the doctor suggests lean for a large state', async () => {
  const ws = await workspace();
  ws.declare(times(14, () => deployment({ spec: { replicas: 0 } })));
  await ws.apply();
  assert.match((await ws.tfk(['doctor'])).stdout, 'object: lean');
  assert.not.match((await ws.tfk(['--object=lean', 'doctor'])).stdout, 'object: lean');
});
