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

export interface Candidate extends FirstPlan {
  readonly planned: ManifestResource;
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

  /** A saved plan is applied, and cannot be read. */
  readonly areUnreadable: boolean;

  constructor(saved: readonly SavedChange[] | undefined) {
    this.areUnreadable = saved === undefined;
    for (const { before, after, private: own } of (saved ?? []).filter(({ address }) => IS_MANIFEST.test(address))) {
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

  /** The plans that this call may be the second of. There are several if their manifests were unknown, or alike in two clusters. */
  candidates(
    prior: ManifestResource | undefined,
    proposed: ManifestResource,
    caller: Omit<FirstPlan, 'state' | 'private'>,
  ): Candidate[] {
    const manifest = unwrap(proposed.attributes.manifest);
    const under = (key: string) =>
      (this.byKey.get(key) ?? []).flatMap((plan): Candidate[] => {
        const mayBeOwn = plan.maker !== caller.maker && (plan.server ?? caller.server) === caller.server;
        const planned = mayBeOwn ? ManifestResource.in(plan.state) : undefined;
        return planned && isCompatible(unwrap(planned.attributes.manifest), manifest) ? [{ ...plan, planned }] : [];
      });
    const named = under(keyOf(prior, proposed));
    return named.length > 0 || prior ? named : under(UNNAMED);
  }
}
