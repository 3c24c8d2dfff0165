import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { textOf } from '../json/value';
import { resolveConnection } from './connection';
import { kubectlPaths, loadKubeconfig } from './kubeconfig';

export const chosenPaths = (file: string | undefined, env: NodeJS.ProcessEnv): string[] =>
  file ? [resolve(file)] : kubectlPaths(env);

/** The cluster that kubectl would use, given `--kubeconfig` and `--context`. */
export function chosenCluster(file: string | undefined, wanted: string | undefined, env: NodeJS.ProcessEnv) {
  if (file && !existsSync(file)) throw new Error(`the kubeconfig ${file} does not exist. Check --kubeconfig.`);
  const config = loadKubeconfig(chosenPaths(file, env));
  const context = wanted ?? config.currentContext;
  const namespace = textOf(config.contexts.get(context)?.namespace);
  return { context, namespace, connection: resolveConnection(config, { context }, env) };
}
