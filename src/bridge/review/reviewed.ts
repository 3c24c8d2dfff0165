import { itemsOf, textOf } from '../../json/value';
import { privateData, privateIn } from '../manifest/private';
import { ownPartOf, withOwnPart } from '../private';

/** What a saved plan tells the gate of its apply, in a change's private bytes. No state gets it. */
export interface Reviewed {
  /** The digests of `rewrite/write/newer-edits.ts`. */
  readonly writers?: readonly string[];
  /** The plan has foreseen that this create fails. */
  readonly fails?: boolean;
}

interface Plan {
  readonly private: Uint8Array;
}

export function withReviewed<P extends Plan>(type: string, plan: P, reviewed: Reviewed): P {
  if (type === 'kubernetes_manifest') return { ...plan, private: privateData({ ...privateIn(plan), ...reviewed }) };
  return withOwnPart(plan, { ...ownPartOf(plan), ...reviewed }, type === 'helm_release' ? 'base64' : 'json');
}

export function reviewedIn(type: string, plan: Plan): Reviewed {
  if (type === 'kubernetes_manifest') return privateIn(plan);
  const own = ownPartOf(plan);
  return { writers: itemsOf(own?.writers).map(textOf), fails: own?.fails === true };
}
