import { createHash } from 'node:crypto';
import { create } from '@bufbuild/protobuf';
import { fingerprint } from '../../json/value';
import { unwrap } from '../../plugin/cty';
import { isCompatible } from '../../plugin/cty-compatible';
import { DynamicValueSchema, type DynamicValue } from '../../plugin/tfplugin_pb';
import { keyOfObject } from '../../rewrite/intent';
import type { SavedChange } from '../../terraform/plan-file';
import { namesAnObject } from './replacement';
import { ManifestResource } from './resource';

export interface FirstPlan {
  readonly state: DynamicValue;
  readonly private: Uint8Array;
  /** Undefined if the cluster was unknown, and in a saved plan. */
  readonly server?: string;
  /** Stands for the provider block, in the walk that made it. */
  readonly maker?: object;
}

const UNNAMED = 'unnamed';
const IS_MANIFEST = /(^|\.)kubernetes_manifest\.[^.[]+(\[.*\])?$/s;

/** Terraform gives a provider no address. An update goes by the state that it starts from, and a create by its object. */
function keyOf(prior: ManifestResource | undefined, planned: ManifestResource): string {
  if (prior) return createHash('sha256').update(fingerprint(prior.content)).digest('base64');
  return namesAnObject(planned) ? keyOfObject(planned.ref) : UNNAMED;
}

/** The changes to manifests that were planned, in this process or in the saved plan that it applies. */
export class FirstPlans {
  private readonly byKey = new Map<string, FirstPlan[]>();

  constructor(saved: readonly SavedChange[] = []) {
    for (const { before, after, private: own } of saved.filter(({ address }) => IS_MANIFEST.test(address))) {
      const state = create(DynamicValueSchema, { msgpack: after });
      const prior = before && ManifestResource.in(create(DynamicValueSchema, { msgpack: before }));
      const planned = ManifestResource.in(state);
      if (planned) this.add(prior, planned, { state, private: own });
    }
  }

  add(prior: ManifestResource | undefined, proposed: ManifestResource, plan: FirstPlan): void {
    const key = keyOf(prior, proposed);
    this.byKey.set(key, [...(this.byKey.get(key) ?? []), plan]);
  }

  /** The plan that this call repeats, if any. `mayBeOwn` leaves out those that other provider blocks made. */
  find(
    prior: ManifestResource | undefined,
    proposed: ManifestResource,
    mayBeOwn: (plan: FirstPlan) => boolean,
  ): FirstPlan | undefined {
    const manifest = unwrap(proposed.attributes.manifest);
    const fits = (plan: FirstPlan) => {
      const planned = mayBeOwn(plan) && ManifestResource.in(plan.state);
      return planned && isCompatible(unwrap(planned.attributes.manifest), manifest);
    };
    const named = this.byKey.get(keyOf(prior, proposed))?.filter(fits) ?? [];
    const candidates = named.length > 0 || prior ? named : (this.byKey.get(UNNAMED)?.filter(fits) ?? []);
    const last = candidates.at(-1);
    // A saved plan may hold one manifest for two clusters whose schemas differ.
    const agree = candidates.every((each) => each.server || (last && isSameObject(each, last)));
    return agree ? last : undefined;
  }
}

function isSameObject(a: FirstPlan, b: FirstPlan): boolean {
  const [one, other] = [a, b].map(({ state }) => ManifestResource.in(state)?.object);
  return a === b || (one !== undefined && other !== undefined && isCompatible(one, other) && isCompatible(other, one));
}
