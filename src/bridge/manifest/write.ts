import type { Send } from '../../cluster/api';
import { parseObject } from '../../json/text';
import { apply, readBeforeWrite } from '../../reconcile/apply';
import { unlessItThrows, type Outcome, type Target } from '../../reconcile/target';
import type { RoutedBlock } from '../block';
import type { ManifestResource } from './resource';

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
    // Before a create, the sender has just seen that there is no such object.
    const { live, refused } = prior ? await readBeforeWrite(target) : {};
    if (refused) return refused;
    this.outcome = await apply(target, request, intent, live);
    return this.outcome.reply;
  };
}
