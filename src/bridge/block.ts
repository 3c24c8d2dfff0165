import type { JsonObject } from '../json/value';
import type { Call, Client, Request, Response } from '../plugin/protocol';
import type { ProviderClusters } from '../proxy/provider-route';
import type { Route } from '../proxy/route';
import type { Interceptions } from '../reconcile/interceptions';
import { locate, type Outcome, type Target } from '../reconcile/target';
import type { Finding } from '../rewrite/finding';
import type { Intent, ObjectRef } from '../rewrite/intent';
import type { OwnAnswers } from './manifest/answers';
import type { Claims } from './claims';
import type { Misses } from './misses';
import type { TypedObjects } from './typed/objects';
import type { RunContext } from './run-context';

interface Common extends RunContext {
  readonly provider: Client;
  readonly ownAnswers: OwnAnswers;
  /** This call is the apply's plan of a resource. */
  readonly plansAgain?: boolean;
  /** The user's own. */
  readonly env: NodeJS.ProcessEnv;
}

/** What a refresh hands to the plan of the same manifest. */
export interface Refreshed extends Outcome {
  /** Of the last apply, before the refresh noted any drift in the state's manifest. */
  readonly intent: Intent;
  readonly notTaken: readonly Finding[];
}

export interface RoutedBlock extends Common {
  readonly state: 'routed';
  readonly clusters: ProviderClusters;
  /** Every write goes down it, the provider's or tfk's own. */
  readonly route: Route;
  readonly interceptions: Interceptions;
  /** By path, until the plan that follows. Only that knows the new manifest, which may cure a warning. */
  readonly refreshed: Map<string, Refreshed>;
  readonly claims: Claims;
  /** The definitions that this plan writes, by the subject of their kind. */
  readonly definitions: Map<string, JsonObject>;
  readonly misses: Misses;
  /** A part of the login is not known yet, and the block connects without it, as the provider would. */
  readonly partialLogin: boolean;
  readonly typedObjects: TypedObjects;
  /** Provider processes of their own, on a route that cannot write. */
  readonly rehearsals: { readonly provider: Client; readonly interceptions: Interceptions };
  /** A provider process keeps the kinds that it first saw. After this, calls reach one that started after `time`. */
  readonly renewProvider: (time: number) => void;
}

/** One provider block, in one of Terraform's walks. It is `unknown` while unknown values keep it from reaching its cluster. */
export type Block =
  | (Common & { readonly state: 'unconfigured' })
  | (Common & { readonly state: 'unknown'; readonly outage?: string })
  | (Common & { readonly state: 'unroutable' })
  | RoutedBlock;

/** Sends a request on to the provider. */
export type Forward<C extends Call> = (request: Request<C>) => Promise<Response<C>>;

/** Stands between Terraform and the provider for one kind of call. */
export type Handler<C extends Call, State extends Block['state'] = 'routed'> = (
  request: Request<C>,
  forward: Forward<C>,
  block: Extract<Block, { state: State }>,
) => Promise<Response<C>>;

export const locateIn = ({ clusters, report }: RoutedBlock, object: ObjectRef): Promise<Target | undefined> =>
  locate(object, clusters.manifest, report);

export const answersItself = ({ speedups, ownAnswers }: Block): boolean => speedups && ownAnswers.possible;
