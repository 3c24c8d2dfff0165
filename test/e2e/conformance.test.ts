// Each way to connect, under plain Terraform and under tfk. ALL=1 runs every row on every provider version.
import { chmodSync } from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import * as assert from 'uvu/assert';
import { execPlugin } from '../support/execs';
import { issue } from '../support/pki';
import { gateway, listen } from '../support/servers';
import { quickOnly, test } from '../support/test';
import { OLDER_HELM, PROVIDERS } from '../support/tools';
import { cluster, workspace, type Workspace } from '../support/workspace';

const { host, ca, tokens } = cluster;
const ada = issue('ada', ca);
const VERSIONS = ['2.21.1', '2.38.0', '3.1.0'];
const [LIMITED, ADMIN] = [{ token: tokens.limited }, { token: tokens.admin }];
const trusted = { server: host, 'certificate-authority-data': btoa(ca.cert) };
const direct = { host, cluster_ca_certificate: ca.cert, ...LIMITED };
const BETA = 'client.authentication.k8s.io/v1beta1';

interface Row {
  block?: object;
  env?: object;
  /** The file `config`, which the block names unless it has a host or paths of its own. */
  config?: string | object;
}

const config = (user: object, more = {}, entry: object = trusted) => ({
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': 'a',
  clusters: [{ name: 'c', cluster: entry }],
  users: [
    { name: 'u', user },
    { name: 'admin', user: ADMIN },
  ],
  contexts: [
    { name: 'a', context: { cluster: 'c', user: 'u' } },
    { name: 'b', context: { cluster: 'c', user: 'admin' } },
  ],
  ...more,
});
const yaml = (user = `{ token: ${tokens.limited} }`) =>
  `current-context: a\npreferences:\nclusters:\n- name: c\n  cluster: ${JSON.stringify(trusted)}\nusers:\n- name: u\n  user: ${user}\ncontexts:\n- { name: a, context: { cluster: c, user: u } }\n`;
const login = (more = {}) => ({ exec: { apiVersion: BETA, command: './login', ...more } });
const asAdmin = [{ name: 'TOKEN', value: tokens.admin }];

async function front(fault: (exchange: any, count: number) => unknown, more = {}): Promise<Row> {
  const gate = await gateway(cluster);
  let count = 0;
  gate.fault = (exchange) => /\/configmaps\/|\/secrets\?/.test(exchange.line) && fault(exchange, count++);
  return { block: { ...direct, host: gate.url, ...more } };
}

async function httpsProxy(identity: object): Promise<Row> {
  const server = https.createServer(identity).on('connect', (_, client) => {
    const upstream = net.connect(Number(new URL(host).port), '127.0.0.1', () =>
      client.write('HTTP/1.1 200 OK\r\n\r\n'),
    );
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const)
      from.on('error', () => to.destroy()).pipe(to);
  });
  return { block: { ...direct, proxy_url: `https://127.0.0.1:${(await listen(server)).port}` } };
}

