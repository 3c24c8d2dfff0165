import type { Send } from '../cluster/api';
import type { JsonObject } from '../json/value';
import type { Attributes } from '../plugin/cty';
import type { Call, Client, Request, Response } from '../plugin/protocol';
import type { ProviderClusters } from '../proxy/provider-route';
import type { Route } from '../proxy/route';
import type { Interceptions } from '../reconcile/interceptions';
import type { FindsProven } from '../reconcile/proofs';
import type { Provenance } from '../report/evidence';
import type { Kept } from '../report/report';
import type { Effect } from '../rewrite/write/effect';
import type { Claims } from './claims';
import type { Misses } from './misses';
import type { ClusterRecord } from './objects';
import type { OwnAnswers } from './own-answers';
import type { RunContext } from './run-context';

/** What a handler has decided. `traced.ts` has the words for each. */
export interface Decision {
  readonly kind:
    | 'own'
    | 'provider'
    | 'empty'
    | 'first'
    | 'repeat'
    | 'drafted'
    | 'create'
    | 'delete'
    | 'open'
    | 'trace'
    | 'unchecked'
    | 'refuse';
  readonly why?: string;
}

interface Common extends RunContext {
  readonly provider: Client;
  readonly ownAnswers: OwnAnswers;
  /** The user's own variables, which a routed provider does not get. */
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  /** Private to this run, and deleted with it. */
  readonly folder: string;
  /** Takes what the server says that this call's plan will do to the cluster. */
  readonly noteEffects: (effects: readonly Effect[] | undefined) => void;
  /** Takes an object as this call's first plan has seen it. */
  readonly noteSeen: (live: JsonObject | undefined) => void;
  /** This call is an apply, so the whole plan is known. */
  readonly isApplying: boolean;
  readonly provenance: Provenance;
  /** What this call has to tell. Terraform gets it with the answer. */
  readonly untold: Kept[];
  /** For the log of this call. */
  readonly noteDecision: (decision: Decision) => void;
  readonly noteForwarded: () => void;
}

export interface RoutedBlock extends Common {
  readonly state: 'routed';
  readonly clusters: ProviderClusters;
  /** Every write goes down it, the provider's or tfk's own. */
  readonly route: Route;
  readonly interceptions: Interceptions;
  readonly objects: ClusterRecord;
  readonly claims: Claims;
  readonly misses: Misses;
  /** A part of the login is not known yet, and the block connects without it, as the provider would. */
  readonly partialLogin: boolean;
  /** The provider block, as the user gave it. */
  readonly settings: Attributes;
  /** Provider processes of their own, on a route that cannot write. */
  readonly rehearsals: { readonly provider: Client; readonly interceptions: Interceptions };
  /** Has a process of its own make this apply, with `send` in the cluster's place. No request says which release it is for. */
  readonly rehearseApart: (request: Request<'apply'>, send: Send) => Promise<Response<'apply'>>;
  /** Asks about the cluster's kinds once in this walk. That holds while nothing is written. */
  readonly askOnce: Send;
  /** The same for the lists in which releases find their unchanged objects. */
  readonly proven: FindsProven;
  /** A provider process keeps the kinds that it first saw. After this, calls reach one that started after `time`. */
  readonly renewProvider: (time: number) => void;
}

/** One provider block, in one of Terraform's walks. It is `unknown` while unknown values keep it from reaching its cluster. */
export type Block =
  | (Common & { readonly state: 'unconfigured' | 'unroutable' })
  | (Common & { readonly state: 'unknown'; readonly objects: ClusterRecord; readonly outage?: string })
  | RoutedBlock;

/** The members of a block that a function may use. */
export type Needs<Member extends keyof RoutedBlock> = Pick<RoutedBlock, Member>;

/** Sends a request on to the provider. */
export type Forward<C extends Call> = (request: Request<C>) => Promise<Response<C>>;

/** Stands between Terraform and the provider for one kind of call. */
export type Handler<C extends Call, Context = object> = (
  request: Request<C>,
  forward: Forward<C>,
  block: Context,
) => Promise<Response<C>>;
