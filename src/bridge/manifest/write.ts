import type { Reply, Send } from '../../cluster/api';
import { without } from '../../json/path';
import { parseObject, toBytes } from '../../json/text';
import type { Json } from '../../json/value';
import { apply, readBeforeWrite } from '../../reconcile/apply';
import { objectIn, unlessItThrows, type Outcome, type Target } from '../../reconcile/target';
import type { RoutedBlock } from '../block';
import type { ManifestResource } from './resource';
import { takeFields } from '../../reconcile/take';
import { markedIn } from './taking';
import { untypableMaps } from './typing';

/** The write of one planned manifest. Its request is answered here, whether the provider sends it or tfk does. */
export class ManifestWrite {
  outcome?: Outcome;

  constructor(
    readonly target: Target,
    readonly planned: ManifestResource,
    readonly prior: ManifestResource | undefined,
    readonly block: RoutedBlock,
  ) {}

  during<T>(call: () => Promise<T>): Promise<T> {
    return this.block.interceptions.during('PATCH', this.target.path, this.answer, call);
  }

  private readonly answer: Send = async (request) => {
    const { target, planned, prior, block } = this;
    const sent = request.body && parseObject(request.body);
    const intent = unlessItThrows(block.report, planned.ref, () => planned.intent(target.shape, block, prior, sent));
    if (!intent) return target.cluster.send(request);
    const wanted = prior && markedIn(prior);
    // Before a create, the sender has just seen that there is no such object.
    const { live, refused } = wanted
      ? await takeFields(target, intent, wanted)
      : prior
        ? await readBeforeWrite(target)
        : {};
    if (refused) return refused;
    this.outcome = await apply(target, request, intent, live);
    return this.typable(this.outcome.reply);
  };

  /** The provider would crash on some of the object's maps, and is kept from seeing them. */
  get hidesMaps(): boolean {
    return (
      this.block.openPlan &&
      untypableMaps(this.target.shape, this.outcome?.view?.object ?? this.planned.manifest).length > 0
    );
  }

  readonly readTypable: Send = async (request) => this.typable(await this.target.cluster.send(request));

  private typable(reply: Reply): Reply {
    const object = this.hidesMaps && objectIn(reply);
    return object
      ? { ...reply, body: toBytes(untypableMaps(this.target.shape, object).reduce<Json>(without, object)) }
      : reply;
  }
}
