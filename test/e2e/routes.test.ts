import { appendFileSync, cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { freePort, kubeconfigOf } from '../support/control-plane';
import { execPlugin } from '../support/execs';
import { quota } from '../support/manifests';
import { issue } from '../support/pki';
import { TFK } from '../support/process';
import { gateway, isWrite } from '../support/servers';
import { longTest, test } from '../support/test';
import { cluster, workspace } from '../support/workspace';

const { host, ca, admin, tokens } = cluster;
const trusted = { host, cluster_ca_certificate: ca.cert };
const trustedCluster = { server: host, 'certificate-authority-data': btoa(ca.cert) };
const typedConfigMap = (name: string, provider = 'kubernetes') =>
  `resource "kubernetes_config_map_v1" "${name}" {\n provider = ${provider}\n metadata {\n name = "${name}"\n namespace = local.ns\n }\n}\n`;

test('every style of provider block is routed', async () => {
  const ws = await workspace();
  const rancher = await gateway(cluster, '/k8s/clusters/c-1');
  const { apiVersion, command, args } = execPlugin('print({ token: process.env.TOKEN })');
  ws.write('../home/.kube/token', `${tokens.admin}\n`);
  ws.write('../home/.kube/config', kubeconfigOf(trustedCluster, { tokenFile: 'token' }));
  const blocks = {
    token: { ...trusted, token: tokens.admin },
    certificate: { ...trusted, client_certificate: admin.cert, client_key: admin.key },
    exec: { ...trusted, exec: { api_version: apiVersion, command, args, env: { TOKEN: tokens.admin } } },
    file: { config_path: '~/.kube/config', config_context: 'test' },
    files: { config_paths: [ws.write('empty', ''), cluster.kubeconfig] },
    prefix: { ...trusted, host: rancher.url, username: 'ada', password: 'secret', tls_server_name: 'cluster.test' },
  };
  ws.write('providers.tf.json', {
    provider: { kubernetes: Object.entries(blocks).map(([alias, block]) => ({ alias, ...block })) },
  });
  ws.declare(
    Object.fromEntries(
      Object.keys(blocks).map((alias) => [alias, { provider: `kubernetes.${alias}`, manifest: quota() }]),
    ),
  );
  Object.assign(ws.env, { KUBECONFIG: '', KUBE_CONFIG_PATH: '' });
  await ws.apply();
  await ws.settled();
  assert.equal(
    rancher.log.filter(isWrite).map((line) => /resourcequotas\/(\w+)/.exec(line)?.[1]),
    ['prefix'],
  );
});

test('variables alone are routed, and so are values known only during the apply', async () => {
  const ws = await workspace();
  Object.assign(ws.env, {
    KUBECONFIG: '',
    KUBE_CONFIG_PATH: '',
    KUBE_HOST: host,
    KUBE_TOKEN: tokens.admin,
    KUBE_INSECURE: 'true',
  });
  const late = await gateway(cluster);
  const agents = new Set();
  late.fault = ({ request }) => !agents.add(request.headers.authorization);
  ws.declare({ team: quota() });
  ws.write(
    'late.tf',
    `resource "terraform_data" "cluster" { input = { host = "${late.url}", token = "late" } }
    provider "kubernetes" {
      alias = "late"
      host  = terraform_data.cluster.output.host
      token = terraform_data.cluster.output.token
    }
    ${typedConfigMap('late', 'kubernetes.late')}`,
  );
  await ws.apply();
  await ws.settled();
  assert.equal([...agents], ['Bearer late']);
});

test('a provider gets no credentials that it was not given', async () => {
  const ws = await workspace();
  ws.env.KUBE_CONFIG_PATH = '';
  // With no settings at all the provider would dial port 80, so it is given a closed port.
  const blocks = [
    { host: `https://127.0.0.1:${await freePort()}` },
    { alias: 'limited', ...trusted, token: tokens.limited },
    { alias: 'anonymous', ...trusted },
  ];
  ws.write('providers.tf.json', { provider: { kubernetes: blocks } });
  ws.write(
    'main.tf',
    typedConfigMap('a') + typedConfigMap('b', 'kubernetes.limited') + typedConfigMap('c', 'kubernetes.anonymous'),
  );
  const { text } = await ws.failingApply();
  assert.match(text, 'User "limited" cannot create');
  assert.match(text, 'User "system:anonymous" cannot create');
  assert.not.match(await ws.kubectl('get', 'configmaps', '-o', 'name'), /\/[abc]\n/);
});

test('a provider that does not match the lock file never runs', async () => {
  const ws = await workspace({ checksums: true });
  ws.declare({ team: quota() });
  const versions = ws.path('.terraform/providers/registry.terraform.io/hashicorp/kubernetes/3.1.0');
  const installed = join(versions, readdirSync(versions)[0]);
  cpSync(installed, ws.path('copy'), { recursive: true, dereference: true });
  rmSync(installed, { recursive: true });
  cpSync(ws.path('copy'), installed, { recursive: true });
  await ws.pending();
  const versionsFile = ws.read('versions.tf.json');
  ws.write('versions.tf.json', versionsFile.replace('3.1.0', '2.38.0'));
  assert.match((await ws.failingApply()).text, 'Inconsistent dependency lock file');
  ws.write('versions.tf.json', versionsFile);
  appendFileSync(join(installed, readdirSync(installed)[0]), '\n');
  assert.match((await ws.failingApply()).text, 'does not match any of the checksums');
});

longTest('a connection that cannot work gets its cause and the next step', async () => {
  const ws = await workspace();
  ws.declare({ team: quota() });
  const token = { token: tokens.admin };
  const cases: [string | undefined, object, RegExp][] = [
    [undefined, {}, /the kubeconfig \S+ does not exist/],
    ['clusters: [', {}, /is not valid YAML at line 1/],
    [kubeconfigOf(trustedCluster, token), { KUBE_CTX: 'other' }, /has no context "other". Use one of: test/],
    [
      kubeconfigOf({ server: `https://127.0.0.1:${await freePort()}` }, token),
      {},
      /cannot reach \S+ \(connect ECONNREFUSED/,
    ],
    [
      kubeconfigOf({ server: host, 'certificate-authority-data': btoa(issue('other').cert) }, token),
      {},
      /is not trusted .* Check the CA/,
    ],
    [
      kubeconfigOf(trustedCluster, { exec: execPlugin('process.exit(3)') }),
      {},
      /failed with exit code 3. Run it by hand/,
    ],
    [kubeconfigOf(trustedCluster, { token: 'wrong' }), {}, /Invalid credentials/],
  ];
  for (const [kubeconfig, env, message] of cases) {
    const path = kubeconfig ? ws.write('kubeconfig', kubeconfig) : ws.path('missing');
    const { text, stdout } = await ws.expect(
      1,
      ws.tfk(['plan', '-json'], { env: { KUBECONFIG: path, KUBE_CONFIG_PATH: path, ...env } }),
    );
    assert.match(stdout.replaceAll('\\', ''), message);
    assert.not.match(text, /at \S+ \(\S+:\d+:\d+\)/);
  }
});

test('--strict fails a run whose manifests tfk could not route', async () => {
  const ws = await workspace();
  ws.declare({ team: quota('1Gi') });
  const user = { 'client-certificate-data': btoa(admin.cert), 'client-key-data': btoa(admin.key) };
  const config = { 'idp-issuer-url': host, 'client-id': 'a', 'id-token': `a.${btoa('{"exp":9999999999}')}.b` };
  ws.env.KUBE_CONFIG_PATH = ws.write(
    'own',
    kubeconfigOf(trustedCluster, { ...user, 'auth-provider': { name: 'oidc', config } }),
  );
  assert.match((await ws.pending()).text, 'tfk cannot route this provider block');
  assert.match((await ws.expect(1, ws.tfk(['--strict', 'plan']))).stderr, 'did not check its manifests');
});

test('a kubeconfig is read as Go reads it', async () => {
  const ws = await workspace();
  ws.declare({ team: quota() });
  const lines = [
    'current-context: 12e45678',
    `clusters: [{ name: "0o17", cluster: { server: "${host}", insecure-skip-tls-verify: yes } }]`,
    `users: [{ name: "no", user: { token: ${tokens.admin} } }]`,
    'contexts: [{ name: 12e45678, context: { cluster: "0o17", user: "no" } }]',
  ];
  ws.env.KUBECONFIG = ws.env.KUBE_CONFIG_PATH = ws.write('own', lines.join('\n'));
  ws.provision('kubectl get namespace default');
  await ws.apply();
  await ws.settled();
});

for (const program of ['terraform', `"${process.execPath}" "${TFK}"`]) {
  test(`a run that a provisioner starts keeps its own credentials (${program.slice(-9)})`, async () => {
    const [ws, inner] = await Promise.all([workspace(), workspace()]);
    inner.write('main.tf', typedConfigMap('inner'));
    const own = inner.write('own', kubeconfigOf(trustedCluster, { token: tokens.limited }));
    ws.declare({ team: quota() });
    ws.provision(`cd ${inner.dir} && KUBE_CONFIG_PATH=${own} ${program} apply -auto-approve`);
    assert.match((await ws.failingApply()).text, 'User "limited" cannot create');
    assert.not.match(await inner.kubectl('get', 'configmaps'), 'inner');
  });
}
