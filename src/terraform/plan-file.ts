import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import { unzipSync } from 'fflate';
import { planFileOf, type Invocation } from './invocation';
import { Change_Action as Action, PlanSchema } from './planfile_pb';

/** A write that a saved plan holds. Its values are in msgpack, as the provider planned them. */
export interface SavedChange {
  readonly address: string;
  /** Undefined for a create, and for the second half of a replacement. */
  readonly before?: Uint8Array;
  readonly after: Uint8Array;
  readonly private: Uint8Array;
}

const WRITES = [Action.CREATE, Action.UPDATE, Action.DELETE_THEN_CREATE, Action.CREATE_THEN_DELETE];

/** Undefined if the file cannot be read, as when it is encrypted. */
export function savedChanges(invocation: Invocation): SavedChange[] | undefined {
  try {
    const archive = readFileSync(resolve(invocation.cwd, planFileOf(invocation) ?? ''));
    const { tfplan } = unzipSync(archive, { filter: ({ name }) => name === 'tfplan' });
    if (!tfplan) return undefined;
    return fromBinary(PlanSchema, tfplan).resourceChanges.flatMap(({ address, change, private: own }) => {
      const after = change?.values.at(-1)?.msgpack;
      if (!change || !after || !WRITES.includes(change.action)) return [];
      const before = change.action === Action.UPDATE ? change.values[0]?.msgpack : undefined;
      return [{ address, before, after, private: own }];
    });
  } catch {
    return undefined;
  }
}
