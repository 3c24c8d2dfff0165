import * as assert from 'uvu/assert';
import { secret } from '../support/manifests';
import { longTest, onEach, test, until } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const TOKEN = 'kubernetes.io/service-account-token';
const annotations = { 'kubernetes.io/service-account.name': 'builder' };
const BYTES = 'ov7B0zL/gMMo+IA=';

const typed = (ws: Workspace, name: string, fields: object, metadata = {}) => ({
  metadata: { name, namespace: ws.ns, ...metadata },
  ...fields,
});

for (const version of onEach(['2.21.1', '3.1.0'])) {
  longTest(`a token Secret waits for its account, from every kind of resource (${version})`, async () => {
    const ws = await workspace({ version, providers: ['kubernetes', 'kubectl'] });
    const body = (name: string) => secret({ type: TOKEN, metadata: { name, namespace: ws.ns, annotations } });
    const declare = (data: object) =>
      ws.write('main.tf.json', {
        resource: {
          kubernetes_manifest: { a: { manifest: body('a') } },
          kubectl_manifest: { b: { yaml_body: JSON.stringify(body('b')) } },
          kubernetes_secret: { c: typed(ws, 'c', { type: TOKEN }, { annotations }) },
          kubernetes_secret_v1: { d: typed(ws, 'd', { type: TOKEN, data }, { annotations }) },
        },
        output: { namespace: { value: '${kubernetes_secret.c.data["namespace"]}', sensitive: true } },
      });
    declare({ token: 'given', note: 'a' });
    const { output, done } = ws.start(['apply', '-auto-approve']);
    await until(
      'four waits',
      () => output.stderr.match(/waits up to 30 s for the ServiceAccount \S+\/builder/g)?.length === 4,
    );
    await ws.kubectl('create', 'serviceaccount', 'builder');
    await ws.expect(0, done);
    assert.is(ws.state.outputs.namespace.value, ws.ns);
    await ws.settled();
    await ws.patch('secret/d', { data: { token: btoa('changed') } });
    assert.equal(await ws.changes(), ['d']);
    assert.not.ok(ws.exists('../home/.kube'));

    await ws.apply();
    declare({ note: 'a' });
    await ws.apply();
    await until('a new token', async () => ![undefined, btoa('given')].includes((await ws.get('secret/d')).data.token));
    await ws.settled();
  });
}

test('a token Secret whose account never comes is refused, and passes without the right to look', async () => {
  const ws = await workspace();
  ws.write('main.tf.json', {
    resource: {
      kubernetes_secret_v1: {
        a: typed(ws, 'a', { type: TOKEN, wait_for_service_account_token: false }, { annotations }),
      },
    },
  });
  const { text } = await ws.expect(1, ws.tfk(['--token-wait=1', 'apply', '-auto-approve']));
  assert.match(text, /the ServiceAccount \S+\/builder does not exist.*depends_on/);

  await ws.kubectl('create', 'serviceaccount', 'builder');
  await ws.kubectl('create', 'role', 'secrets', '--verb=*', '--resource=secrets');
  await ws.kubectl('create', 'rolebinding', 'secrets', '--role=secrets', '--user=limited');
  const env = {
    KUBE_CONFIG_PATH: '',
    KUBE_HOST: ws.access.host,
    KUBE_TOKEN: ws.access.tokens.limited,
    KUBE_INSECURE: 'true',
  };
  assert.is((await ws.expect(0, ws.tfk(['apply', '-auto-approve'], { env }))).stderr, '');
});

test('an imported keystore survives a saved plan, and a change to it shows', async () => {
  const ws = await workspace();
  await ws.kubectlWith(secret({ metadata: { name: 'store' }, data: { jks: BYTES } }), 'create', '-f', '-');
  ws.write('main.tf.json', {
    resource: { kubernetes_secret_v1: { store: typed(ws, 'store', { binary_data: { jks: BYTES } }) } },
  });
  await ws.expect(0, ws.tfk(['import', 'kubernetes_secret_v1.store', `${ws.ns}/store`]));
  assert.match(
    (await ws.pending('-out=saved')).text,
    /Warning: tfk: Secret \S+ holds bytes that are not UTF-8 in "jks"/,
  );
  await ws.apply('saved');
  assert.is((await ws.get('secret/store')).data.jks, BYTES);
  await ws.settled();
  await ws.patch('secret/store', { data: { jks: '/w==' } });
  await ws.pending();
});

