import { mapFields } from './build';
import { field, fieldsOf, isObject, itemsOf, type Json, type Maybe } from './value';

export type Step = string | number;
export type Path = readonly Step[];

/** What a path will hold after a write. Without a value, only the server knows. */
export interface Forecast {
  readonly path: Path;
  readonly value?: Maybe;
}

/** A list's items or an object's fields, each with its step. */
export const entriesIn = (value: Maybe): [Step, Json][] =>
  Array.isArray(value) ? [...value.entries()] : fieldsOf(value);

/** What remains of each path that begins with this step. */
export const pathsBelow = (paths: readonly Path[], step: Step): Path[] =>
  paths.filter((path) => path[0] === step).map((path) => path.slice(1));

export function valueAt(value: Maybe, path: Path): Maybe {
  return path.reduce<Maybe>((at, step) => (typeof step === 'number' ? itemsOf(at)[step] : field(at, step)), value);
}

/** A JSON Pointer (RFC 6901), which is also how `.tfk.yaml` spells paths. */
export function toPointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

export function fromPointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export const startsWith = (path: Path, prefix: Path): boolean => prefix.every((step, index) => path[index] === step);

/** One of the two paths lies at or below the other. */
export const overlap = (a: Path, b: Path): boolean => startsWith(a, b) || startsWith(b, a);

export function without(value: Json, [step, ...rest]: Path): Json {
  const edit = (child: Json, at: Step): Maybe =>
    at !== step ? child : rest.length > 0 ? without(child, rest) : undefined;
  if (Array.isArray(value)) return value.map(edit).filter((item) => item !== undefined);
  return isObject(value) ? mapFields(value, edit) : value;
}
