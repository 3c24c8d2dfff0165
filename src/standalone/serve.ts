import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { quote } from 'shlex';
import { chosenCluster, chosenPaths } from '../cluster/chosen';
import { Cluster } from '../cluster/cluster';
import { loadConfig } from '../config/files';
import { cannot } from '../errors';
import { Proxy } from '../proxy/server';
import { holdingTokenSecrets } from '../proxy/token-secrets';
import { Log } from '../report/log';
import { clusterOptions, type Settings } from '../run/settings';
import { checkKubeconfigOut, writeKubeconfigOut } from './kubeconfig-out';
import { LearningRoute } from './learning-route';
import { lockFolder } from './lock';
import { claimFormat, Memory } from './memory';

interface ProxyOptions {
  readonly 'kubeconfig-out'?: string;
  readonly 'state-dir'?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly port: number;
  readonly json: boolean;
}

/** `tfk proxy`. */
export async function serveProxy(options: ProxyOptions, settings: Settings, cwd: string): Promise<number> {
  const { env } = process;
  if (!options['kubeconfig-out'])
    throw new Error('tfk proxy needs --kubeconfig-out FILE, where it writes the kubeconfig for Terraform.');
  const out = resolve(options['kubeconfig-out']);
  checkKubeconfigOut(out, chosenPaths(options.kubeconfig, env));
  const { connection, context, namespace } = chosenCluster(options.kubeconfig, options.context, env);
  if (!connection) throw new Error('no kubeconfig names a cluster. Give --kubeconfig FILE and --context NAME.');
  const config = loadConfig(cwd, settings.config);
  const folder = resolve(options['state-dir'] ?? defaultStateFolder(connection.server));
  claimFormat(folder);

  const log = new Log(options.json, config.accept);
  const stopping = new AbortController();
  const stopped = new Promise((done) => ['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => process.on(signal, done)));
  const cluster = new Cluster(connection, clusterOptions(settings, cwd));
  const proxy = await Proxy.start(log, options.port).catch((error: unknown) => {
    throw cannot(`listen on port ${options.port}`, error, 'Choose another --port.');
  });
  try {
    await lockFolder(folder, proxy.port, proxy.certificate.cert);
    const memory = new Memory(folder, connection.server, log);
    await memory.check();
    const hold = { seconds: settings['token-wait'], reporter: log, interrupted: stopping.signal };
    const endpoint = proxy.open(holdingTokenSecrets(new LearningRoute(cluster, memory, config, log), hold));
    writeKubeconfigOut(out, endpoint, context || 'default', namespace);
    console.log('%s', `export KUBE_CONFIG_PATH=${quote(out)}\nexport KUBECONFIG=${quote(out)}`);
    log.notice(`listening on ${proxy.url} for ${connection.server}, with its state in ${folder}`);

    await stopped;
    stopping.abort();
    log.notice('finishing the requests in flight');
    await proxy.drain();
    rmSync(out, { force: true });
    return 0;
  } finally {
    proxy.close();
    await cluster.close();
  }
}

function defaultStateFolder(server: string): string {
  const home = process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state');
  return join(home, 'tfk', createHash('sha256').update(server).digest('hex').slice(0, 16));
}
