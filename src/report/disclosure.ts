import type { Path } from '../json/path';
import { LAST_APPLIED } from '../rewrite/built-in';
import { isSecret, type ObjectRef } from '../rewrite/intent';

/**
 * What tfk knows of how Terraform prints a resource, for Terraform never tells a provider which values are sensitive.
 * A manifest's `object` is printed in the `clear`, unless it is `hidden`. Any value of a `typed` resource may be masked.
 */
export type Exposure = 'clear' | 'hidden' | 'typed';

export interface Subject {
  readonly object: ObjectRef;
  readonly exposure: Exposure;
}

const SECRET_NAME = /pass(word|wd|phrase)|secret|token|credential|private|api.?key|access.?key/i;
const FREE_TEXTS = new Set(['value', 'args', 'command', LAST_APPLIED]);
/** In the API's names, and in a typed resource's. */
const HARMLESS = /^spec\/(replicas|(.*\/)?(\w*[cC]ontainers?\/(image|resources)|resources\/(limits|requests)(\/.*)?))$/;

/** The one judge of whether the value at a path may stand in anything that tfk prints or writes. */
export function mayPrint({ object, exposure }: Subject, path: Path): boolean {
  if (isSecret(object) || exposure === 'hidden') return false;
  const names = path.filter((step) => typeof step === 'string');
  if (exposure === 'typed') return HARMLESS.test(names.join('/'));
  // An empty plan prints no `object`, so the places where people put credentials are spared there too.
  const last = names.at(-1) ?? '';
  const namesASecret = /^name$|Name$/.test(last);
  return !FREE_TEXTS.has(last) && (namesASecret || !names.some((name) => SECRET_NAME.test(name)));
}
