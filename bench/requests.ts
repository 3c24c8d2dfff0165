import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../test/support/control-plane';

/** Counts in the API server's audit log, so that no counting proxy stands in the way of what is timed. */
export async function countRequests({ auditLog }: Access) {
  const count = async () => {
    await sleep(200);
    return readFileSync(auditLog, 'utf8').split('\n').length;
  };
  const before = await count();
  return async () => (await count()) - before;
}
