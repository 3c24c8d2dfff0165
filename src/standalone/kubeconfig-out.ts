import { existsSync, readFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { kubeconfigText, proxyEntries } from '../cluster/kubeconfig';
import { cannot } from '../errors';
import type { Endpoint } from '../proxy/route';

const NAME = 'tfk-proxy';

const isOurs = (path: string) => existsSync(path) && readFileSync(path, 'utf8').includes(`name: ${NAME}\n`);

/** Refuses to overwrite a user's own kubeconfig, and to forward to the proxy itself. */
export function checkKubeconfigOut(path: string, upstreamPaths: readonly string[]): void {
  if (upstreamPaths.includes(path)) {
    throw new Error(`${path} would be both read and written. Name the cluster's own kubeconfig with --kubeconfig.`);
  }
  if (existsSync(path) && !isOurs(path) && readFileSync(path).length > 0) {
    throw new Error(`${path} exists, and tfk did not write it. Delete it, or choose another --kubeconfig-out.`);
  }
}

/** The context keeps its name, so that a provider block's `config_context` still holds. */
export function writeKubeconfigOut(path: string, endpoint: Endpoint, context: string, namespace: string): void {
  const { cluster, user } = proxyEntries(NAME, endpoint);
  const contexts = [{ name: context, context: { cluster: NAME, user: NAME, ...(namespace && { namespace }) } }];
  const content = { 'current-context': context, clusters: [cluster], users: [user], contexts };
  try {
    writeFileAtomic.sync(path, kubeconfigText(content), { mode: 0o600 });
  } catch (error) {
    throw cannot(`write ${path}`, error, 'Check that its folder exists and is writable.');
  }
}
