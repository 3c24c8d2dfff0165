import { error, type Diagnostic } from '../../plugin/diagnostics';
import type { Target } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { printable } from '../../report/safe-text';
import { GAVE_WAY } from '../../terraform/second-pass';
import type { RoutedBlock } from '../block';
import { unknownFieldsIn } from './choose-plan';
import { findKind, type Kind } from './find-kind';
import { neverCame, neverComing, subjectOfKind } from './missing-kind';
import type { ManifestResource } from './resource';

export const gaveWay = (detail: string): Diagnostic => error(`tfk: ${GAVE_WAY}`, printable(detail));

/** Waits until the cluster has a manifest's kind, and the fields that a definition of this run adds to it. */
export async function awaitKind(
  planned: ManifestResource,
  block: RoutedBlock,
): Promise<{ target?: Target; refusal?: Diagnostic }> {
  const { ref } = planned;
  const { patience } = block;
  const subject = subjectOfKind(ref);
  const lacksFields = ({ target }: Kind) =>
    target?.shape.custom && unknownFieldsIn(planned, target.shape, block).length > 0;
  let kind = await findKind(block, ref);
  const refusal = kind.instead && (await neverComing(block, ref, kind.instead));
  if (refusal) return { refusal };

  if (block.openPlan && (kind.instead || lacksFields(kind))) {
    const again = () => findKind(block, ref, true);
    const waited = await patience.until(again, (found) =>
      found.instead || (lacksFields(found) && patience.isExpected(subject)) ? subject : undefined,
    );
    if (waited.gaveWay) return { refusal: gaveWay(`${nameOf(ref)} waits for ${subject}.`) };
    if (waited.result.instead) return { refusal: neverCame(ref, patience.options.seconds) };
    const complete = () => again().then((found) => (lacksFields(found) ? undefined : found));
    kind =
      (lacksFields(waited.result) && (await patience.briefly(`the fields of ${subject}`, complete))) || waited.result;
  }
  const { target } = kind;
  if (target && !target.shape.clusterWide && !ref.namespace)
    return {
      refusal: error(
        'Namespace required',
        printable(`${nameOf(ref)} is of a namespaced kind. Set metadata.namespace.`),
      ),
    };
  return { target };
}
