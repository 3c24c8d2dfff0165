import { createHash } from 'node:crypto';
import type { Clusters } from '../cluster/clusters';
import { messageOf } from '../errors';
import { attributesIn, dynamicValue } from '../plugin/cty';
import { warning, withDiagnostics } from '../plugin/diagnostics';
import type { Answer } from '../plugin/grpc';
import type { Launcher } from '../plugin/launcher';
import { ProviderPool } from '../plugin/pool';
import {
  answerWith,
  callAt,
  Client,
  requestIn,
  responseOf,
  type Call,
  type Request,
  type Response,
} from '../plugin/protocol';
import { askingOnce } from '../proxy/discovery';
import type { ProviderClusters } from '../proxy/provider-route';
import { rehearsalRoute, REHEARSED } from '../proxy/rehearsal-route';
import { closedRoute, type Endpoint, type Route } from '../proxy/route';
import { Interceptions } from '../reconcile/interceptions';
import { provenIn } from '../reconcile/proofs';
import { provenanceOf } from '../report/evidence';
import { printable } from '../report/safe-text';
import { trace } from '../report/trace';
import type { Provider } from '../terraform/installed/installed';
import type { Block } from './block';
import { Claims } from './claims';
import { dispatch } from './dispatch';
import type { Family } from './family';
import { Misses } from './misses';
import type { OwnAnswers } from './own-answers';
import { clustersOf, explainingExpiry, type Connecting } from './routing';
import type { RunContext } from './run-context';
import { traced } from './traced';
import { watchingTypedReads } from './typed/read';
import { tryLogin, UNKNOWN_CLUSTER, unknownPartOf } from './unknown-cluster';

type Pool = ProviderPool<Response<'configure'>>;

/** What the instances of one provider share. */
export interface Host {
  readonly provider: Provider<Family>;
  readonly protocol: number;
  readonly folder: string;
  readonly launcher: Launcher;
  readonly clusters: Clusters;
  readonly run: RunContext;
  readonly ownAnswers: OwnAnswers;
  readonly routeFor: (clusters: ProviderClusters, interceptions: Interceptions) => Route;
  readonly open: (route: Route) => Endpoint;
  /** Hears of each call before it is served. */
  readonly onCall: (call: Call | undefined, body: Buffer) => void;
  /** The last pools of each distinct configuration. */
  readonly pools: Map<string, Pool[]>;
}

/** What client-go lets one process send in a second, after a burst of ten. */
const THROTTLE = 5;

/** Terraform's connection to one provider block. It keeps the block's state and processes. */
export class ProviderInstance {
  private block: Block;
  private readonly pools: Pool[] = [];

  constructor(private readonly host: Host) {
    const provider = new Client(host.protocol, (path, body) => host.launcher.unconfigured().call(path, body));
    const { run, ownAnswers, clusters } = host;
    const { env, cwd } = clusters.options;
    const unheard = {
      noteEffects: () => {},
      noteSeen: () => {},
      noteDecision: () => {},
      noteForwarded: () => {},
      provenance: provenanceOf(''),
      untold: [],
      isApplying: false,
    };
    this.block = { ...run, ...unheard, state: 'unconfigured', provider, ownAnswers, env, cwd, folder: host.folder };
  }

  async serve(path: string, body: Buffer): Promise<Answer> {
    const call = callAt(path);
    this.host.onCall(call, body);
    if (call === 'configure') {
      const response = await this.configure(body);
      trace(
        () =>
          `call Configure of ${this.host.provider.address} ${this.host.provider.version}: the block is ${this.block.state}`,
      );
      return answerWith(call, response);
    }
    if (call === 'stop') {
      await Promise.all(this.pools.map((pool) => pool.broadcast(path, body)));
      return answerWith(call, responseOf(call));
    }
    return traced(path, body, this.block, (block) => dispatch(this.host.provider.family.rows, block, path, body));
  }

  private async configure(body: Buffer): Promise<Response<'configure'>> {
    const { provider, clusters, pools, run } = this.host;
    // The same configuration again means that the walk before this one is over.
    const key = createHash('sha256').update(body).digest('hex');
    for (const pool of pools.get(key) ?? []) pool.stopIdle();
    pools.set(key, this.pools);

    const request = requestIn('configure', body);
    const given = attributesIn(request.config) ?? {};
    run.clues.configured(given);
    const connecting = await provider.family.connecting(given, this.block.provider);
    const { settings } = connecting;
    const unknown = unknownPartOf(settings);
    let upstream: ProviderClusters | undefined;
    try {
      upstream =
        unknown === 'server' ? undefined : clustersOf(settings, provider.family.sides, provider.version, clusters);
    } catch (error) {
      if (unknown) return this.leaveUnknown(request, connecting);
      const detail = `The provider connects by itself, and its plans are not corrected, because ${printable(messageOf(error))}`;
      const response = await this.leaveUnrouted(request);
      if (!provider.family.isOptional)
        return withDiagnostics(response, [warning('tfk cannot route this provider block', detail)]);
      run.report.notice(`a block of ${provider.address} is left to Terraform, because ${messageOf(error)}`);
      return response;
    }
    if (!upstream) return unknown ? this.leaveUnknown(request, connecting) : this.leaveUnrouted(request);
    const login = unknown ? await tryLogin(upstream, settings) : 'accepted';
    if (login === 'accepted') return this.route(request, connecting, upstream, unknown !== undefined);
    // A server that cannot be reached may be yet to come, so new resources can still be planned.
    return this.leaveUnknown(request, connecting, login === 'refused' ? undefined : login.outage);
  }