const ROWS: Record<string, (ws: Workspace) => Row | Promise<Row>> = {
  'a token in the block': () => ({ block: direct }),
  'a token in the block and another in its variable': () => ({ block: direct, env: { KUBE_TOKEN: tokens.admin } }),
  'a context': () => ({ config: config(LIMITED), block: { config_context: 'b' } }),
  'another user for the context': () => ({ config: config(LIMITED), block: { config_context_auth_info: 'admin' } }),
  'config_paths beside KUBE_CONFIG_PATH': () => ({
    config: config(LIMITED),
    block: { config_paths: ['config'] },
    env: { KUBE_CONFIG_PATH: cluster.kubeconfig },
  }),
  'a missing file in KUBE_CONFIG_PATHS': () => ({ config: config(LIMITED), env: { KUBE_CONFIG_PATHS: 'missing' } }),
  'a path below ~': (ws) => ({ config: config(LIMITED), block: { config_path: '~/config' }, env: { HOME: ws.dir } }),
  'duplicate names': () => ({
    config: config(LIMITED, { users: [ADMIN, LIMITED].map((user) => ({ name: 'u', user })) }),
  }),
  'a wrong kind': () => ({ config: config(ADMIN, { kind: 'ConfigMap' }) }),
  'CRLF, a byte order mark and a second document': () => ({ config: `\uFEFF${yaml()}---\n`.replaceAll('\n', '\r\n') }),
  'anchors and a merge': () => ({ config: `base: &base { token: ${tokens.limited} }\n${yaml('{ <<: *base }')}` }),
  'a number for a text': () => ({ config: yaml(`{ token: ${tokens.admin}, as: 123 }`) }),
  'a token file beside a token': () => ({ config: config({ tokenFile: 'token' }), block: ADMIN }),
  'certificate files': () => ({ config: config({ 'client-certificate': 'ada.crt', 'client-key': 'ada.key' }) }),
  'a certificate as a file and as data': () => ({
    config: config({ 'client-certificate': 'ada.crt', 'client-key': 'ada.key' }),
    block: { client_certificate: cluster.admin.cert, client_key: cluster.admin.key },
  }),
  'impersonation in UTF-8': () => ({ config: config({ ...ADMIN, as: 'Łukasz', 'as-groups': ['é'] }) }),
  'groups without a user to impersonate': () => ({ config: config({ ...ADMIN, 'as-groups': ['a'] }) }),
  'an exec block over an exec user': () => ({
    config: config(login({ env: asAdmin })),
    block: { exec: { api_version: BETA, command: './login' } },
  }),
  'a plugin that only its own PATH finds': (ws) => ({
    config: config(login({ command: 'login-here', env: [{ name: 'PATH', value: ws.dir }] })),
  }),
  'a plugin that answers in another version': () => ({
    config: config({ exec: { ...execPlugin(`print({ token: '${tokens.admin}' })`), apiVersion: BETA } }),
  }),
  'a plugin that needs a terminal': () => ({ config: config(login({ interactiveMode: 'Always' })) }),
  'no CA': () => ({ block: { host, ...LIMITED } }),
  SSL_CERT_DIR: (ws) => ({ block: { host, ...LIMITED }, env: { SSL_CERT_DIR: `/missing:${ws.path('roots')}` } }),
  SSL_CERT_FILE: (ws) => ({ block: { host, ...LIMITED }, env: { SSL_CERT_FILE: ws.path('roots/ca.pem') } }),
  NODE_EXTRA_CA_CERTS: (ws) => ({ block: { host, ...LIMITED }, env: { NODE_EXTRA_CA_CERTS: ws.path('roots/ca.pem') } }),
  'a name without a scheme, and insecure': () => ({
    block: { host: host.replace('https://127.0.0.1', 'localhost'), insecure: true, ...LIMITED },
  }),
  'an address without a scheme': () => ({ block: { ...direct, host: host.replace('https://', '') } }),
  "an https proxy under the cluster's CA": () => httpsProxy(cluster.server),
  'an https proxy under another CA': () => httpsProxy(issue('proxy', issue('other'))),
  'a redirect': () => front(({ request, response }) => response.writeHead(307, { location: host + request.url }).end()),
  'reads that break': () => front(({ request }, count) => count % 4 < 3 && request.socket.destroy()),
};

const READERS = `data "kubernetes_config_map_v1" "typed" {
  metadata {
    name      = "kube-root-ca.crt"
    namespace = "default"
  }
}
data "kubernetes_resource" "manifest" {
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "kube-root-ca.crt"
    namespace = "default"
  }
}`;

/** For each side of the provider: the user whom the server refused, or whether the read worked. */
function seenAs(stdout: string) {
  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return ['typed', 'manifest'].map((side) => {
    const own = events.filter((event) =>
      (event.hook?.resource.addr ?? event.diagnostic?.address)?.endsWith(`.${side}`),
    );
    const user = own
      .map(({ diagnostic }) => /User "(.*?)"/.exec(diagnostic?.summary + diagnostic?.detail)?.[1])
      .find(Boolean);
    return user ?? (own.some(({ type }) => type === 'apply_complete') ? 'an admin' : 'nobody');
  });
}

