import { itemsOf, textOf } from '../../json/value';
import { privateData, privateIn } from '../manifest/private';
import { ownPartOf, withOwnPart } from '../private';

// A saved plan carries the digests of `rewrite/write/newer-edits.ts` in each change's private bytes. No state gets them.

interface Plan {
  readonly private: Uint8Array;
}

export function withWriters<P extends Plan>(type: string, plan: P, writers: readonly string[]): P {
  if (type === 'kubernetes_manifest') return { ...plan, private: privateData({ ...privateIn(plan), writers }) };
  return withOwnPart(plan, { ...ownPartOf(plan), writers }, type === 'helm_release' ? 'base64' : 'json');
}

export const writersIn = (type: string, plan: Plan): readonly string[] =>
  type === 'kubernetes_manifest' ? (privateIn(plan).writers ?? []) : itemsOf(ownPartOf(plan)?.writers).map(textOf);