  private route(
    request: Request<'configure'>,
    { settings, routed }: Connecting,
    upstream: ProviderClusters,
    partialLogin: boolean,
  ) {
    const { routeFor, open, run, provider } = this.host;
    const objects = run.records.of(upstream.manifest.connection.server);
    if (!run.report.clusters.includes(objects.server)) run.report.clusters.push(objects.server);
    const [interceptions, misses] = [new Interceptions(), new Misses()];
    const own = provider.family.route?.(upstream.typed, objects, run.switches.speedups);
    const watched = misses.watching(own ?? watchingTypedReads(routeFor(upstream, interceptions), objects));
    const route = run.command.appliesSavedPlan && settings.token ? explainingExpiry(watched, run.report) : watched;
    const { pool, client } = this.addPool({ ...request, config: dynamicValue(routed(open(route))) }, interceptions);
    const [rehearsed, { typed }] = [new Interceptions(), upstream];
    const stage = open(rehearsalRoute(typed.send, rehearsed));
    const rehearsing = this.addPool({ ...request, config: dynamicValue(routed(stage)) }, rehearsed);
    this.block = {
      ...this.block,
      state: 'routed',
      provider: client,
      clusters: upstream,
      route,
      interceptions,
      objects,
      claims: new Claims(),
      misses,
      partialLogin,
      settings: attributesIn(request.config) ?? {},
      rehearsals: { provider: rehearsing.client, interceptions: rehearsed },
      rehearseApart: (applying, send) => {
        const config = dynamicValue(routed(open({ ...closedRoute(REHEARSED), send })));
        return this.applyApart({ ...request, config }, applying);
      },
      askOnce: askingOnce(typed.ask),
      proven: provenIn(typed),
      renewProvider: (time) => {
        if (pool.renew(time)) interceptions.generation++;
      },
    };
    return pool.configured();
  }

  /** In a process of its own, which an interrupt ends at once. It writes nothing, so there is nothing to finish. */
  private applyApart(configuring: Request<'configure'>, applying: Request<'apply'>): Promise<Response<'apply'>> {
    const { launcher, protocol, run } = this.host;
    return launcher.inOwnProcess(run.interrupted, async (process) => {
      const client = new Client(protocol, (path, body) => process.call(path, body));
      await client.call('configure', configuring);
      return client.call('apply', applying);
    });
  }

  /** Left alone, the provider would fall back on localhost, or on the cluster that a variable names. */
  private leaveUnknown(request: Request<'configure'>, { routed }: Connecting, outage?: string) {
    const { run, provider } = this.host;
    if (!provider.family.plansWithoutCluster) return this.leaveUnrouted(request);
    const nowhere = this.host.open(closedRoute(UNKNOWN_CLUSTER));
    const config = dynamicValue(routed(nowhere));
    const { pool, client } = this.addPool({ ...request, config }, new Interceptions());
    this.block = { ...this.block, state: 'unknown', provider: client, objects: run.records.unplaced, outage };
    return pool.configured();
  }

  /** The block reaches the provider untouched, with the user's own variables. */
  private leaveUnrouted(request: Request<'configure'>) {
    const { pool, client } = this.addPool(request);
    this.block = { ...this.block, state: 'unroutable', provider: client };
    return pool.configured();
  }

  /** Only a routed pool has `interceptions`. It starts no process until it is called. */
  private addPool(request: Request<'configure'>, interceptions?: Interceptions): { pool: Pool; client: Client } {
    const { launcher, protocol, run } = this.host;
    const pool = new ProviderPool(
      () => launcher.start(interceptions !== undefined),
      (process) => new Client(protocol, (path, body) => process.call(path, body)).call('configure', request),
      (processes) => run.switches.speedups && (interceptions?.recentRequests ?? 0) >= (THROTTLE - 1) * processes,
    );
    this.pools.push(pool);
    return { pool, client: new Client(protocol, (path, body) => pool.call(path, body)) };
  }
}
