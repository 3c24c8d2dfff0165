import { rmSync } from 'node:fs';
import { parse } from 'yaml';
import { apiClient } from './api';
import { defer, until } from './test';
import type { Workspace } from './workspace';

export const PROXY = ['proxy', '--kubeconfig-out', 'proxied', '--state-dir', 'memory'];

/** `tfk proxy` in a workspace, once it is ready. */
export async function startProxy(ws: Workspace, ...args: string[]) {
  rmSync(ws.path('proxied'), { force: true });
  const running = ws.start([...PROXY, ...args]);
  defer(() => running.child.kill('SIGKILL'));
  await until('the proxy', () => ws.exists('proxied') || running.child.exitCode !== null);
  if (running.child.exitCode !== null) throw new Error((await running.done).stderr);
  const { clusters, users } = parse(ws.read('proxied'));
  const endpoint = {
    url: clusters[0].cluster.server,
    ca: atob(clusters[0].cluster['certificate-authority-data']),
    token: users[0].user.token,
  };
  return {
    ...running,
    endpoint,
    asProvider: apiClient(ws.access, endpoint, 'terraform-provider-kubernetes'),
    asOther: apiClient(ws.access, endpoint),
    plain: (words: string[]) => ws.plain(words, { env: { KUBE_CONFIG_PATH: ws.path('proxied') } }),
    stop: (signal: NodeJS.Signals) => (running.child.kill(signal), running.done),
  };
}
