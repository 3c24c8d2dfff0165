import { existsSync } from 'node:fs';
import { chosenCluster } from '../cluster/chosen';
import { Cluster } from '../cluster/cluster';
import { CONNECTION_ATTRIBUTES, providerConnection } from '../cluster/provider-settings';
import { TFK_VERSION } from '../config/version';
import type { ObjectRef } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { parseObject } from '../json/text';
import { printable } from '../report/safe-text';
import { clusterOptions, type Settings } from '../run/settings';
import { capture } from '../terraform/capture';
import { findProgram } from '../terraform/program';
import { SELF } from '../terraform/self';
import { instancesIn } from '../terraform/state';
import { failedWith, passed, warned, type Check } from './check';
import { checkCluster } from './cluster';
import {
  checkConfigFiles,
  checkLoading,
  checkProgram,
  checkProviders,
  checkRunFolder,
  checkStateSize,
  helmModeIn,
  rootMentions,
} from './folder';
import { checkReleases } from './releases';

interface DoctorOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly json: boolean;
}

/** `tfk doctor`. */
export async function runDoctor(options: DoctorOptions, settings: Settings, cwd: string): Promise<number> {
  if (!existsSync(cwd)) throw new Error(`the folder ${cwd} does not exist. Check -chdir.`);
  const checks = [passed('tfk', `${TFK_VERSION}, on ${process.platform} ${process.arch} with Node ${process.version}`)];
  const providers = await checkProviders(cwd, settings);
  let objects: ObjectRef[] = [];
  let releases: ObjectRef[] = [];
  let stateSize: Check[] = [];
  try {
    const program = findProgram(settings.binary, [], SELF);
    const [check, state] = await Promise.all([checkProgram(program, cwd), capture(program, cwd, ['state', 'pull'])]);
    checks.push(check);
    if ([check, ...providers].every(({ status }) => status === 'ok'))
      providers.push(...(await checkLoading(program, cwd)));
    const instances = 'value' in state ? instancesIn(parseObject(state.value)) : [];
    const ofType = (wanted: string) =>
      instances.flatMap(({ type, attributes }) => (type === wanted && objectOfResource(type, attributes)) || []);
    objects = ofType('kubernetes_manifest');
    releases = helmModeIn(cwd, settings).helm === 'off' ? [] : ofType('helm_release');
    if ('cause' in state) stateSize = [warned('state', `${state.cause}.`, 'Run tfk state pull, which says why.')];
    else if (objects.length > 0) stateSize = checkStateSize(state.value, cwd, settings);
  } catch (error) {
    checks.push(failedWith('program', error));
  }
  checks.push(
    ...providers,
    ...(await clusterChecks(options, settings, cwd, objects, releases).catch((error: unknown) => [
      failedWith('cluster', error),
    ])),
    checkConfigFiles(cwd, settings.config),
    ...stateSize,
    ...checkRunFolder(),
  );

  const ok = checks.every(({ status }) => status !== 'fail');
  const lines = checks.flatMap(({ name, status, detail, fix }) => [
    `${status.padEnd(5)} ${name.padEnd(10)} ${printable(detail)}`,
    ...(fix ? [`${' '.repeat(17)}Fix: ${printable(fix)}`] : []),
  ]);
  const text = [...lines, '', ok ? 'tfk will work here.' : 'tfk will not work here until each "fail" is fixed.'].join(
    '\n',
  );
  console.log('%s', options.json ? JSON.stringify({ version: 1, ok, checks }, null, 2) : text);
  return ok ? 0 : 1;
}

/** Only Terraform can evaluate a provider block, so this asks the flags, then the provider's variables, then kubectl's. */
async function clusterChecks(
  options: DoctorOptions,
  settings: Settings,
  cwd: string,
  objects: ObjectRef[],
  releases: ObjectRef[],
) {
  const { env } = process;
  const emptyBlock = Object.fromEntries(CONNECTION_ATTRIBUTES.map((name) => [name, null]));
  const skipsVariables = options.kubeconfig || (options.context && !env.KUBE_CONFIG_PATH && !env.KUBE_CONFIG_PATHS);
  const block = { ...emptyBlock, config_context: options.context ?? null };
  const fromVariables = skipsVariables
    ? undefined
    : providerConnection(block, { side: 'manifest', version: '3' }, env, cwd);
  const chosen = fromVariables ? undefined : chosenCluster(options.kubeconfig, options.context, env);
  const connection = fromVariables ?? chosen?.connection;
  if (!connection) {
    const fix =
      'If a provider block names the cluster, check it with tfk doctor --kubeconfig FILE, or with KUBE_HOST and KUBE_TOKEN.';
    return [warned('cluster', 'not checked, because no variable or kubeconfig names one.', fix)];
  }
  const cluster = new Cluster(connection, {
    ...clusterOptions(settings, cwd),
    requestTimeout: Math.min(settings['request-timeout'], 15),
  });
  const sample = { apiVersion: 'v1', kind: 'ConfigMap', namespace: chosen?.namespace || 'default', name: 'any' };
  const source = chosen ? `the context ${chosen.context}` : "the provider's environment";
  const hasManifests = objects.length > 0 || rootMentions(cwd, /kubernetes_manifest/);
  const checks = await checkCluster(cluster, source, objects.length > 0 ? objects : [sample], hasManifests);
  if (checks[0]?.status === 'ok') checks.push(...(await checkReleases(cluster, releases, env.HELM_DRIVER ?? '')));
  await cluster.close();
  if (!chosen || options.kubeconfig || rootMentions(cwd, /\bprovider"?[\s:{]*"(kubernetes|kubectl|helm)"/))
    return checks;
  const detail = "the provider does not read kubectl's kubeconfig, and the root module has no block for it.";
  return [...checks, warned('cluster', detail, 'Set KUBE_CONFIG_PATH, or config_path in a provider block.')];
}
