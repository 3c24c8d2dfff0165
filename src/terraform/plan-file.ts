import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { unzipSync } from 'fflate';
import { planFileOf, type Invocation } from './invocation';

/** The part of a saved plan that holds its changes, with their types. Undefined if it cannot be read, as when it is encrypted. */
export function savedChanges(invocation: Invocation): Buffer | undefined {
  try {
    const archive = readFileSync(resolve(invocation.cwd, planFileOf(invocation) ?? ''));
    const { tfplan } = unzipSync(archive, { filter: ({ name }) => name === 'tfplan' });
    return tfplan && Buffer.from(tfplan);
  } catch {
    return undefined;
  }
}
