import { once } from 'node:events';
import { delimiter, isAbsolute } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import which from 'which';
import { codeOf } from '../errors';
import { field, textOf } from '../json/value';
import { parseObject, toText } from '../json/text';
import type { ClientCertificate, ExecPlugin } from './authentication';
import type { ClusterOptions } from './options';

export interface PluginCredential {
  readonly token?: string;
  readonly certificate?: ClientCertificate;
  readonly expires: number;
}

/** Errors name the command alone: its arguments and its output may hold credentials. */
const failure = (
  { command }: ExecPlugin,
  what: string,
  next = 'Run it by hand to see why, and log in again if it asks you to',
) => new Error(`the exec plugin "${command}" ${what}. ${next}.`);

/** Two plugins that prompt at once would share the user's keys. */
let prompting: Promise<unknown> = Promise.resolve();

export async function runExecPlugin(
  plugin: ExecPlugin,
  options: ClusterOptions,
  closed: AbortSignal,
): Promise<PluginCredential> {
  const interactive = plugin.interactiveMode !== 'Never' && isatty(0);
  if (plugin.interactiveMode === 'Always' && !interactive)
    throw failure(plugin, 'needs a terminal', 'Run tfk in one, or change its interactiveMode');
  const run = () => outputOf(plugin, interactive, options, closed);
  const running = interactive ? prompting.then(run, run) : run();
  if (interactive) prompting = running;

  const { apiVersion, status } = parseObject(await running) ?? {};
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (name) => textOf(field(status, name)),
  );
  const certificate = cert && key ? { cert, key } : undefined;
  if ((!token && !certificate) || !cert !== !key)
    throw failure(plugin, 'printed no ExecCredential with a token or a client certificate');
  if (apiVersion && apiVersion !== plugin.apiVersion)
    throw failure(plugin, `answered with another apiVersion than ${plugin.apiVersion}`, 'Correct its apiVersion');
  return { token: token || undefined, certificate, expires: Date.parse(expiry ?? '') || Infinity };
}

async function outputOf(
  plugin: ExecPlugin,
  interactive: boolean,
  { env, cwd, execTimeout }: ClusterOptions,
  closed: AbortSignal,
): Promise<Buffer> {
  const notStarted = (why: string) =>
    failure(plugin, `could not be started (${why})`, 'Install it, or correct the command');
  // As Go does: on the caller's PATH, and not the one in the plugin's `env`, and never relative to the folder.
  const path = (env.PATH ?? '').split(delimiter).filter(isAbsolute).join(delimiter);
  const program = isAbsolute(plugin.command) ? plugin.command : which.sync(plugin.command, { path, nothrow: true });
  if (!program) throw notStarted('ENOENT');

  const spec = { interactive, ...(plugin.cluster ? { cluster: plugin.cluster } : {}) };
  const info = toText({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec });
  const timeout = AbortSignal.timeout(execTimeout * 1000);
  // An interrupt must not cost the credentials that the last writes need. But a group of its own has no terminal.
  const detached = process.platform !== 'win32' && !isatty(0);
  const child = spawn(program, plugin.args, {
    cwd,
    env: { ...env, ...plugin.env, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    detached,
  });
  const kill = () => {
    child.stdout?.destroy();
    try {
      if (child.pid) process.kill(detached ? -child.pid : child.pid, 'SIGKILL');
    } catch {
      // The plugin has ended by itself.
    }
  };
  for (const signal of [timeout, closed]) signal.addEventListener('abort', kill);

  let output: Buffer;
  try {
    [output] = await Promise.all([child.stdout ? buffer(child.stdout) : Buffer.alloc(0), once(child, 'exit')]);
  } catch (error) {
    if (!timeout.aborted) throw notStarted(codeOf(error));
    throw failure(plugin, `did not answer within ${execTimeout} s`, 'Run it by hand, or raise --exec-timeout');
  } finally {
    for (const signal of [timeout, closed]) signal.removeEventListener('abort', kill);
  }
  if (child.exitCode !== 0) throw failure(plugin, `failed with exit code ${child.exitCode ?? child.signalCode}`);
  return output;
}
