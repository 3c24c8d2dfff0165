import * as assert from 'uvu/assert';
import { configMap, deployment, forced, policy, secret } from '../support/manifests';
import { startProxy } from '../support/standalone';
import { longTest, test } from '../support/test';
import { workspace } from '../support/workspace';

const APPLY = ['apply', '-auto-approve'];
const WEB = { podSelector: { matchLabels: { app: 'web' } } };
const probed = (image: string, readinessProbe?: object) => deployment({ container: { image, readinessProbe } });

test('a value that is known only during the apply replaces the old one', async () => {
  const ws = await workspace();
  const password = '${terraform_data.password.output}';
  ws.declare({ app: secret({ stringData: { password } }), settings: configMap({ password, mode: 'on' }) });
  for (const input of ['first', 'second', 'third']) {
    const output = { stored: { value: '${kubernetes_manifest.app.object.data.password}' } };
    ws.write('more.tf.json', { resource: { terraform_data: { password: { input } } }, output });
    await ws.apply();
    assert.is((await ws.get('secret/app')).data.password, btoa(input));
    assert.is(ws.state.outputs.stored.value, btoa(input));
  }
  await ws.settled();
});

test("an edit between plan and apply does not become Terraform's own", async () => {
  const ws = await workspace();
  ws.declare({ web: policy(WEB, { labels: { v: '1' } }) });
  await ws.apply();
  ws.declare({ web: policy(WEB, { labels: { v: '2' } }) });
  await ws.pending('-out=saved');
  await ws.patch('networkpolicy/web', [{ op: 'add', path: '/spec/ingress/0/from/0/namespaceSelector', value: {} }]);
  assert.match((await ws.failingApply('saved')).text, 'field manager conflict');
  assert.match((await ws.pending()).text, '- "/spec/ingress/0/from/0/namespaceSelector" = "was added as {}');
});

test('an imported item is not merged into another one', async () => {
  const ws = await workspace();
  await ws.kubectlWith(policy({ namespaceSelector: {} }, { name: 'web' }), 'create', '-f', '-');
  ws.declare({ web: forced(policy(WEB)) });
  const id = `apiVersion=networking.k8s.io/v1,kind=NetworkPolicy,namespace=${ws.ns},name=web`;
  await ws.expect(0, ws.tfk(['import', 'kubernetes_manifest.web', id]));
  await ws.apply();
  assert.equal((await ws.get('networkpolicy/web')).spec.ingress, [{ from: [WEB] }]);
  await ws.settled();
});

longTest(
  'old defaults do not spoil an edited item or a removed block, even where plain Terraform came to own them',
  async () => {
    const ws = await workspace();
    const binding = (subject: object) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      subjects: [{ name: 'ada', ...subject }],
    });
    for (const image of ['api:1', 'api:2']) {
      ws.declare({ api: probed(image, { httpGet: { port: 80 } }), view: binding({ kind: 'User' }) });
      await ws.expect(0, ws.plain(APPLY));
    }
    ws.declare({ api: probed('api:2'), view: binding({ kind: 'ServiceAccount', namespace: ws.ns }) });
    await ws.apply();
    assert.is((await ws.get('deployment/api')).spec.template.spec.containers[0].readinessProbe, undefined);
    assert.equal((await ws.get('rolebinding/view')).subjects, [
      { kind: 'ServiceAccount', name: 'ada', namespace: ws.ns },
    ]);
    await ws.settled();
  },
);

test('what leaves the manifest and stays in the cluster is a warning', async () => {
  const ws = await workspace();
  const pod = { serviceAccountName: 'admin', restartPolicy: 'Always' };
  ws.declare({ settings: configMap({ mode: 'on', debug: 'on', old: 'on' }), api: deployment({ pod }) });
  await ws.apply();
  const shared = configMap({ debug: 'on' }, { name: 'settings' });
  await ws.kubectlWith(shared, 'apply', '--server-side', '--field-manager=other', '-f', '-');
  ws.declare({ settings: configMap(), api: deployment() });
  const { text } = await ws.expect(1, ws.tfk(['--strict', ...APPLY]));
  assert.match(text, /\/data\/debug: left the manifest, but the cluster keeps it.*?field manager: other/);
  assert.match(text, '/serviceAccountName: left the manifest');
  assert.match(text, 'because of 2 warnings');
});

longTest(
  "through the standalone proxy a block can be removed, and no stand-in for a Secret's value is copied",
  async () => {
    const ws = await workspace();
    const proxy = await startProxy(ws);
    const app = { manifest: secret({ data: { key: btoa('placeholder') } }), computed_fields: ['data'] };
    ws.write('outputs.tf', 'output "key" { value = kubernetes_manifest.app.object.data.key }');
    ws.declare({ app, api: probed('api:1', { httpGet: { port: 80 } }) });
    await ws.expect(0, proxy.plain(APPLY));
    await ws.patch('secret/app', { data: { key: btoa('rotated') } }, 'rotator');
    ws.declare({ app, api: probed('api:1') });
    await ws.expect(0, proxy.plain(APPLY));
    assert.is((await ws.get('deployment/api')).spec.template.spec.containers[0].readinessProbe, undefined);
    assert.is(ws.state.outputs.key.value, btoa('rotated'));
  },
);
