import { field, itemsOf, type Maybe } from './value';

export type Step = string | number;
export type Path = readonly Step[];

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
