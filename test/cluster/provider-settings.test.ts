import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { resolveConnection } from '../../src/cluster/connection';
import { loadKubeconfig } from '../../src/cluster/kubeconfig';
import { CONNECTION_ATTRIBUTES, providerConnection, type Reader } from '../../src/cluster/provider-settings';
import { proxyFromEnvironment } from '../../src/cluster/proxy-environment';
import { scratchFolder, test } from '../support/test';

const folder = scratchFolder();
const KUBECONFIG = `current-context: a
clusters:
- { name: a, cluster: { server: "https://a.test", certificate-authority: ca, tls-server-name: inner } }
users:
- { name: a, user: { token: file-token, as: ada, as-groups: [x, z] } }
- { name: b, user: { exec: { command: ./login, apiVersion: client.authentication.k8s.io/v1beta1, env: [{ name: A, value: b }] } } }
- { name: oidc, user: { auth-provider: { name: oidc } } }
contexts:
- { name: a, context: { cluster: a, user: a } }
- { name: b, context: { cluster: a, user: b } }
- { name: oidc, context: { cluster: a, user: oidc } }
`;
const files = {
  config: KUBECONFIG,
  windows: `\uFEFF${KUBECONFIG.replaceAll('\n', '\r\n')}`,
  first: 'current-context: b',
  ca: 'CA',
  'ca.crt': 'POD CA',
  token: 't',
};
for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);

const EMPTY = Object.fromEntries(CONNECTION_ATTRIBUTES.map((name) => [name, null]));
const connect = (block: object, env = {}, side: Reader['side'] = 'manifest', version = '3.1.0') =>
  providerConnection({ ...EMPTY, ...block }, { side, version }, env, folder);

test('only the kubectl provider reads KUBECONFIG', () => {
  const env = { KUBECONFIG: join(folder, 'config') };
  assert.equal([connect({}, env), connect({}, env, 'typed')], [undefined, undefined]);
  assert.is(connect({}, env, 'kubectl')?.token, 'file-token');
  assert.is(connect({ load_config_file: false }, env, 'kubectl'), undefined);
});

test('the block beats the variables, except on the manifest side of provider 2', () => {
  const readers = [['manifest'], ['typed'], ['manifest', '2.38.0']] as const;
  assert.equal(
    readers.map(
      ([side, version]) =>
        connect({ host: 'https://a.test', token: 'block' }, { KUBE_TOKEN: 'variable' }, side, version)?.token,
    ),
    ['block', 'block', 'variable'],
  );
});

test('settings are laid over the kubeconfig as client-go does', () => {
  const base = connect({ config_path: 'config' });
  assert.equal([base?.ca, base?.serverName, base?.impersonation['impersonate-group']], ['CA', 'inner', ['x', 'z']]);
  assert.equal(connect({ config_path: 'windows' }), base);
  const moved = connect({ config_path: 'config', host: 'b.test:6443', insecure: true });
  assert.equal(
    [moved?.server, moved?.ca, moved?.serverName, moved?.token],
    ['https://b.test:6443', undefined, undefined, 'file-token'],
  );
  assert.is(connect({ config_paths: ['first', 'config'] })?.exec?.command, join(folder, 'login'));
  assert.is(connect({ config_path: 'config', config_context: 'b', token: 't' })?.exec, undefined);
});

test("provider 2 merges a block's exec into the kubeconfig's, and one too old to tell is refused", () => {
  const exec = [{ api_version: 'client.authentication.k8s.io/v1beta1', command: 'own' }];
  const plugin = (version: string) =>
    connect({ config_path: 'config', config_context: 'b', exec }, {}, 'typed', version)?.exec;
  assert.equal([plugin('2.38.0')?.command, plugin('2.38.0')?.env, plugin('3.1.0')?.env], ['own', { A: 'b' }, {}]);
  assert.throws(() => plugin('2.9.0'), /Remove one/);
});

test('~ is HOME, and impersonation is sent as UTF-8', () => {
  assert.is(connect({ config_path: '~/config' }, { HOME: folder })?.token, 'file-token');
  const overrides = { cluster: { server: 'https://a.test' }, user: { as: 'Łukasz' } };
  const [user] = resolveConnection(loadKubeconfig([]), overrides, {})!.impersonation['impersonate-user'];
  assert.is(Buffer.from(user, 'latin1').toString(), 'Łukasz');
});

test('no credential is sent without TLS', () => {
  assert.is(connect({ host: 'http://a.test', token: 'secret' })?.token, undefined);
});

test('what tfk cannot reproduce is refused', () => {
  assert.throws(() => connect({ config_path: 'config', config_context: 'oidc' }), /auth-provider/);
  assert.throws(
    () => connect({ host: 'https://a.test', insecure: true, cluster_ca_certificate: 'CA' }, {}, 'typed'),
    /Remove one/,
  );
});

test("a pod's own account is used only when nothing else names a cluster", () => {
  const env = { KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '6443' };
  const inPod = resolveConnection(loadKubeconfig([]), {}, env, folder);
  assert.equal([inPod?.server, inPod?.ca, inPod?.tokenFile], ['https://[::1]:6443', 'POD CA', `${folder}/token`]);
  assert.is(
    resolveConnection(loadKubeconfig([]), { cluster: { server: 'https://a.test' } }, env, folder)?.tokenFile,
    undefined,
  );
});

test('NO_PROXY exempts by domain, port and address range', () => {
  const env = {
    https_proxy: 'proxy.test:3128',
    NO_PROXY: 'a.test, .b.test,c.test:6443,192.0.2.0/24,[2001:db8::1]:443',
  };
  const proxied = (host: string) => proxyFromEnvironment(new URL(`https://${host}`), env);
  for (const host of [
    'a.test',
    'x.a.test',
    'x.b.test',
    'c.test:6443',
    '192.0.2.9',
    '[2001:db8::1]',
    'localhost',
    '127.0.0.2',
  ])
    assert.is(proxied(host), undefined, host);
  for (const host of ['aa.test', 'b.test', 'c.test', '198.51.100.1'])
    assert.is(proxied(host), 'http://proxy.test:3128', host);
});
