import { createHash } from 'node:crypto';
import type { Clusters } from '../cluster/clusters';
import { messageOf } from '../errors';
import type { ProviderClusters } from '../proxy/provider-route';
import type { Endpoint } from '../proxy/route';
import { Interceptions } from '../reconcile/interceptions';
import { printable } from '../report/safe-text';
import { Message } from '../wire/protobuf';
import type { CallContext, RunContext } from './block';
import { holdsUnknown, readAttributes, withAttributes } from '../plugin/cty';
import { frame, GrpcFailure, unframe, type Answer } from '../plugin/grpc';
import { handle, isResourceCall } from './dispatch';
import type { Provider } from './installed/installed';
import type { Launcher } from '../plugin/launcher';
import type { OwnAnswers } from './manifest/answers';
import { ProviderPool } from '../plugin/pool';
import { CONFIGURE, VALIDATE_BLOCK, withDiagnostics, type Diagnostic } from '../plugin/protocol';
import { clustersOf, routedBlock, withVariables } from './routing';

/** What the instances of one provider share. */
export interface Host {
  readonly provider: Provider;
  readonly launcher: Launcher;
  readonly clusters: Clusters;
  readonly run: RunContext;
  readonly ownAnswers: OwnAnswers;
  readonly openRoute: (clusters: ProviderClusters, interceptions: Interceptions) => Endpoint;
  /** Hears of each call before it is served. */
  readonly onCall: (method: string, body: Buffer) => void;
  /** The last pool of each distinct configuration. */
  readonly pools: Map<string, ProviderPool>;
}

const ok = (message: Message): Answer => ({ status: '0', body: frame(message.encode()) });

function messageIn(answer: Answer): Message {
  if (answer.status !== '0') throw new GrpcFailure(answer);
  return Message.decode(unframe(answer.body));
}

/** One provider block, in one of Terraform's walks. */
export class ProviderInstance {
  private pool?: ProviderPool;
  private context?: CallContext;
  private unroutable = false;

  constructor(private readonly host: Host) {}

  async serve(path: string, body: Buffer): Promise<Answer> {
    const method = path.slice(path.lastIndexOf('/') + 1);
    const { pool, context } = this;
    this.host.onCall(method, body);
    if (method === 'Configure' || method === 'ConfigureProvider') return this.configure(path, body);
    if (method === 'Stop' || method === 'StopProvider') {
      await pool?.broadcast(path, body);
      return ok(new Message());
    }
    if (!pool) {
      if (/^(Validate|Prepare)/.test(method)) this.host.run.clues.validated(this);
      if (/^(Validate|Prepare)ProviderConfig$/.test(method)) return this.validateBlock(path, body);
      const answer = await this.host.launcher.unconfigured().call(path, body);
      if (method === 'GetResourceIdentitySchemas') this.host.ownAnswers.learnIdentities(messageIn(answer));
      return answer;
    }
    if (this.unroutable && isResourceCall(method) && body.includes('kubernetes_manifest'))
      this.host.run.report.missedManifests = true;
    if (!context || !isResourceCall(method)) return pool.call(path, body);
    const forward = async (request: Message) => messageIn(await pool.call(path, frame(request.encode())));
    return ok(await handle(method, Message.decode(unframe(body)), forward, context));
  }

  private async validateBlock(path: string, body: Buffer): Promise<Answer> {
    const request = Message.decode(unframe(body));
    const block = readAttributes(request, VALIDATE_BLOCK.config);
    const complete = block
      ? withAttributes(request, VALIDATE_BLOCK.config, withVariables(block, this.host.clusters.options.env))
      : request;
    return this.host.launcher.unconfigured().call(path, frame(complete.encode()));
  }

  private async configure(path: string, body: Buffer): Promise<Answer> {
    const { launcher, pools } = this.host;

    this.host.run.clues.configured(this);
    const { request, warnings } = this.route(Message.decode(unframe(body)));
    const routed = this.context !== undefined;
    this.unroutable = warnings.length > 0;
    this.pool = new ProviderPool(
      () => launcher.start(routed),
      (process) => process.call(path, frame(request.encode())),
      () => (this.host.run.speedups ? (this.context?.interceptions.recentRequests ?? 0) : 0),
    );
    // The same configuration again means that the walk before this one is over.
    const key = createHash('sha256').update(body).digest('hex');
    pools.get(key)?.stopIdle();
    pools.set(key, this.pool);
    return ok(withDiagnostics(messageIn(await this.pool.configured()), CONFIGURE.diagnostics, warnings));
  }

  /** A block that holds unknowns, names no cluster or cannot be reproduced reaches the provider untouched. */
  private route(request: Message): { request: Message; warnings: Diagnostic[] } {
    const { provider, run, openRoute } = this.host;
    try {
      const block = readAttributes(request, CONFIGURE.config);
      const clusters = block && !holdsUnknown(block) && clustersOf(block, provider, this.host.clusters);
      if (!clusters) return { request, warnings: [] };
      const interceptions = new Interceptions();
      const routed = withAttributes(request, CONFIGURE.config, routedBlock(block, openRoute(clusters, interceptions)));
      this.context = { ...run, clusters, interceptions, ownAnswers: this.host.ownAnswers, refreshed: new Map() };
      return { request: routed, warnings: [] };
    } catch (error) {
      const detail = `The provider connects by itself, and its plans are not corrected, because ${printable(messageOf(error))}`;
      return { request, warnings: [{ severity: 'warning', summary: 'tfk cannot route this provider block', detail }] };
    }
  }
}
