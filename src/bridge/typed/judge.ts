import { messageIn } from '../../cluster/api';
import { isVerdict } from '../../cluster/refusal';
import { without } from '../../json/path';
import { equal, field, fieldsOf, type Json, type Maybe } from '../../json/value';
import { withDiagnostics, type Diagnostic } from '../../plugin/diagnostics';
import type { Request, Response } from '../../plugin/protocol';
import { objectIn } from '../../reconcile/target';
import { ruleToPaste } from '../../report/advice';
import { nameOf } from '../../report/describe';
import type { Note } from '../../report/note';
import { refusalNote } from '../../report/refusal';
import { printable } from '../../report/safe-text';
import { refOf, type ObjectRef } from '../../rewrite/intent';
import { contentOf } from '../../rewrite/subject';
import { asObject } from '../../rewrite/typed/attributes';
import { outcomeOf } from '../../rewrite/typed/outcome';
import type { RoutedBlock } from '../block';
import { typedExposure, recordFindings, recordNote } from '../warnings';
import type { Rehearsal } from './rehearse';
import { jsonIn, rootOf } from './subject';

const BOOKKEEPING = [['status'], ['metadata', 0, 'resource_version'], ['metadata', 0, 'generation']];
const settingsOf = (state: Maybe): Json => BOOKKEEPING.reduce<Json>(without, state ?? null);

/** The provider's plan with what its rehearsal shows. It is the prior state if the apply would change nothing. */
export async function judge(
  request: Request<'plan'>,
  plan: Response<'plan'>,
  rehearsal: Rehearsal,
  block: RoutedBlock,
): Promise<Response<'plan'>> {
  const { live, reply, sent } = rehearsal;
  const [object, result] = [refOf(live), objectIn(reply)];
  const [prior, planned, after] = [jsonIn(request.prior), jsonIn(plan.state), rehearsal.after].map(settingsOf);
  if (!result) return withDiagnostics(plan, foreseen(rehearsal, request, block));
  const root = after && (await rootOf(live, block));
  if (!root) return plan;

  const course = {
    prior: asObject(prior, root.shape),
    planned: asObject(planned, root.shape),
    after: asObject(after, root.shape),
  };
  const { findings, losers } = outcomeOf(object, course, root, sent);
  const diagnostics = [
    ...recordFindings(block, typedExposure(block), findings),
    ...recordNote(block, lossNote(object, [...losers], block)),
  ];
  // At the top stand the settings that only Terraform keeps, where `false` is not the same as unset.
  const sameSettings = fieldsOf(after).every(
    ([name, value]) => typeof value !== 'boolean' || value === field(prior, name),
  );
  const idle = equal(contentOf(result), contentOf(live)) && equal(course.prior, course.after) && sameSettings;
  return withDiagnostics(
    idle ? { ...plan, state: request.prior, private: request.private, identity: request.identity } : plan,
    diagnostics,
  );
}

function foreseen({ live, reply }: Rehearsal, { config }: Request<'plan'>, block: RoutedBlock): Diagnostic[] {
  if (!block.foresight || !isVerdict(reply)) return [];
  const rule = /immutable|may not change|updates to .* are forbidden/.test(messageIn(reply)) ? 'immutable' : 'refused';
  // Only the configuration has the write-only values.
  const quotable = { object: refOf(live), exposure: typedExposure(block), forms: [live, jsonIn(config)] };
  const note = refusalNote(block.clusters.manifest.connection.server, { rule, reply }, quotable);
  if (!block.replacesByFlag) return recordNote(block, note);
  block.report.defer(note);
  return [];
}

function lossNote(object: ObjectRef, managers: string[], { clusters }: RoutedBlock): Note | undefined {
  if (managers.length === 0) return undefined;
  return {
    rule: 'controller-field',
    warning: false,
    cluster: clusters.manifest.connection.server,
    object,
    summary: printable(`${nameOf(object)}: this plan undoes what ${managers.join(' and ')} wrote`),
    detail: `To leave those fields alone, add to .tfk.yaml:${ruleToPaste('ignore', object, { typed: 'true', managers })}`,
  };
}
