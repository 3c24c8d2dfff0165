import { succeeded, type ApiRequest, type Reply, type Send } from '../../../cluster/api';
import { without } from '../../../json/path';
import { parseObject, toBytes } from '../../../json/text';
import type { Json, JsonObject } from '../../../json/value';
import { apply, readBeforeWrite } from '../../../reconcile/apply';
import { objectIn, unlessItThrows, type Outcome, type Target } from '../../../reconcile/target';
import { withoutStaleStatus } from '../../../rewrite/view/progress';
import type { Needs } from '../../block';
import type { ManifestResource } from '../resource';
import { FieldMove } from '../../../reconcile/take';
import type { Finding } from '../../../rewrite/view/finding';
import type { Intent } from '../../../rewrite/intent/intent';
import { notTaken, type Wanted } from '../../../rewrite/takeover/take';
import { wantedBy } from '../taking';
import { untypableMaps } from '../../../object/types';

export type Writes = Needs<'command' | 'config' | 'interceptions' | 'report' | 'route'>;

/** The write of one planned manifest. Its request is answered here, whether the provider sends it or tfk does. */
export class ManifestWrite {
  /** The object as it was read just before an update. */
  before?: JsonObject;
  outcome?: Outcome;
  leftWithOthers: Finding[] = [];
  /** A takeover broke off between its two requests, and could not be undone. */
  isHalfTaken = false;

  constructor(
    readonly target: Target,
    readonly planned: ManifestResource,
    readonly prior: ManifestResource | undefined,
    readonly block: Writes,
  ) {}

  during<T>(call: () => Promise<T>): Promise<T> {
    let sending: Promise<Reply> | undefined;
    const answer: Send = (request) => (sending = this.answer(request));
    // A provider may crash while its request is under way, and what that wrote has to reach the state.
    return this.block.interceptions
      .during('PATCH', this.target.path, answer, call)
      .finally(() => sending?.catch(() => {}));
  }

  private readonly answer: Send = async (request) => {
    const { target, planned, prior, block } = this;
    const sent = request.body && parseObject(request.body);
    const intent = unlessItThrows(block.report, planned.ref, () =>
      planned.intent(target.shape, block.config, prior, sent),
    );
    if (!intent) return target.cluster.send(request);
    const wanted = prior && wantedBy(prior, intent, block);
    const reply = wanted ? await this.takeAndWrite(request, intent, wanted) : await this.write(request, intent);
    return this.typable(reply);
  };

  private async write(request: ApiRequest, intent: Intent): Promise<Reply> {
    // Before a create, the sender has just seen that there is no such object.
    const { live, refused } = this.prior ? await readBeforeWrite(this.target) : {};
    if (refused) return refused;
    this.before = live;
    this.outcome = await apply(this.target, request, intent, live);
    return this.outcome.reply;
  }

  private async takeAndWrite(request: ApiRequest, intent: Intent, wanted: Wanted): Promise<Reply> {
    const move = new FieldMove(this.target, intent);
    try {
      const { live, refused } = await move.make(wanted);
      if (refused) return refused;
      this.before = live;
      this.outcome = await apply(this.target, request, intent, live);
      this.leftWithOthers = notTaken(intent, move.taken);
      return this.outcome.reply;
    } finally {
      if (!this.outcome || !succeeded(this.outcome.reply)) this.isHalfTaken = !(await move.undo());
    }
  }

  /** The object as the cluster has accepted it, in the form that the provider is shown. */
  get written(): JsonObject | undefined {
    return this.outcome && (this.outcome.view?.object ?? objectIn(this.outcome.reply));
  }

  /** The provider would crash on some of the object's maps, and is kept from seeing them. */
  get hidesMaps(): boolean {
    return untypableMaps(this.target.shape, this.outcome?.view?.object ?? this.planned.manifest).length > 0;
  }

  /** The answers to the reads of a `wait` block. */
  readonly readForWait: Send = async (request) => {
    const reply = await this.target.cluster.send(request);
    const live = objectIn(reply);
    const current = live && withoutStaleStatus(live, this.outcome?.live);
    return this.typable(current && current !== live ? { ...reply, body: toBytes(current) } : reply);
  };

  private typable(reply: Reply): Reply {
    const object = this.hidesMaps && objectIn(reply);
    return object
      ? { ...reply, body: toBytes(untypableMaps(this.target.shape, object).reduce<Json>(without, object)) }
      : reply;
  }
}
