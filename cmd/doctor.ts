import { chosenCluster } from '../src/cluster/chosen';
import { Cluster } from '../src/cluster/cluster';
import { CONNECTION_ATTRIBUTES, providerConnection } from '../src/cluster/provider-settings';
import { failedWith, warned, type Check } from '../src/doctor/check';
import { checkCluster, manifestsIn } from '../src/doctor/cluster';
import { checkIgnoreFiles, checkProgram, checkProviders } from '../src/doctor/folder';
import { printable } from '../src/report/safe-text';
import type { ObjectRef } from '../src/rewrite/intent';
import { capture } from '../src/terraform/capture';
import { findProgram } from '../src/terraform/program';
import { parseObject } from '../src/wire/json';
import { clusterOptions, COMMANDS, type Settings, type Values } from './options';
import { parseOptions } from './parse';

/** `tfk doctor`. */
export async function doctorCommand(args: readonly string[], settings: Settings, cwd: string): Promise<number> {
  const options = await parseOptions(COMMANDS.doctor, 'TFK_DOCTOR', args);
  const checks: Check[] = [];
  let objects: ObjectRef[] = [];
  try {
    const program = findProgram(settings.binary, [], __filename);
    const [check, state] = await Promise.all([checkProgram(program, cwd), capture(program, cwd, ['state', 'pull'])]);
    checks.push(check);
    objects = manifestsIn(state && parseObject(state));
  } catch (error) {
    checks.push(failedWith('program', error));
  }
  checks.push(
    ...(await checkProviders(cwd, settings['local-execution'])),
    ...(await clusterChecks(options, settings, cwd, objects).catch((error: unknown) => [failedWith('cluster', error)])),
    checkIgnoreFiles(cwd),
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
  options: Values<typeof COMMANDS.doctor>,
  settings: Settings,
  cwd: string,
  objects: ObjectRef[],
) {
  const { env } = process;
  const emptyBlock = Object.fromEntries(CONNECTION_ATTRIBUTES.map((name) => [name, null]));
  const fromVariables =
    options.kubeconfig || options.context ? undefined : providerConnection(emptyBlock, 'manifest', env, cwd);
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
  return checkCluster(cluster, source, objects.length > 0 ? objects : [sample]).finally(() => cluster.close());
}
