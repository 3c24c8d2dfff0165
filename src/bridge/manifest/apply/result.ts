import type { Reply } from '../../../cluster/api';
import { rivalsIn } from '../../../cluster/refusal';
import { equal, isObject, type Json } from '../../../json/value';
import { objectWithTypes } from '../../../object/types';
import type { Value } from '../../../plugin/cty';
import { completed } from '../../../plugin/cty-edit';
import { isError, type Diagnostic } from '../../../plugin/diagnostics';
import type { Response } from '../../../plugin/protocol';
import { unlessItThrows } from '../../../reconcile/target';
import { nameOf } from '../../../report/describe';
import { afterConflict } from '../../../report/refusal';
import { contentOf } from '../../../rewrite/intent/subject';
import { normalize } from '../../../rewrite/schema/normalize';
import { view } from '../../../rewrite/view/view';
import { GAVE_WAY } from '../../../terraform/second-pass';
import type { Needs } from '../../block';
import { tell, type Tells } from '../../warnings';
import { subjectOf, unsentParts } from '../remarks';
import { ManifestResource } from '../resource';
import { withoutTakenValues } from '../taking';
import { gaveWay } from './readiness';
import type { ManifestWrite } from './write';

export interface Applied {
  readonly answer: Response<'apply'>;
  /** What was planned, with its unknowns filled in. Undefined if nothing was written. */
  readonly object?: Value;
  /** The state after a write that failed, where that is not the prior one. */
  readonly remains?: ManifestResource;
}

export function resultOf(answer: Response<'apply'>, write: ManifestWrite, block: Tells & Needs<'config'>): Applied {
  const { target, planned, outcome, written } = write;
  const result = ManifestResource.in(answer.state);
  // If tfk made the write itself, or the provider failed after it, there is no result. The object still reaches the state.
  const actual = result && !write.hidesMaps ? aligned(result.content, write) : written && contentOf(written);
  if (!isObject(actual)) return afterFailure(answer, write);

  const findings = [
    ...(outcome?.view?.findings ?? []),
    ...write.leftWithOthers,
    ...unsentParts(planned, target.shape, block.config),
  ];
  tell(block, subjectOf(planned, target.object), { findings });
  const withTypes = () =>
    result && equal(result.content, actual) ? result.object : objectWithTypes(target.shape, actual);
  return { answer, object: completed(planned.object, actual, withTypes) };
}

function afterFailure(response: Response<'apply'>, write: ManifestWrite): Applied {
  const { target, planned, prior, outcome, block } = write;
  // Only a summary reaches Terraform's log, from which tfk learns whether a second pass would help.
  const diagnostics = response.diagnostics.map((each) =>
    each.detail.includes(GAVE_WAY) ? gaveWay(each.detail) : withCure(each, outcome?.reply),
  );
  const answer = { ...response, diagnostics };
  if (!write.isHalfTaken || !prior) return { answer };
  block.report.notice(
    `the takeover of ${nameOf(planned.ref)} broke off and could not be undone. The next apply completes it.`,
  );
  return { answer, remains: withoutTakenValues(prior, planned, target.shape) };
}

function withCure(diagnostic: Diagnostic, reply: Reply | undefined): Diagnostic {
  if (!reply || !isError(diagnostic) || rivalsIn(reply).length === 0) return diagnostic;
  return { ...diagnostic, detail: `${diagnostic.detail}\n\ntfk: ${afterConflict(reply)}` };
}

/** The reads of a wait block saw the truth, so their result is still to be aligned with the manifest. */
function aligned(actual: Json, { target, planned, block }: ManifestWrite): Json {
  if (!planned.waits) return actual;
  const align = () => {
    const live = normalize(actual, target.shape);
    return view(planned.intent(target.shape, block.config), live, live).object;
  };
  return unlessItThrows(block.report, planned.ref, align) ?? actual;
}
