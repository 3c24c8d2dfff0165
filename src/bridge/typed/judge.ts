import { judge } from '../../foresight/judge';
import { refOf } from '../../identity/id';
import { typedRef } from '../../identity/typed-kinds';
import { attributesIn, jsonIn } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import { UNCHECKED } from '../../report/unchecked';
import { asObject } from '../../rewrite/typed/attributes';
import type { Finding } from '../../rewrite/view/finding';
import { newerEditsIn } from '../../rewrite/write/newer-edits';
import type { Needs } from '../block';
import { hasGate, newerIn, type JudgedWrite } from '../gate';
import { judgeDelete, type FindsLosses } from '../review/losses';
import type { Plans } from './call';
import { foreseeCreate, NO_CREATE } from './create';
import { shortfallOfApply } from './outcome';
import { repaired } from './private';
import { rehearseApply } from './rehearse';
import { subjectOf, typedId } from './subject';
import type { SentUpdate } from './write';

/**
 * Just before a typed resource's write. A write that the server refuses changes nothing, and `applyTyped` asks for an
 * update's losses on the way. So only a gate on something else costs a rehearsal.
 */
export async function judgeTyped(
  given: Request<'apply'>,
  block: Plans & FindsLosses,
): Promise<JudgedWrite | undefined> {
  const request = repaired(given);
  const [{ typeName }, prior, planned] = [request, jsonIn(request.prior), attributesIn(request.planned)];
  if (!planned) return judgeDelete(request, block);
  if (!hasGate(block) || block.config.failOn?.every((each) => each === 'failure' || each === 'loss')) return undefined;
  const object = typedRef(typeName, jsonIn(request.planned));
  if (!block.switches.foresight)
    return {
      remarks: [],
      effects: [{ object, action: prior ? 'update' : 'create', unchecked: UNCHECKED.switchedOff }],
    };
  if (!prior) {
    const foreseen = object.name && !NO_CREATE.test(typeName) ? await foreseeCreate(request, false, object, block) : {};
    return { remarks: [{ subject: subjectOf(object), ...foreseen }], effects: foreseen.effects };
  }
  const rehearsal = await rehearseApply(request, typedId(typeName, prior), undefined, block);
  if (!rehearsal) return undefined;
  const { update, after } = rehearsal;
  return judgeUpdate(request, update, block, after ? shortfallOfApply({ request, update, after }, planned) : []);
}

/** By the server's answer to an update, or to its dry run. */
export function judgeUpdate(
  request: Request<'apply'>,
  { live, reply, root }: SentUpdate,
  block: Needs<'config' | 'records'>,
  more: readonly Finding[] = [],
): JudgedWrite {
  const [object, { shape, owners } = {}] = [refOf(live), root];
  const { effects, notes } = judge({ object, forms: [live], writer: 'typed', live, reply, shape, owners });
  const seen = shape && asObject(jsonIn(request.prior), shape);
  const findings = shape ? newerEditsIn(effects, { seen, shape, newer: newerIn(live, block) }) : [];
  return { remarks: [{ subject: subjectOf(object), findings: [...findings, ...more], notes }], effects };
}