/** Lays a row out in the folder. Returns the provider's connection settings, and how to plan. */
async function prepare(ws: Workspace, make: (typeof ROWS)[string]) {
  const script = `#!/bin/sh\necho '{"apiVersion":"${BETA}","kind":"ExecCredential","status":{"token":"'\${TOKEN:-${tokens.limited}}'"}}'`;
  const files = { 'ada.crt': ada.cert, 'ada.key': ada.key, 'roots/ca.pem': ca.cert, token: tokens.limited };
  for (const [name, content] of Object.entries(files)) ws.write(name, content);
  for (const name of ['login', 'login-here']) chmodSync(ws.write(name, script), 0o700);
  const row = await make(ws);
  if (row.config) ws.write('config', row.config);
  const named = row.config && !Object.hasOwn(row.block ?? {}, 'config_paths') ? { config_path: 'config' } : {};
  const run: [string[], object] = [['plan', '-json', '-parallelism=1'], { env: { KUBE_CONFIG_PATH: '', ...row.env } }];
  return { settings: { ...named, ...row.block }, run };
}

for (const [column, version] of VERSIONS.entries()) {
  let shared: Promise<Workspace> | undefined;
  for (const [title, make] of quickOnly(Object.entries(ROWS), (row) => row % (3 * VERSIONS.length) === 3 * column)) {
    test(`${title}, on provider ${version}`, async () => {
      const ws = await (shared ??= workspace({ version }));
      const { settings, run } = await prepare(ws, make);
      ws.write('main.tf', READERS);
      ws.write('provider.tf.json', { provider: { kubernetes: settings } });
      const [plain, wrapped] = [await ws.plain(...run), await ws.tfk(...run)];
      console.log(`${title}, ${version}: ${seenAs(plain.stdout).join(', ')}`);
      assert.equal(seenAs(wrapped.stdout), seenAs(plain.stdout), `${plain.text}\n\n${wrapped.text}`);
      // Standing aside is the same by construction, so it counts only where the provider fails too.
      if (!seenAs(plain.stdout).includes('nobody')) assert.not.match(wrapped.text, /cannot route|left to Terraform/);
    });
  }
}

const HELM_ROWS: typeof ROWS = {
  'KUBE_CONFIG_PATHS beside config_path': () => ({
    config: config(LIMITED),
    env: { KUBE_CONFIG_PATHS: cluster.kubeconfig },
  }),
  'an empty token in the block and one in its variable': () => ({
    block: { ...direct, token: '' },
    env: { KUBE_TOKEN: tokens.admin },
  }),
  'variables alone': () => ({
    env: { KUBE_HOST: host, KUBE_CLUSTER_CA_CERT_DATA: ca.cert, KUBE_TOKEN: tokens.limited },
  }),
  ...ROWS,
};

/** An import reads the release's records, and fails with the user's name or because there are none. */
const helmIsSeenAs = (text: string) =>
  /User \\?"(.*?)\\?"/.exec(text)?.[1] ?? (/release:? not found/.test(text) ? 'an admin' : 'nobody');

for (const [column, helm] of [OLDER_HELM, PROVIDERS.helm.version].entries()) {
  let shared: Promise<Workspace> | undefined;
  const isQuick = (row: number) => row === 1 - column || row % 16 === 4 + 8 * column;
  for (const [title, make] of quickOnly(Object.entries(HELM_ROWS), isQuick)) {
    test(`${title}, on Helm's provider ${helm}`, async () => {
      const ws = await (shared ??= workspace({ helm }));
      const { settings, run } = await prepare(ws, make);
      ws.write('main.tf.json', {
        provider: { helm: Object.keys(settings).length > 0 ? { kubernetes: settings } : {} },
        resource: { helm_release: { it: { name: 'it', chart: 'it' } } },
        import: { to: 'helm_release.it', id: 'default/it' },
      });
      const [plain, wrapped] = [await ws.plain(...run), await ws.tfk(...run)];
      console.log(`${title}, ${helm}: ${helmIsSeenAs(plain.stdout)}`);
      assert.is(helmIsSeenAs(wrapped.stdout), helmIsSeenAs(plain.stdout), `${plain.text}\n\n${wrapped.text}`);
      if (helmIsSeenAs(plain.stdout) !== 'nobody') assert.not.match(wrapped.text, 'left to Terraform');
    });
  }
}