longTest("an application's bytes are never changed or copied wrongly", async () => {
  const ws = await workspace({ providers: ['kubernetes', 'local'] });
  const declare = (team: string, owner: string, more = {}) => {
    const app = typed(
      ws,
      'app',
      { data: { csrf: 'placeholder', owner }, lifecycle: { ignore_changes: ['data["csrf"]'] } },
      { labels: { team } },
    );
    ws.write('main.tf.json', { resource: { kubernetes_secret_v1: { app }, ...more } });
  };
  const refused = async (...args: string[]) => {
    assert.match((await ws.expect(1, ws.tfk(args))).text, /key "csrf" of Secret \S+\/app.*not UTF-8.*binary_data/);
    assert.is((await ws.get('secret/app')).data.csrf, BYTES);
  };
  declare('web', 'ada');
  await ws.apply();
  await ws.patch('secret/app', { data: { csrf: BYTES } });

  declare('platform', 'ada');
  await ws.pending('-out=saved');
  await ws.expect(0, ws.plain(['apply', 'saved']));

  declare('platform', 'grace');
  await refused('plan', '-out=beside');
  await refused('apply', '-auto-approve', '-refresh=false');
  declare('platform', 'ada', {
    local_file: {
      copy: { filename: 'copy', content_base64: '${base64encode(kubernetes_secret_v1.app.data["csrf"])}' },
    },
  });
  await refused('plan', '-out=copies');
  assert.not.ok(ws.exists('copies'));

  declare('platform', 'grace');
  await ws.apply();
  assert.equal((await ws.get('secret/app')).data, { csrf: BYTES, owner: btoa('grace') });
});

/** A Secret whose key `csrf` an application has filled with bytes, and `more` resources beside it. */
async function withBytes(program = 'terraform') {
  const ws = await workspace({ program });
  const declare = (more = {}, labels = {}) => {
    const app = typed(
      ws,
      'app',
      { data: { csrf: 'placeholder' }, lifecycle: { ignore_changes: ['data'] } },
      { labels },
    );
    ws.write('main.tf.json', { resource: { kubernetes_secret_v1: { app, ...more } } });
  };
  declare();
  await ws.apply();
  await ws.patch('secret/app', { data: { csrf: BYTES } });
  const refused = async (...args: string[]) => {
    assert.match(
      (await ws.expect(1, ws.tfk(['plan', '-out=refused', ...args]))).stderr,
      /key "csrf" of Secret.*not UTF-8/,
    );
    assert.not.ok(ws.exists('refused'));
  };
  return { ws, declare, refused };
}

longTest('a stand-in neither adds a change to a saved plan nor hides one', async () => {
  const { ws, declare, refused } = await withBytes();
  const csrf = 'kubernetes_secret_v1.app.data["csrf"]';
  declare({
    copy: typed(ws, 'copy', { data: { csrf: `\${${csrf}}` } }),
    encoded: typed(ws, 'encoded', { data: { text: `\${base64encode(${csrf})}`, sum: `\${sha256(${csrf})}` } }),
  });
  await ws.apply();
  assert.match((await ws.settled('-out=saved')).stderr, 'plans once more with the true bytes');
  await ws.patch('secret/copy', { data: { csrf: BYTES.replace('ov7', 'o/7') } });
  await refused();
});

longTest('no saved plan takes the bytes from a state, from a data source or into a hash', async () => {
  const { ws, declare, refused } = await withBytes();
  await ws.apply();
  declare({ copy: typed(ws, 'copy', { data: '${kubernetes_secret_v1.app.data}' }) });
  await refused('-refresh=false');
  declare({ sum: typed(ws, 'sum', { data: { sum: '${sha256(kubernetes_secret_v1.app.data["csrf"])}' } }) });
  await refused();

  await ws.expect(0, ws.tfk(['state', 'rm', 'kubernetes_secret_v1.app']));
  const copy = typed(ws, 'copy', { data: '${data.kubernetes_secret_v1.app.data}' });
  const data = { kubernetes_secret_v1: { app: typed(ws, 'app', {}) } };
  ws.write('main.tf.json', { data, resource: { kubernetes_secret_v1: { copy } } });
  await refused();
});

longTest('OpenTofu, which loses the bytes in any apply, is told to save the plan', async () => {
  const { ws, declare } = await withBytes('tofu');
  declare({}, { team: 'web' });
  assert.match((await ws.failingApply()).text, /key "csrf" of Secret.*Save the plan with tfk plan -out/);
  await ws.pending('-out=saved');
  await ws.apply('saved');
  const { data, metadata } = await ws.get('secret/app');
  assert.equal([data.csrf, metadata.labels], [BYTES, { team: 'web' }]);
});
