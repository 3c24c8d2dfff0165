import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import { decode } from '@msgpack/msgpack';
import { unzipSync } from 'fflate';
import { parseObject } from '../json/text';
import type { Path, Step } from '../json/path';
import { field, fieldsOf, isObject, itemsOf, textOf, type Json, type Maybe } from '../json/value';
import { dynamicValue, UNKNOWN, type Attributes, type Raw } from '../plugin/cty';
import type { Action } from '../rewrite/effect';
import { capture } from './capture';
import { planFileOf, type Invocation } from './invocation';
import { Change_Action as SavedAction, PlanSchema, type Path as SavedPath } from './planfile_pb';
import type { Program } from './program';

/** A resource before or after its change. */
export interface Side {
  /** In msgpack, as the provider gave it. */
  readonly value: Uint8Array;
  readonly sensitive: readonly Path[];
}

export interface SavedChange {
  readonly address: string;
  readonly type: string;
  /** Undefined for a resource that stays as it is, or is forgotten. */
  readonly action?: Action;
  readonly before?: Side;
  readonly after?: Side;
  readonly private: Uint8Array;
}

export interface SavedPlan {
  readonly changes: readonly SavedChange[];
  /** Terraform has shown it as JSON, which has no private data, and no types for a dynamic attribute such as `object`. */
  readonly lacksTypes: boolean;
}

const IN_ARCHIVE: Partial<Record<SavedAction, Action>> = {
  [SavedAction.CREATE]: 'create',
  [SavedAction.UPDATE]: 'update',
  [SavedAction.DELETE]: 'delete',
  [SavedAction.DELETE_THEN_CREATE]: 'replace',
  [SavedAction.CREATE_THEN_DELETE]: 'replace',
};
const IN_JSON: Record<string, Action> = {
  create: 'create',
  update: 'update',
  delete: 'delete',
  'delete,create': 'replace',
  'create,delete': 'replace',
};
const TYPE_IN_ADDRESS = /^(?:module\.[\w-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*([\w-]+)/;

/** The plan that this command applies or has saved. Only Terraform can open an encrypted one. If it cannot either, that is empty. */
export async function readSavedPlan(program: Program, invocation: Invocation): Promise<SavedPlan> {
  const file = resolve(invocation.cwd, planFileOf(invocation) ?? '');
  try {
    return { changes: changesInArchive(readFileSync(file)), lacksTypes: false };
  } catch {
    const shown = await capture(program, invocation.cwd, ['show', '-json', file]);
    const changes = itemsOf(field(shown && parseObject(shown), 'resource_changes'));
    return { changes: changes.filter((each) => field(each, 'mode') === 'managed').map(changeShown), lacksTypes: true };
  }
}

function changesInArchive(archive: Uint8Array): SavedChange[] {
  const { tfplan = new Uint8Array() } = unzipSync(archive, { filter: ({ name }) => name === 'tfplan' });
  return fromBinary(PlanSchema, tfplan).resourceChanges.flatMap(({ address, change, private: own }) => {
    const [first, last] = [change?.values[0], change?.values.at(-1)];
    if (!change || !first || !last) return [];
    const action = IN_ARCHIVE[change.action];
    const before = { value: first.msgpack, sensitive: change.beforeSensitive.map(pathIn) };
    const after = { value: last.msgpack, sensitive: change.afterSensitive.map(pathIn) };
    return {
      address,
      type: TYPE_IN_ADDRESS.exec(address)?.[1] ?? '',
      action,
      before: action === 'create' ? undefined : before,
      after: action === 'delete' ? undefined : after,
      private: own,
    };
  });
}

const pathIn = ({ steps }: SavedPath): Path =>
  steps.map(({ attribute, key }) => attribute ?? (decode(key?.msgpack ?? []) as Step));

function changeShown(shown: Json): SavedChange {
  const part = (name: string) => field(field(shown, 'change'), name);
  function side(name: string): Side | undefined {
    if (!part(name)) return undefined;
    const value = dynamicValue(withUnknowns(part(name), part(`${name}_unknown`)) as Attributes).msgpack;
    return { value, sensitive: pathsToTrue(part(`${name}_sensitive`)) };
  }
  return {
    address: textOf(field(shown, 'address')),
    type: textOf(field(shown, 'type')),
    action: IN_JSON[itemsOf(part('actions')).map(textOf).join()],
    before: side('before'),
    after: side('after'),
    private: new Uint8Array(),
  };
}

function pathsToTrue(marks: Maybe): Path[] {
  if (marks === true) return [[]];
  const parts: [Step, Json][] = Array.isArray(marks) ? [...marks.entries()] : fieldsOf(marks);
  return parts.flatMap(([step, part]) => pathsToTrue(part).map((path) => [step, ...path]));
}

/** `unknown` has the form of the value, with `true` for each part that is not known. */
function withUnknowns(value: Maybe, unknown: Maybe): Raw {
  if (unknown === true) return UNKNOWN;
  if (Array.isArray(value)) return value.map((item, index) => withUnknowns(item, itemsOf(unknown)[index]));
  if (!isObject(value)) return value ?? null;
  const names = [...fieldsOf(value), ...fieldsOf(unknown)].map(([name]) => name);
  return Object.fromEntries(names.map((name) => [name, withUnknowns(field(value, name), field(unknown, name))]));
}
