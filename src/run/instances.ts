import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { idOf } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { parseObject, toText } from '../json/text';
import { field, itemsOf, textOf, withField, type Maybe } from '../json/value';
import { capture } from '../terraform/capture';
import type { Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';

/** One resource instance of a state. */
export interface Instance {
  readonly address: string;
  readonly type: string;
  readonly attributes: Maybe;
  /** As of the last apply. The addresses have no instance keys. */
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

/** The `idOf` of each object that it may stand for. A manifest may give a cluster-wide object a namespace. */
export function keysOf({ type, attributes }: Pick<Instance, 'type' | 'attributes'>): string[] {
  const objects = [attributes, withField(attributes, 'manifest', undefined)].map((each) =>
    objectOfResource(type, each),
  );
  return [...new Set(objects.flatMap((object) => (object?.name ? [idOf(object)] : [])))];
}

export async function instancesInState(
  program: Program,
  { cwd, flags }: Invocation,
  afterApply = false,
): Promise<Instance[]> {
  const file = (afterApply ? flags.get('state-out') : undefined) ?? flags.get('state');
  const state = await (file
    ? readFile(resolve(cwd, file)).catch(() => undefined)
    : capture(program, cwd, ['state', 'pull']));
  return inState(state && parseObject(state));
}
