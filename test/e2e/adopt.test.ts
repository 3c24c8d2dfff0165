import * as assert from 'uvu/assert';
import { apiClient } from '../support/api';
import { deployment, FREE_FORM, service, struct, things } from '../support/manifests';
import { behindGateway, isWrite } from '../support/servers';
import { onEach, test, until } from '../support/test';
import { notesOf, workspace } from '../support/workspace';

for (const program of onEach(['tofu', 'terraform']))
  test(`generated code is what a person would have written, and plans as a pure import, on ${program}`, async () => {
    const ws = await workspace({ program });
    const gate = await behindGateway(ws);
    const pod = { serviceAccountName: 'robot', volumes: [{ name: 'scratch', emptyDir: {} }] };
    const written = {
      api: deployment({
        container: { imagePullPolicy: 'Always', ports: [{ containerPort: 80 }] },
        pod,
        spec: { replicas: 0 },
      }),
      front: service({ type: 'NodePort', ports: [{ port: 80, targetPort: 8080 }] }),
      headless: service({ clusterIP: 'None' }),
      login: { apiVersion: 'v1', kind: 'Secret' },
    };
    const expected = Object.entries(written).map(([name, each]) => ({ ...each, metadata: { name, namespace: ws.ns } }));
    for (const object of expected)
      await ws.kubectlWith(
        { ...object, ...(object.kind === 'Secret' && { stringData: { key: 'MARK' } }) },
        'create',
        '-f',
        '-',
      );
    await ws.patch(
      'deployment/api',
      { metadata: { annotations: { seen: 'yes' }, finalizers: ['example.com/a'] } },
      'operator',
    );
    await ws.patch('secret/login', { stringData: { rotated: 'MARK' } });
    const imports = expected.map(({ apiVersion, kind, metadata: { name } }) => ({
      to: `kubernetes_manifest.${name}`,
      id: `apiVersion=${apiVersion},kind=${kind},namespace=${ws.ns},name=${name}`,
    }));
    ws.write('imports.tf.json', { import: imports });

    const { text } = await ws.expect(0, ws.tfk(['--strict', 'plan', '-generate-config-out=generated.tf']));
    assert.match(text, /4 to import, 0 to add, 0 to change.*login: its values are left out/);
    assert.not.match(ws.read('generated.tf'), /object|MARK|TUFSSw/);
    assert.match((await ws.apply()).text, '4 imported, 0 added, 0 changed');
    assert.equal(
      ws.state.resources.map(({ instances }) => instances[0].attributes.manifest.value),
      JSON.parse(JSON.stringify(expected)),
    );
    assert.equal(gate.log.filter(isWrite), []);
    await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));

    await ws.expect(0, ws.tfk(['--take-from=kubectl*', 'apply', '-auto-approve']));
    assert.equal((await ws.get('secret/login')).data, { key: btoa('MARK'), rotated: btoa('MARK') });
    await ws.kubectl('set', 'image', 'deployment/api', 'api=api:9');
    assert.equal(await ws.changes(), ['api']);
  });

test("an edit drops the defaults that it makes invalid, and not a person's value", async () => {
  const ws = await workspace();
  const declare = (spec = {}) =>
    ws.declare(
      Object.fromEntries(['plain', 'tuned'].map((name) => [name, deployment({ spec: { replicas: 0, ...spec } })])),
    );
  declare();
  await ws.apply();
  await ws.patch('deployment/tuned', { spec: { strategy: { rollingUpdate: { maxSurge: 3 } } } });
  declare({ strategy: { type: 'Recreate' } });
  assert.equal(Object.keys((await notesOf(ws, 'plan')).rules), ['tuned']);
  await ws.failingApply();
  assert.equal((await ws.get('deployment/plain')).spec.strategy, { type: 'Recreate' });
  assert.is((await ws.get('deployment/tuned')).spec.strategy.rollingUpdate.maxSurge, 3);
  assert.equal(await ws.changes(), ['tuned']);
});

test('a wait ends with the latest generation, and says so if that never comes', async () => {
  const ws = await workspace();
  const group = `${ws.ns}.example.com`;
  const definition: any = things(group, struct({ spec: FREE_FORM, status: FREE_FORM }));
  definition.spec.versions[0].subresources = { status: {} };
  await ws.kubectlWith(definition, 'create', '-f', '-');
  const declare = (size: number, update: string) =>
    ws.declare({
      db: {
        manifest: { apiVersion: `${group}/v1`, kind: 'Thing', spec: { size } },
        wait: { condition: { type: 'Ready', status: 'True' } },
        timeouts: { update },
      },
    });
  const [api, path] = [apiClient(ws.access), `/apis/${group}/v1/namespaces/${ws.ns}/things/db`];
  const catchUp = (observedGeneration: number) =>
    until(`generation ${observedGeneration}`, async () => {
      const { body } = await api('GET', path);
      const status = { conditions: [{ type: 'Ready', status: 'True', observedGeneration }] };
      return (
        body.metadata?.generation === observedGeneration && (await api('PUT', `${path}/status`, { ...body, status })).ok
      );
    });
  declare(1, '1m');
  await Promise.all([ws.apply(), catchUp(1)]);
  declare(2, '2s');
  assert.match(
    (await ws.failingApply()).text,
    /waits for the condition Ready to be True.*of generation 1.*generation 2/,
  );
  declare(3, '1m');
  await Promise.all([ws.apply(), catchUp(3)]);
});

test('a stuck rollout, an absent object and a crash are each told in plain words', async () => {
  const ws = await workspace();
  const metadata = (name: string) => ({ name, namespace: ws.ns });
  const workload = (name: string, container: object, replicas: number, more = {}) => {
    const template = { metadata: { labels: { app: name } }, spec: { container: { name, ...container } } };
    const spec = { replicas, progress_deadline_seconds: 1, selector: { match_labels: { app: name } }, template };
    return { metadata: metadata(name), spec, timeouts: { update: '3s' }, ...more };
  };
  const declare = (image: string, replicas: number, more = {}) => {
    const all = {
      api: workload('api', { image }, replicas),
      hasty: workload('hasty', { image }, replicas, { wait_for_rollout: false }),
    };
    const data = { kubernetes_secret_v1: { db: { metadata: metadata('misspelt') } } };
    ws.write('main.tf.json', { resource: { kubernetes_deployment_v1: { ...all, ...more } }, data });
  };
  declare('api:1', 0);
  assert.match(
    (await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']))).text,
    /note: Secret \S+misspelt does not exist/,
  );
  declare('api:broken', 1, {
    odd: workload('odd', { image: 'a', env_from: [{}] }, 0, { depends_on: ['kubernetes_deployment_v1.hasty'] }),
  });
  await ws.failingApply('-target=kubernetes_deployment_v1.api');
  assert.match((await ws.failingApply()).text, /panic: interface conversion.* in kubernetes\.expand\w+ at \w+\.go:\d+/);

  declare('api:broken', 1);
  assert.equal((await notesOf(ws, '--strict', 'plan')).rules, { api: 'stuck' });
  declare('api:2', 1);
  assert.equal((await notesOf(ws, 'plan')).rules, {});
  ws.write('main.tf.json', {
    data: { kubernetes_resource: { a: { api_version: 'v1', kind: 'ConfigMap', metadata: metadata('a') } } },
  });
  assert.match((await ws.expect(1, ws.tfk(['plan']))).text, `ConfigMap ${ws.ns}/a was not found`);
});
