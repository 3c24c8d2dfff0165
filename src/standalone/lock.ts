import { once } from 'node:events';
import { linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { codeOf } from '../errors';
import { textOf } from '../json/value';
import { parseObject, toBytes } from '../json/text';

// A process id says little after a crash or inside a container. A lock is held for as long as its port answers with
// its certificate, whose key dies with the process.

/** Takes the folder for the proxy at `port`. Each holder takes the next number, so two that start at once cannot both win. */
export async function lockFolder(folder: string, port: number, cert: string): Promise<void> {
  const numbers = readdirSync(folder).flatMap((name) => /^lock\.(\d+)$/.exec(name)?.slice(1).map(Number) ?? []);
  const last = Math.max(0, ...numbers);
  const lock = (number: number) => join(folder, `lock.${number}`);
  const inUse = (by: string) =>
    new Error(`another tfk proxy${by} is using ${folder}. Stop it, or use another --state-dir.`);

  const holder = last > 0 ? parseObject(readFileSync(lock(last))) : undefined;
  if (holder && (await answers(Number(holder.port), textOf(holder.cert))))
    throw inUse(` (process ${Number(holder.pid)})`);

  const draft = join(folder, `lock.draft-${port}`);
  writeFileSync(draft, toBytes({ pid: process.pid, port, cert }));
  try {
    linkSync(draft, lock(last + 1));
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? inUse('') : error;
  } finally {
    rmSync(draft);
  }
  for (const number of numbers) rmSync(lock(number), { force: true });
}

async function answers(port: number, ca: string): Promise<boolean> {
  if (!(port > 0 && port < 2 ** 16)) return false;
  const socket = connect({ host: '127.0.0.1', port, ca });
  try {
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(3000) });
    return true;
  } catch (error) {
    // A process that is only stalled still holds the folder.
    return codeOf(error) === 'ABORT_ERR';
  } finally {
    socket.destroy();
  }
}
