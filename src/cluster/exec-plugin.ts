import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { codeOf } from '../errors';
import { field, textOf } from '../rewrite/json';
import { parseObject, toText } from '../wire/json';
import type { ClientCertificate, ExecPlugin } from './connection';
import type { ClusterOptions } from './options';

export interface PluginCredential {
  readonly token?: string;
  readonly certificate?: ClientCertificate;
  readonly expires: number;
}

/** Errors name the command alone: its arguments and both of its outputs may hold credentials. */
export async function runExecPlugin(
  plugin: ExecPlugin,
  { env, cwd, execTimeout }: ClusterOptions,
  closed: AbortSignal,
): Promise<PluginCredential> {
  const failure = (what: string, next = 'Run it by hand to see why, and log in again if it asks you to') =>
    new Error(`the exec plugin "${plugin.command}" ${what}. ${next}.`);
  const spec = { interactive: false, ...(plugin.cluster ? { cluster: plugin.cluster } : {}) };
  const info = toText({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec });
  const timeout = AbortSignal.timeout(execTimeout * 1000);
  const child = spawn(plugin.command, plugin.args, {
    cwd,
    env: { ...env, ...plugin.env, KUBERNETES_EXEC_INFO: info },
    stdio: ['ignore', 'pipe', 'ignore'],
    // A group of its own: an interrupt must not cost the credentials that the last writes need.
    detached: process.platform !== 'win32',
  });
  const kill = () => {
    child.stdout.destroy();
    try {
      if (child.pid) process.kill(process.platform === 'win32' ? child.pid : -child.pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  };
  for (const signal of [timeout, closed]) signal.addEventListener('abort', kill);

  let output: Buffer;
  try {
    [output] = await Promise.all([buffer(child.stdout), once(child, 'exit')]);
  } catch (error) {
    if (timeout.aborted)
      throw failure(`did not answer within ${execTimeout} s`, 'Run it by hand, or raise --exec-timeout');
    throw failure(`could not be started (${codeOf(error)})`, 'Install it, or correct the command');
  } finally {
    for (const signal of [timeout, closed]) signal.removeEventListener('abort', kill);
  }
  if (child.exitCode !== 0) throw failure(`failed with exit code ${child.exitCode ?? child.signalCode}`);

  const status = parseObject(output)?.status;
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (name) => textOf(field(status, name)),
  );
  const certificate = cert && key ? { cert, key } : undefined;
  if (!token && !certificate) throw failure('printed no ExecCredential with a token or a client certificate');
  return { token: token || undefined, certificate, expires: Date.parse(expiry ?? '') || Infinity };
}
