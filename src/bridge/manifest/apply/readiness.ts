import { error, type Diagnostic } from '../../../plugin/diagnostics';
import type { Target } from '../../../reconcile/target';
import { nameOf } from '../../../report/describe';
import { printable } from '../../../report/safe-text';
import { GAVE_WAY } from '../../../terraform/second-pass';
import type { Needs } from '../../block';
import { unknownFieldsIn } from '../remarks';
import { findKind, type FindsKinds, type Kind } from '../find-kind';
import { kindOf, neverCame, neverComing } from '../missing-kind';
import type { ManifestResource } from '../resource';

export const gaveWay = (detail: string): Diagnostic => error(`tfk: ${GAVE_WAY}`, printable(detail));

/** Waits until the cluster has a manifest's kind, and the fields that a definition of this run adds to it. */
export async function awaitKind(
  planned: ManifestResource,
  block: FindsKinds & Needs<'config'>,
): Promise<{ target?: Target; failure?: Diagnostic }> {
  const [{ ref }, { patience, objects }] = [planned, block];
  const awaited = kindOf(ref);
  const lacksFields = ({ target }: Kind) =>
    target?.shape.custom && unknownFieldsIn(planned, target.shape, block.config).length > 0;
  let kind = await findKind(block, ref);
  const failure = kind.instead && (await neverComing(block, ref, kind.instead));
  if (failure) return { failure };
  if (!kind.instead && !lacksFields(kind)) return kind;

  const again = () => findKind(block, ref, true);
  const isStillComing = (found: Kind) => found.instead || (lacksFields(found) && objects.expects(awaited));
  const waited = await patience.until(objects, again, (found) => (isStillComing(found) ? awaited : undefined));
  if (waited.gaveWay) return { failure: gaveWay(`${nameOf(ref)} waits for ${awaited}.`) };
  kind = waited.result;
  if (kind.instead) return { failure: neverCame(ref, patience.options.seconds) };
  if (!lacksFields(kind)) return kind;
  const complete = () => again().then((found) => (lacksFields(found) ? undefined : found));
  return (await patience.briefly(objects, `the fields of ${awaited}`, complete)) ?? kind;
}
