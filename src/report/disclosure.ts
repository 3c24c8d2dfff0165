import { isSecret, type ObjectRef } from '../identity/id';
import type { Path } from '../json/path';
import { field, isAbsent, textOf, type Json, type Maybe } from '../json/value';
import { LAST_APPLIED } from '../rewrite/intent/built-in';

/**
 * What tfk knows of how Terraform prints a resource, for Terraform never tells a provider which values are sensitive.
 * A manifest's `object` is printed in the `clear`, unless it is `hidden`. Any value of a `typed` resource may be masked.
 */
export type Exposure = 'clear' | 'hidden' | 'typed';

export interface Exposed {
  readonly object: ObjectRef;
  readonly exposure: Exposure;
}

const SECRET_NAME = /pass(word|wd|phrase)|secret|token|credential|private|api.?key|access.?key/i;
const FREE_TEXTS = new Set(['value', 'args', 'command', LAST_APPLIED]);
/** In the API's names, and in a typed resource's. */
const HARMLESS = /^spec\/(replicas|(.*\/)?(\w*[cC]ontainers?\/(image|resources)|resources\/(limits|requests)(\/.*)?))$/;

/** The judge of whether the value at a path may stand in anything that tfk prints or writes. */
export function mayPrint({ object, exposure }: Exposed, path: Path): boolean {
  if (isSecret(object) || exposure === 'hidden') return false;
  const names = path.filter((step) => typeof step === 'string');
  if (exposure === 'typed') return HARMLESS.test(names.join('/'));
  // An empty plan prints no `object`, so the places where people put credentials are spared there too.
  return !FREE_TEXTS.has(names.at(-1) ?? '') && !soundsSecret(names);
}

/** `secretName` only names one. */
const soundsSecret = (names: readonly string[]) =>
  !/^name$|Name$/.test(names.at(-1) ?? '') && names.some((name) => SECRET_NAME.test(name));

/** What a saved plan says of one resource's values, each as text. */
export interface Sensitivity {
  readonly sensitive: readonly string[];
  /** All that the plan has of this resource. With it, only these may show. */
  readonly planned?: ReadonlySet<string>;
}

export function scalarsIn(value: Maybe): string[] {
  if (isAbsent(value)) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(scalarsIn) : [String(value)];
}

/** "1" stands in many a harmless text. */
export const SHORTEST_PART = 4;

/**
 * The same judge, where a saved plan may say more. An object's paths are not a resource's, so beside a sensitive value
 * only those show that the plan itself has in the clear. `steps` have each list item by its name.
 */
export function mayPrintChanged(
  object: ObjectRef,
  steps: readonly string[],
  value: Json,
  sensitivity?: Sensitivity,
): boolean {
  if (!sensitivity || isSecret(object) || steps.includes(LAST_APPLIED)) return false;
  if (typeof value === 'object' && value) {
    const stepOf = (key: string, part: Json) => (Array.isArray(value) ? textOf(field(part, 'name')) : key);
    return Object.entries(value).every(([key, part]) =>
      mayPrintChanged(object, [...steps, stepOf(key, part)], part, sensitivity),
    );
  }
  if (typeof value === 'string' && soundsSecret(steps) && !HARMLESS_FIELD.test(steps.at(-1) ?? '')) return false;
  const text = String(value);
  const holds = (secret: string) => (secret.length < SHORTEST_PART ? text === secret : text.includes(secret));
  return sensitivity.planned?.has(text) !== false && !sensitivity.sensitive.some(holds);
}

const HARMLESS_FIELD = /^(image|cpu|memory)$/;
