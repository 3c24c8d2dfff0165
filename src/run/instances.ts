import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { typedKey } from '../rewrite/typed/key';
import { valueAt } from '../json/path';
import { parseObject, toText } from '../json/text';
import { field, itemsOf, textOf, type Json, type Maybe } from '../json/value';
import { refOf } from '../rewrite/intent';
import { capture } from '../terraform/capture';
import { planFileOf, type Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';

/** One resource instance of a state or a plan. */
export interface Instance {
  readonly address: string;
  readonly type: string;
  readonly attributes: Maybe;
  /** A state also has these, as of the last apply. The addresses have no instance keys. */
  readonly dependencies?: readonly string[];
  readonly createsFirst?: boolean;
  readonly isTainted?: boolean;
}

function inState(state: Maybe): Instance[] {
  const resources = itemsOf(field(state, 'resources')).filter((each) => field(each, 'mode') === 'managed');
  return resources.flatMap((resource) => {
    const [module, type = '', name] = ['module', 'type', 'name'].map((key) => textOf(field(resource, key)));
    return itemsOf(field(resource, 'instances')).map((instance) => {
      const key = field(instance, 'index_key');
      const address = [module, type, name].filter(Boolean).join('.') + (key === undefined ? '' : `[${toText(key)}]`);
      const dependencies = itemsOf(field(instance, 'dependencies')).map(textOf);
      const createsFirst = field(instance, 'create_before_destroy') === true;
      const isTainted = field(instance, 'status') === 'tainted';
      return { address, type, attributes: field(instance, 'attributes'), dependencies, createsFirst, isTainted };
    });
  });
}

function inPlan(plan: Maybe): Instance[] {
  const changes = itemsOf(field(plan, 'resource_changes')).filter((each) => field(each, 'mode') === 'managed');
  return changes.map((each: Json) => ({
    address: textOf(field(each, 'address')),
    type: textOf(field(each, 'type')),
    attributes: valueAt(each, ['change', 'after']) ?? valueAt(each, ['change', 'before']),
  }));
}

/** The `typedKey` of each object that it may stand for. */
export function keysOf({ type, attributes }: Instance): string[] {
  if (type !== 'kubernetes_manifest') {
    const metadata = valueAt(attributes, ['metadata', 0]);
    return metadata && type.startsWith('kubernetes_')
      ? [typedKey(textOf(field(attributes, 'kind')) || type, refOf({ metadata }))]
      : [];
  }
  // A state wraps each of the two in its type.
  const values = ['manifest', 'object'].flatMap((name) => [
    field(attributes, name),
    valueAt(attributes, [name, 'value']),
  ]);
  return values.map(refOf).flatMap((object) => (object.name ? [typedKey(object.kind, object)] : []));
}

/** Undefined unless this command saves or applies a plan. */
export async function instancesInPlan(program: Program, invocation: Invocation): Promise<Instance[] | undefined> {
  const file = planFileOf(invocation);
  const plan = file && (await capture(program, invocation.cwd, ['show', '-json', resolve(invocation.cwd, file)]));
  return plan ? inPlan(parseObject(plan)) : undefined;
}

export async function instancesInState(program: Program, { cwd, flags }: Invocation): Promise<Instance[]> {
  const file = flags.get('state-out') ?? flags.get('state');
  const state = await (file
    ? readFile(resolve(cwd, file)).catch(() => undefined)
    : capture(program, cwd, ['state', 'pull']));
  return inState(state && parseObject(state));
}
