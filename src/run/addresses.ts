import type { Results } from '../report/report';
import type { ObjectRef } from '../rewrite/intent';
import { typedKey } from '../rewrite/typed/key';
import type { Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { instancesInPlan, instancesInState, keysOf } from './instances';

/** Terraform tells a provider no address. An object that two addresses could mean, as in two clusters, gets none. */
export async function withAddresses(results: Results, program: Program, invocation: Invocation): Promise<Results> {
  if (![...results.findings, ...results.notes].some(({ object }) => object)) return results;
  const addresses = new Map<string, Set<string>>();
  const instances = (await instancesInPlan(program, invocation)) ?? (await instancesInState(program, invocation));
  for (const instance of instances)
    for (const key of keysOf(instance)) addresses.set(key, new Set(addresses.get(key)).add(instance.address));
  const addressed = <T extends { object?: ObjectRef }>(each: T): T => {
    const [address, other] = (each.object && addresses.get(typedKey(each.object.kind, each.object))) ?? [];
    return address && !other ? { ...each, address } : each;
  };
  return { ...results, findings: results.findings.map(addressed), notes: results.notes.map(addressed) };
}
