import { parseObject, toBytes } from '../../json/text';
import { field, itemsOf, textOf, withField, type Json, type Maybe } from '../../json/value';
import type { Proofs } from './check';

// A release's private bytes are JSON. tfk has one key in them, whose value is in base64 because provider 3 demands it.

const KEY = 'tfk';
const VERSION = 1;

/** The revision that this state stands for. */
export interface Applied {
  readonly revision: number;
  /** `digestOfValues` of the state. If that has changed, plain Terraform has made a revision, and this is stale. */
  readonly values: string;
  /** When revision 1 was made. After an uninstall, the numbers start again. */
  readonly installed?: string;
  /** A later revision has been found to have other values. Its evidence may since have been pruned. */
  readonly isOvertaken?: boolean;
  /** The configuration had `set_wo`, of which a state keeps only the revision. */
  readonly hasWriteOnly?: boolean;
  /** Digests of a local chart's own files, and of its subcharts. */
  readonly chart?: string;
  readonly subcharts?: string;
  /** Of that revision's objects. */
  readonly proofs?: Proofs;
}

export interface Private {
  readonly applied?: Applied;
  /** Only in a plan: why tfk has made it an upgrade. */
  readonly upgrade?: 'chart' | 'outside';
}

/** Whatever is damaged, or of a later version, counts as absent. */
export function privateOfRelease(message: { private: Uint8Array }): Private {
  const own = parseObject(Buffer.from(textOf(field(parseObject(Buffer.from(message.private)), KEY)), 'base64'));
  if (own?.version !== VERSION) return {};
  return {
    applied: appliedIn(own.applied),
    upgrade: (['chart', 'outside'] as const).find((why) => why === own.upgrade),
  };
}

function appliedIn(value: Maybe): Applied | undefined {
  const revision = field(value, 'revision');
  if (typeof revision !== 'number') return undefined;
  const proofs = itemsOf(field(value, 'proofs')).map((each) => {
    const [path, version] = [textOf(field(each, 'path')), textOf(field(each, 'version'))];
    const generation = field(each, 'generation');
    return /^\/apis?\/[^?]+$/.test(path)
      ? { path, version, generation: typeof generation === 'number' ? generation : undefined }
      : null;
  });
  const [installed, chart, subcharts] = ['installed', 'chart', 'subcharts'].map(
    (key) => textOf(field(value, key)) || undefined,
  );
  const isOvertaken = field(value, 'isOvertaken') === true || undefined;
  return {
    revision,
    values: textOf(field(value, 'values')),
    installed,
    isOvertaken,
    hasWriteOnly: field(value, 'hasWriteOnly') === true || undefined,
    chart,
    subcharts,
    proofs: proofs.length > 0 ? proofs : undefined,
  };
}

export function withReleasePrivate<Message extends { private: Uint8Array }>(message: Message, own: Private): Message {
  const all = parseObject(Buffer.from(message.private));
  const encoded = toBytes({ version: VERSION, ...own } as unknown as Json).toString('base64');
  const value = own.applied || own.upgrade ? encoded : undefined;
  return { ...message, private: all || value ? toBytes(withField(all, KEY, value)) : new Uint8Array() };
}
