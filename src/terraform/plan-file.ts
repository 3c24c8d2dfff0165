import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import { unzipSync } from 'fflate';
import { parseObject } from '../json/text';
import { valueAt } from '../json/path';
import { equal, field, fieldsOf, isObject, itemsOf, textOf, type Maybe } from '../json/value';
import { dynamicValue, UNKNOWN, type Attributes, type Raw } from '../plugin/cty';
import { capture } from './capture';
import { planFileOf, type Invocation } from './invocation';
import { Change_Action as Action, PlanSchema } from './planfile_pb';
import type { Program } from './program';

/** A write that a saved plan holds. Its values are in msgpack, as the provider planned them. */
export interface SavedChange {
  readonly type: string;
  /** Undefined for a create, and for the second half of a replacement. */
  readonly before?: Uint8Array;
  readonly after: Uint8Array;
  readonly private: Uint8Array;
}

export interface SavedPlan {
  readonly changes: readonly SavedChange[];
  /** Terraform has shown it as JSON, which has no private data, and no types for a dynamic attribute such as `object`. */
  readonly lacksTypes: boolean;
}

const WRITES = [Action.CREATE, Action.UPDATE, Action.DELETE_THEN_CREATE, Action.CREATE_THEN_DELETE];
const TYPE_IN_ADDRESS = /^(?:module\.[\w-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*([\w-]+)/;

/** Only Terraform can open an encrypted plan. One that it cannot open either counts as empty. */
export async function readSavedPlan(program: Program, invocation: Invocation): Promise<SavedPlan> {
  const file = resolve(invocation.cwd, planFileOf(invocation) ?? '');
  try {
    return { changes: changesInArchive(readFileSync(file)), lacksTypes: false };
  } catch {
    const shown = await capture(program, invocation.cwd, ['show', '-json', file]);
    return { changes: updatesShown(shown && parseObject(shown)), lacksTypes: true };
  }
}

function changesInArchive(archive: Uint8Array): SavedChange[] {
  const { tfplan = new Uint8Array() } = unzipSync(archive, { filter: ({ name }) => name === 'tfplan' });
  return fromBinary(PlanSchema, tfplan).resourceChanges.flatMap(({ address, change, private: own }) => {
    const after = change?.values.at(-1)?.msgpack;
    if (!change || !after || !WRITES.includes(change.action)) return [];
    const before = change.action === Action.UPDATE ? change.values[0]?.msgpack : undefined;
    return [{ type: TYPE_IN_ADDRESS.exec(address)?.[1] ?? '', before, after, private: own }];
  });
}

function updatesShown(plan: Maybe): SavedChange[] {
  const changes = itemsOf(field(plan, 'resource_changes'));
  const updates = changes.filter((each) => equal(valueAt(each, ['change', 'actions']), ['update']));
  return updates.map((update) => {
    const side = (name: string) => {
      const value = withUnknowns(valueAt(update, ['change', name]), valueAt(update, ['change', `${name}_unknown`]));
      return dynamicValue(value as Attributes).msgpack;
    };
    return {
      type: textOf(field(update, 'type')),
      before: side('before'),
      after: side('after'),
      private: new Uint8Array(),
    };
  });
}

/** `unknown` has the form of the value, with `true` for each part that is not known. */
function withUnknowns(value: Maybe, unknown: Maybe): Raw {
  if (unknown === true) return UNKNOWN;
  if (Array.isArray(value)) return value.map((item, index) => withUnknowns(item, itemsOf(unknown)[index]));
  if (!isObject(value)) return value ?? null;
  const names = [...fieldsOf(value), ...fieldsOf(unknown)].map(([name]) => name);
  return Object.fromEntries(names.map((name) => [name, withUnknowns(field(value, name), field(unknown, name))]));
}
