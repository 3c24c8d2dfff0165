import { field, isObject, itemsOf, textOf, type JsonObject, type Maybe } from '../../json/value';
import { ownPartOf, withOwnPart } from '../private';
import type { Proofs } from './known';

/** The revision that this state stands for. */
export interface Applied {
  readonly revision: number;
  /** `digestOfValues` of the state. If that has changed, plain Terraform has made a revision, and this is stale. */
  readonly values: string;
  /** When revision 1 was made. After an uninstall, the numbers start again. */
  readonly installed?: string;
  /** A later revision has been found to have other values. Its evidence may since have been pruned. */
  readonly isOvertaken?: boolean;
  /** Digests of a local chart's own files, and of its subcharts. */
  readonly chart?: string;
  readonly subcharts?: string;
  /** Of that revision's objects. */
  readonly proofs?: Proofs;
}

const UPGRADES = ['chart', 'outside', 'unfinished'] as const;

export interface Private {
  readonly applied?: Applied;
  /** Only in a plan: why tfk has made it an upgrade. */
  readonly upgrade?: (typeof UPGRADES)[number];
  /** Only in a plan: its repairs, where `manifest` lists them with a path or a name withheld. */
  readonly repairs?: JsonObject;
}

export function privateOfRelease(message: { private: Uint8Array }): Private {
  const { applied, upgrade, repairs } = ownPartOf(message) ?? {};
  return {
    applied: appliedIn(applied),
    upgrade: UPGRADES.find((each) => each === upgrade),
    repairs: [repairs].find(isObject),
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
  const [values, isOvertaken] = [textOf(field(value, 'values')), field(value, 'isOvertaken') === true || undefined];
  return { revision, values, installed, isOvertaken, chart, subcharts, proofs: proofs.length > 0 ? proofs : undefined };
}

export const withReleasePrivate = <Message extends { private: Uint8Array }>(message: Message, own: Private): Message =>
  withOwnPart(message, own.applied || own.upgrade || own.repairs ? own : undefined, 'base64');
