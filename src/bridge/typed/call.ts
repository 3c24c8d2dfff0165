import { isUtf8 } from 'node:buffer';
import { refOf, type ObjectRef } from '../../identity/id';
import type { JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, plainJson, type Attributes } from '../../plugin/cty';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import type { Place } from '../../rewrite/walk/place';
import type { Forward, Needs } from '../block';
import type { Seen } from '../objects';
import type { Tells } from '../warnings';
import { outlineOf, unsealing } from './outline';
import { privateIn, recoded, type LastApplied } from './private';
import { bytesIn } from './secret/lossy';
import { rootOf, typedId, type FindsSchemas } from './subject';

export type Plans = FindsSchemas &
  Tells &
  Needs<
    | 'objects'
    | 'provider'
    | 'rehearsals'
    | 'command'
    | 'switches'
    | 'settings'
    | 'noteEffects'
    | 'noteSeen'
    | 'records'
    | 'surroundings'
  >;

/** The live object, with its schema. */
export interface Found extends Seen {
  readonly object: ObjectRef;
  readonly root: Place;
}

/** One call to plan an update. What it may have to ask, it asks once, and only if needed. */
export class UpdateCall {
  readonly key: string;
  readonly last?: LastApplied;
  readonly outline: JsonObject;
  private finding?: Promise<Found | undefined>;
  private readonly creates = new Map<Attributes, Promise<Response<'plan'>>>();

  constructor(
    readonly request: Request<'plan'>,
    readonly prior: Attributes,
    readonly config: Attributes,
    readonly forward: Forward<'plan'>,
    readonly block: Plans,
  ) {
    this.key = typedId(request.typeName, plainJson(prior));
    const { applied } = privateIn(request);
    this.last = applied && recoded(applied, unsealing([config, prior]));
    this.outline = outlineOf(config);
  }

  get seen(): Seen | undefined {
    return this.block.objects.of(this.key).seen;
  }

  /** Bytes that are not UTF-8 would not survive a change of the plan. The write keeps them all the same. */
  get mayChangePlan(): boolean {
    return bytesIn(attributesIn(this.request.prior, true)?.data).every(([, bytes]) => isUtf8(bytes));
  }

  find(): Promise<Found | undefined> {
    return (this.finding ??= this.read());
  }

  private async read(): Promise<Found | undefined> {
    const { typeName, prior: state, identity, private: own } = this.request;
    if (!this.seen)
      await this.block.provider.call('read', requestOf('read', { typeName, state, identity, private: own }));
    const { seen } = this;
    const root = seen && (await rootOf(seen.live, this.block));
    return root && { ...seen, object: refOf(seen.live), root };
  }

  /** The provider's plan of a create. It has the provider's defaults, and is unknown where the cluster decides. */
  planCreate(config: Attributes): Promise<Response<'plan'>> {
    const [prior, value] = [dynamicValue(null), dynamicValue(config)];
    const request = { ...this.request, prior, config: value, proposed: value, identity: undefined };
    const plan = this.creates.get(config) ?? this.block.provider.call('plan', request);
    this.creates.set(config, plan);
    return plan;
  }

  async created(config: Attributes): Promise<Attributes | undefined> {
    return attributesIn((await this.planCreate(config)).state);
  }
}
