import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Order } from './guard';

/** How long an orphaned Terraform has to save its state. */
const GRACE = 60_000;

/** The guard itself. Its input ends when tfk does, however that happens. */
export async function runGuard(relayedStreams: readonly string[]): Promise<void> {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
  const relays = relayedStreams.map((fd) => relay(Number(fd)));
  const watched = new Map<number, string>();
  const folders: string[] = [];
  let interrupted = false;
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line) as Order;
    if ('watch' in order) watched.set(order.watch, order.role);
    else if ('forget' in order) watched.delete(order.forget);
    else if ('remove' in order) folders.push(order.remove);
    else interrupted = true;
  }

  for (const [pid, role] of watched) if (role === 'provider') send(pid, 'SIGKILL');
  for (const [pid, role] of watched) if (role === 'terraform') await stop(pid, interrupted);
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  await Promise.all(relays);
}

async function stop(terraform: number, interrupted: boolean): Promise<void> {
  if (!interrupted) send(terraform, 'SIGINT');
  const deadline = Date.now() + GRACE;
  while (send(terraform, Date.now() < deadline ? 0 : 'SIGKILL') && Date.now() < deadline + 1000) await sleep(100);
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

async function relay(fd: number): Promise<void> {
  const channel = new Socket({ fd: fd + 2, writable: false });
  const output = fd === 1 ? process.stdout : process.stderr;
  output.on('error', () => channel.unpipe(output).resume());
  output.once('error', () => {
    if (fd === 1)
      console.error('tfk: stdout was closed. Terraform runs to its end, so that it can save and unlock the state.');
  });
  channel.pipe(output, { end: false });
  await once(channel, 'close');
}
