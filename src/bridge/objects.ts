import type { ObjectRef } from '../identity/id';
import type { JsonObject } from '../json/value';
import type { DynamicValue } from '../plugin/tfplugin_pb';
import type { Expectations } from '../proxy/patience';
import type { Intent } from '../rewrite/intent/intent';
import type { Reveal } from '../rewrite/view/compare';
import type { Finding } from '../rewrite/view/finding';
import type { ReleaseRecord } from './helm/known';
import type { Marks } from './manifest/marks';
import { MissingKinds } from './missing-kinds';

/** Terraform gives a provider no address. Two resources may share an object, so each also has a key within it. */
export interface ResourceKey {
  readonly object: string;
  /** Empty for a create. */
  readonly resource: string;
}

/** What a refresh hands to the plan. Only that knows the new configuration, which may cure a warning. */
export interface Refreshed {
  /** The manifest of the last apply, as an intent. */
  readonly intent?: Intent;
  readonly live?: JsonObject;
  readonly warnings?: readonly Finding[];
  readonly reveals?: readonly Reveal[];
  readonly marks?: Marks;
  /** A finding for each field that `marks` lists as taken. */
  readonly taking?: readonly Finding[];
  /** Of the taken values, those that stay as they are. */
  readonly staying?: readonly string[];
}

/** Terraform plans each change again during the apply. That second plan may only fill in what the first left unknown. */
export interface FirstPlan {
  /** Undefined for an empty plan. */
  readonly state?: DynamicValue;
  readonly private: Uint8Array;
  /** What it was made from: a digest of a manifest's `object`, or a typed resource's configuration. */
  readonly basis?: string | DynamicValue;
  /** The provider block that made it, in that walk. None made a saved plan. */
  readonly maker?: object;
  /** The plan's cluster or name was unknown, or a test made it. So a call that fits it may be another resource's first plan. */
  readonly isAmbiguous?: boolean;
}

export interface Seen {
  readonly path: string;
  readonly live: JsonObject;
}

interface ObjectRecord {
  /** By resource. Each lasts until its plan. */
  readonly refreshes: Map<string, Refreshed>;
  readonly plans: Map<string, FirstPlan[]>;
  /** Of a typed resource: the object as the provider last read it, and the plan's findings, which its apply leaves standing. */
  seen?: Seen;
  findings?: readonly Finding[];
  release?: ReleaseRecord;
}

/** What a pass knows of one cluster. */
export class ClusterRecord implements Expectations {
  private readonly objects = new Map<string, ObjectRecord>();
  /** The definitions and namespaces that are planned and not written yet, with their manifests where those are known. */
  readonly coming = new Map<string, JsonObject | undefined>();
  /** By id, the objects that the plan deletes so far. Terraform plans a resource after those that it depends on. */
  readonly going = new Map<string, ObjectRef>();
  /** A resource that has been planned creates an object or changes a definition, which a later one may need. */
  isGaining = false;
  /** The groups of the definitions that the plan writes so far. */
  readonly redefined = new Set<string>();
  /** Of typed resources: whether the server has a nested block by default. Fifty Deployments have one `strategy`. */
  readonly defaultBlocks = new Map<string, Promise<boolean>>();
  readonly missingKinds = new MissingKinds(this);

  /** `unplaced` holds what was planned without a known cluster, and so may be meant for this one. */
  constructor(
    readonly server: string,
    private readonly unplaced?: ClusterRecord,
  ) {}

  of(object: string): ObjectRecord {
    const record = this.objects.get(object) ?? { refreshes: new Map(), plans: new Map() };
    this.objects.set(object, record);
    return record;
  }

  noteRefresh({ object, resource }: ResourceKey, refreshed: Refreshed): void {
    const { refreshes, plans } = this.of(object);
    refreshes.set(resource, refreshed);
    // `terraform test` plans the same resource in one run after another.
    plans.delete(resource);
  }

  takeRefresh({ object, resource }: ResourceKey): Refreshed | undefined {
    const { refreshes } = this.of(object);
    const refreshed = refreshes.get(resource);
    refreshes.delete(resource);
    return refreshed;
  }

  notePlan({ object, resource }: ResourceKey, plan: FirstPlan): void {
    const { plans } = this.of(object);
    plans.set(resource, [...(plans.get(resource) ?? []), plan]);
  }

  /** The plans that this call may be the second of. A refresh comes only before a first plan, and a walk plans a resource once. */
  firstPlans(key: ResourceKey, caller: object): FirstPlan[] {
    const { refreshes, plans } = this.of(key.object);
    if (refreshes.has(key.resource)) return [];
    const own = (plans.get(key.resource) ?? []).filter(({ maker }) => maker !== caller);
    return [...own, ...(this.unplaced?.firstPlans(key, caller) ?? [])];
  }

  expects(awaited: string): boolean {
    return this.coming.has(awaited) || this.unplaced?.expects(awaited) === true;
  }

  stopExpecting(awaited: string): void {
    this.coming.delete(awaited);
    this.unplaced?.stopExpecting(awaited);
  }
}

/** One record for each cluster and object. */
export class Records {
  /** For a provider block that is unknown, and for a saved plan, which names no cluster. */
  readonly unplaced = new ClusterRecord('');
  /** Who had written the objects that the plan changes, as digests. */
  readonly writers = new Set<string>();
  private readonly clusters = new Map<string, ClusterRecord>();

  /** A saved plan is applied, and the types that it gave `object` cannot be read. */
  constructor(readonly lackTypes = false) {}

  of(server: string): ClusterRecord {
    const record = this.clusters.get(server) ?? new ClusterRecord(server, this.unplaced);
    this.clusters.set(server, record);
    return record;
  }
}
