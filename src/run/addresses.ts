import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { typedKey } from '../rewrite/typed/key';
import { valueAt } from '../json/path';
import { parseObject, toText } from '../json/text';
import { field, itemsOf, textOf, type Json, type Maybe } from '../json/value';
import type { Results } from '../report/report';
import { refOf, type ObjectRef } from '../rewrite/intent';
import { capture } from '../terraform/capture';
import { planFileOf, type Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';

interface Instance {
  readonly address: string;
  readonly type: string;
  readonly attributes: Maybe;
}

function inState(state: Maybe): Instance[] {
  const resources = itemsOf(field(state, 'resources')).filter((each) => field(each, 'mode') === 'managed');
  return resources.flatMap((resource) => {
    const [module, type = '', name] = ['module', 'type', 'name'].map((key) => textOf(field(resource, key)));
    return itemsOf(field(resource, 'instances')).map((instance) => {
      const key = field(instance, 'index_key');
      const address = [module, type, name].filter(Boolean).join('.') + (key === undefined ? '' : `[${toText(key)}]`);
      return { address, type, attributes: field(instance, 'attributes') };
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

function keysOf({ type, attributes }: Instance): string[] {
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

async function instancesOf(program: Program, invocation: Invocation): Promise<Instance[]> {
  const { cwd, flags } = invocation;
  const [planFile, stateFile] = [planFileOf(invocation), flags.get('state-out') ?? flags.get('state')];
  const plan = planFile && (await capture(program, cwd, ['show', '-json', resolve(cwd, planFile)]));
  if (plan) return inPlan(parseObject(plan));
  const state = await (stateFile
    ? readFile(resolve(cwd, stateFile)).catch(() => undefined)
    : capture(program, cwd, ['state', 'pull']));
  return inState(state && parseObject(state));
}

/** Terraform tells a provider no address. An object that two addresses could mean, as in two clusters, gets none. */
export async function withAddresses(results: Results, program: Program, invocation: Invocation): Promise<Results> {
  if (![...results.findings, ...results.notes].some(({ object }) => object)) return results;
  const addresses = new Map<string, Set<string>>();
  for (const instance of await instancesOf(program, invocation))
    for (const key of keysOf(instance)) addresses.set(key, new Set(addresses.get(key)).add(instance.address));
  const addressed = <T extends { object?: ObjectRef }>(each: T): T => {
    const [address, other] = (each.object && addresses.get(typedKey(each.object.kind, each.object))) ?? [];
    return address && !other ? { ...each, address } : each;
  };
  return { ...results, findings: results.findings.map(addressed), notes: results.notes.map(addressed) };
}
