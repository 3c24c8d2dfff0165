import { messageIn } from '../../cluster/api';
import { isVerdict } from '../../cluster/refusal';
import { without } from '../../json/path';
import { equal, field, fieldsOf, type Json, type Maybe } from '../../json/value';
import { objectIn } from '../../reconcile/target';
import { undoesControllers } from '../../report/notes';
import { failureNote } from '../../report/refusal';
import type { Remarks, Subject } from '../../report/report';
import type { Place } from '../../rewrite/place';
import { contentOf } from '../../rewrite/subject';
import { asObject } from '../../rewrite/typed/attributes';
import { outcomeOf } from '../../rewrite/typed/outcome';
import type { Rehearsal } from './rehearse';

export interface Judgement extends Remarks {
  /** The apply would change nothing. */
  readonly isEmpty?: boolean;
}

const BOOKKEEPING = [['status'], ['metadata', 0, 'resource_version'], ['metadata', 0, 'generation']];
const settingsOf = (state: Maybe): Json => BOOKKEEPING.reduce<Json>(without, state ?? null);

/** What a rehearsal shows of the provider's plan. Without a schema, there is no `root`. */
export function judge(
  values: Record<'prior' | 'config' | 'planned', Maybe>,
  rehearsal: Rehearsal,
  root: Place | undefined,
  { cluster, object, exposure }: Subject,
): Judgement {
  const { live, reply, sent } = rehearsal;
  const result = objectIn(reply);
  if (!result) {
    const code = /immutable|may not change|updates to .* are forbidden/.test(messageIn(reply))
      ? 'immutable'
      : 'refused';
    // Only the configuration has the write-only values.
    const quotable = { object, exposure, forms: [live, values.config] };
    return { notes: isVerdict(reply) ? [failureNote(cluster, { code, refusal: reply }, quotable)] : [] };
  }
  if (!root || !rehearsal.after) return {};

  const states = [values.prior, values.planned, rehearsal.after].map(settingsOf);
  const [prior, planned, after] = states.map((state) => asObject(state, root.shape));
  const { findings, losers } = outcomeOf(object, { prior, planned, after }, root, sent);
  // At the top stand the settings that only Terraform keeps, where `false` is not the same as unset.
  const switches = fieldsOf(rehearsal.after).filter(([, value]) => typeof value === 'boolean');
  const sameSwitches = switches.every(([name, value]) => value === field(values.prior, name));
  const isEmpty = equal(contentOf(result), contentOf(live)) && equal(prior, after) && sameSwitches;
  return { findings, notes: losers.size > 0 ? [undoesControllers(object, cluster, [...losers])] : [], isEmpty };
}
