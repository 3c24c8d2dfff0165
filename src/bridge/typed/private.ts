import { isDeepStrictEqual } from 'node:util';
import { entriesIn, overlap, valueAt, without, type Path } from '../../json/path';
import { parseObject } from '../../json/text';
import { field, isAbsent, isObject, itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import { attributesIn, type Attributes } from '../../plugin/cty';
import type { DynamicValue, Identity } from '../../plugin/tfplugin_pb';
import { ownPartOf, withOwnPart } from '../private';
import { outlineOf, sealing, type Recoding } from './outline';

/** The configuration of the last apply. An update by plain Terraform drops it. */
export interface LastApplied {
  /** As `outlineOf` gives it. */
  readonly config: JsonObject;
  /** tfk has seen every configuration since the create, so nothing can have left it unnoticed. */
  readonly isComplete: boolean;
  /** What a rule left to these managers inside a list that Terraform has written since, and so owns as a whole. */
  readonly carried: readonly { readonly path: string; readonly managers: readonly string[] }[];
  /** The parts of `config` that the code did not have: `ignore_changes` copied them from the state. */
  readonly copied?: readonly Path[];
  /** The parts of `config` that have left the code, and are yet to be removed. */
  readonly unmade?: readonly Path[];
}

/** An apply gets the configuration without `ignore_changes`. */
export function withCopiesNoted(planned: LastApplied, config: Attributes): LastApplied {
  const isUnmade = (path: Path) => planned.unmade?.some((each) => overlap(each, path));
  return { ...planned, copied: partsBeyond(planned.config, outlineOf(config), []).filter((path) => !isUnmade(path)) };
}

function partsBeyond(value: Json, other: Maybe, path: Path): Path[] {
  if (isAbsent(other)) return value === null ? [] : [path];
  return entriesIn(value).flatMap(([step, part]) => partsBeyond(part, valueAt(other, [step]), [...path, step]));
}

export const writtenInCode = ({ config, copied = [] }: LastApplied): Json => copied.reduceRight<Json>(without, config);

/** Only `applied` and `overwritten` reach a state. The rest is what a plan tells its apply. */
export interface Private {
  readonly applied?: LastApplied;
  readonly planned?: LastApplied;
  /** The paths of the values that the update removes for `--take-from`. */
  readonly taken?: readonly string[];
  /** Of `kubernetes_labels` and its kin: the paths at which another manager had a value before. */
  readonly overwritten?: readonly string[];
}

export function privateIn(message: { private: Uint8Array }): Private {
  const own = ownPartOf(message);
  if (!own) return {};
  const [applied, planned] = [field(own, 'applied'), field(own, 'planned')].map(lastAppliedIn);
  const overwritten = field(own, 'overwritten') ? itemsOf(field(own, 'overwritten')).map(textOf) : undefined;
  return { applied, planned, taken: itemsOf(field(own, 'taken')).map(textOf), ...(overwritten && { overwritten }) };
}

function lastAppliedIn(value: Maybe): LastApplied | undefined {
  const config = field(value, 'config');
  if (!isObject(config)) return undefined;
  const carried = itemsOf(field(value, 'carried')).map((each) => ({
    path: textOf(field(each, 'path')),
    managers: itemsOf(field(each, 'managers')).map(textOf),
  }));
  const pathsAt = (key: string) =>
    itemsOf(field(value, key)).map((path) =>
      itemsOf(path).map((step) => (typeof step === 'number' ? step : textOf(step))),
    );
  const isComplete = field(value, 'isComplete') === true;
  const [copied, unmade] = [pathsAt('copied'), pathsAt('unmade')];
  return { config, isComplete, carried: carried.filter(({ path }) => path), copied, unmade };
}

export const withPrivate = <Message extends { private: Uint8Array }>(message: Message, own: Private): Message =>
  withOwnPart(message, own.applied || own.planned || own.overwritten ? own : undefined, 'json');

/**
 * The request without what would make the provider fail: private bytes that are no JSON, and the identity of nulls that
 * a failed create leaves, after which it takes the real one for a change of identity.
 */
export function repaired<R extends { identity?: Identity; private: Uint8Array }>(request: R): R {
  const parts = attributesIn(request.identity?.data);
  const isNull = parts && Object.values(parts).every((part) => part === null);
  const bytes = Buffer.from(request.private);
  const isReadable = bytes.toString() === 'null' || parseObject(bytes) !== undefined;
  return {
    ...request,
    identity: isNull ? undefined : request.identity,
    private: isReadable ? request.private : new Uint8Array(),
  };
}

export function recoded(last: LastApplied, { outline, path }: Recoding): LastApplied {
  return { ...last, config: outline(last.config), copied: last.copied?.map(path), unmade: last.unmade?.map(path) };
}

/** The answer to a refresh or an apply. Its private bytes outlive a value that leaves the state, so they keep only its digest. */
export function withoutFormerValues<R extends { state?: DynamicValue; private: Uint8Array }>(response: R): R {
  const own = privateIn(response);
  const state = own.applied && attributesIn(response.state);
  const applied = own.applied && state && recoded(own.applied, sealing(state));
  return !applied || isDeepStrictEqual(applied, own.applied)
    ? response
    : withPrivate(response, { applied, overwritten: own.overwritten });
}
