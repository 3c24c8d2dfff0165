import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { issue, rsaKey } from './pki';
import { run } from './process';
import { toolEnvironment } from './tools';

export type Access = Awaited<ReturnType<typeof startControlPlane>>['access'];

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export function kubeconfigOf(cluster: object, user: object) {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
  });
}

/** A real etcd, kube-apiserver and kube-controller-manager on loopback. There is no kubelet, so pods never start. */
export async function startControlPlane(tools?: Record<string, string>, audited = false) {
  tools ??= await toolEnvironment();
  const env = { ...process.env, ...tools };
  const folder = mkdtempSync(join(tmpdir(), 'control-plane-'));
  const ca = issue('test authority');
  const [server, admin] = [issue('kube-apiserver', ca), issue('admin', ca, 'system:masters')];
  const tokens = { admin: 'admin-token', limited: 'limited-token' };
  const [port, etcd, peer] = [await freePort(), await freePort(), await freePort()];
  const host = `https://127.0.0.1:${port}`;
  const files = {
    'audit.json': JSON.stringify({
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived'],
      rules: [{ level: 'Metadata', users: ['admin'] }],
    }),
    'controller.json': kubeconfigOf(
      { server: host, 'certificate-authority-data': btoa(ca.cert) },
      { token: tokens.admin },
    ),
    'ca.crt': ca.cert,
    'server.crt': server.cert,
    'server.key': server.key,
    'accounts.key': rsaKey(),
    'tokens.csv': `${tokens.admin},token-admin,1,system:masters\n${tokens.limited},limited,2,limited\n`,
    kubeconfig: kubeconfigOf(
      { server: host, 'certificate-authority-data': btoa(ca.cert) },
      { 'client-certificate-data': btoa(admin.cert), 'client-key-data': btoa(admin.key) },
    ),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const kubeconfig = join(folder, 'kubeconfig');

  const running = new Map<string, ChildProcess>();
  const daemon = (program: string, flags: Record<string, string | number | boolean>) => {
    const log = openSync(join(folder, `${program}.log`), 'a');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    running.set(
      program,
      spawn(program, args, { cwd: folder, env: { ...env, GOGC: '400' }, stdio: ['ignore', log, log] }),
    );
  };
  const kill = async (program: string) => {
    const child = running.get(program);
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  };
  const killAll = () => running.forEach((child) => child.kill('SIGKILL'));
  process.on('exit', () => {
    killAll();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${etcd}`, `http://127.0.0.1:${peer}`];
  async function startApiServer() {
    daemon('kube-apiserver', {
      'etcd-servers': etcdUrl,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port,
      'endpoint-reconciler-type': 'none',
      'tls-cert-file': 'server.crt',
      'tls-private-key-file': 'server.key',
      'client-ca-file': 'ca.crt',
      'token-auth-file': 'tokens.csv',
      'authorization-mode': 'RBAC',
      'service-account-key-file': 'accounts.key',
      'service-account-signing-key-file': 'accounts.key',
      'service-account-issuer': 'https://127.0.0.1',
      'service-cluster-ip-range': '10.96.0.0/16',
      // Without it, the server would dial the address of a Service, which is not on loopback.
      'enable-aggregator-routing': true,
      ...(audited && { 'audit-policy-file': 'audit.json', 'audit-log-path': 'audit.log' }),
    });
    for (let tries = 0; tries < 300; tries++, await sleep(300)) {
      const probe = await run(
        'kubectl',
        ['--kubeconfig', kubeconfig, '--request-timeout=3s', 'get', '--raw', '/readyz'],
        { env },
      );
      if (probe.code === 0) return;
    }
    throw new Error(
      `the API server did not start:\n${readFileSync(join(folder, 'kube-apiserver.log'), 'utf8').slice(-2000)}`,
    );
  }

  daemon('etcd', {
    'data-dir': 'etcd',
    'unsafe-no-fsync': true,
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
  });
  await startApiServer();
  daemon('kube-controller-manager', {
    kubeconfig: 'controller.json',
    'secure-port': 0,
    'leader-elect': false,
    'service-account-private-key-file': 'accounts.key',
    'root-ca-file': 'ca.crt',
  });

  return {
    access: { host, ca, server, admin, tokens, kubeconfig, tools, auditLog: join(folder, 'audit.log') },
    startApiServer,
    killApiServer: () => kill('kube-apiserver'),
    stop: async () => {
      await Promise.all([...running.keys()].map(kill));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
