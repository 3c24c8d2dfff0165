import { fromBinary } from '@bufbuild/protobuf';
import { decode } from '@msgpack/msgpack';
import { unzipSync } from 'fflate';
import type { Fact } from '../errors';
import { entriesIn, valueAt, type Path, type Step } from '../json/path';
import { field, fieldsOf, isObject, itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../json/value';
import { dynamicValue, encodedValue, jsonIn, UNKNOWN, type Attributes, type Raw } from '../plugin/cty';
import type { Action } from '../rewrite/write/effect';
import { PlanSchema, type Path as SavedPath } from './planfile_pb';

/** A resource before or after its change. */
export interface Side {
  /** In msgpack, as the provider gave it. */
  readonly value: Uint8Array;
  readonly sensitive: readonly Path[];
}

export const attributesOf = (side: Side | undefined): Maybe => side && jsonIn(encodedValue(side.value));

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

/** By its number in the archive, each action as `show -json` spells it. Terraform alone has 9, and OpenTofu alone 10. */
const IN_ARCHIVE = [
  'no-op',
  'create',
  'read',
  'update',
  '',
  'delete',
  'delete,create',
  'create,delete',
  'forget',
  'create,forget',
  'forget,create',
];

/** What each does to the cluster. An object that is forgotten stays there. */
const ACTIONS = new Map<string | undefined, Action | undefined>([
  ...['no-op', 'read', 'forget'].map((name) => [name, undefined] as const),
  ...['create', 'create,forget', 'forget,create'].map((name) => [name, 'create'] as const),
  ...['delete,create', 'create,delete'].map((name) => [name, 'replace'] as const),
  ['update', 'update'],
  ['delete', 'delete'],
]);

const TYPE_IN_ADDRESS = /^(?:module\.[^.[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*([\w-]+)/;

/** Throws if this is no archive that tfk can read. */
export function changesInArchive(archive: Uint8Array): SavedChange[] {
  const { tfplan } = unzipSync(archive, { filter: ({ name }) => name === 'tfplan' });
  if (!tfplan) throw new Error('no plan');
  return fromBinary(PlanSchema, tfplan).resourceChanges.flatMap(({ address, change, private: own }) => {
    const [first, last] = [change?.values[0], change?.values.at(-1)];
    if (!change || !first || !last) return [];
    if (!ACTIONS.has(IN_ARCHIVE[change.action])) throw new Error('a new action');
    const action = ACTIONS.get(IN_ARCHIVE[change.action]);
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

const actionShown = (shown: Json) =>
  itemsOf(valueAt(shown, ['change', 'actions']))
    .map(textOf)
    .join();

export function changesShown(plan: JsonObject): Fact<SavedPlan> {
  const changes = itemsOf(plan.resource_changes).filter((each) => field(each, 'mode') === 'managed');
  const strange = changes.map(actionShown).find((action) => !ACTIONS.has(action));
  if (strange !== undefined) return { cause: `it has the action "${strange}", which this tfk does not know` };
  return { value: { changes: changes.map(changeShown), lacksTypes: true } };
}

function changeShown(shown: Json): SavedChange {
  const part = (name: string) => field(field(shown, 'change'), name);
  function side(name: string): Side | undefined {
    if (!part(name)) return undefined;
    const value = dynamicValue(withUnknowns(part(name), part(`${name}_unknown`)) as Attributes).msgpack;
    return { value, sensitive: pathsToTrue(part(`${name}_sensitive`)) };
  }
  const action = ACTIONS.get(actionShown(shown));
  return {
    address: textOf(field(shown, 'address')),
    type: textOf(field(shown, 'type')),
    action,
    before: action === 'create' ? undefined : side('before'),
    after: side('after'),
    private: new Uint8Array(),
  };
}

function pathsToTrue(marks: Maybe): Path[] {
  if (marks === true) return [[]];
  return entriesIn(marks).flatMap(([step, part]) => pathsToTrue(part).map((path) => [step, ...path]));
}

/** `unknown` has the form of the value, with `true` for each part that is not known. */
function withUnknowns(value: Maybe, unknown: Maybe): Raw {
  if (unknown === true) return UNKNOWN;
  if (Array.isArray(value)) return value.map((item, index) => withUnknowns(item, itemsOf(unknown)[index]));
  if (!isObject(value)) return value ?? null;
  const names = [...fieldsOf(value), ...fieldsOf(unknown)].map(([name]) => name);
  return Object.fromEntries(names.map((name) => [name, withUnknowns(field(value, name), field(unknown, name))]));
}
