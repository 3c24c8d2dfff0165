import { field, fieldsOf, isObject, textOf, type JsonObject } from '../../json/value';
import { toJson, unwrap, wrap, type Raw } from '../../plugin/cty';
import { infer } from '../../plugin/cty-build';
import { withJsonAt } from '../../plugin/cty-edit';

// A refresh can show something in the plan only through the state. So it adds keys to the state's `manifest`, and the
// plan shows them leaving. They are split off as a resource is decoded, and no other module sees them as a manifest's.

export interface Marks {
  /** The field managers that the apply takes from, by path. A saved plan carries this list to its apply. */
  readonly taken?: JsonObject;
  /** The drift for which the provider would plan nothing, or that `object: hidden` hides, by path. */
  readonly changed?: JsonObject;
}

const KEYS = { taken: '(taken over)', changed: '(changed outside Terraform)' } as const;
const NAMES = ['taken', 'changed'] as const;

/** Stands for a path in `taken`, from a move from another provider until the first apply. */
export const ALL_FIELDS = '/**';

export const hasMarks = (marks: Marks): boolean => NAMES.some((name) => marks[name]);

export const moverIn = ({ taken }: Marks): string => textOf(field(taken, ALL_FIELDS));

/** What no refresh can find again, and so has to stay in the state. */
export const lasting = (marks: Marks): Marks => (moverIn(marks) ? { taken: { [ALL_FIELDS]: moverIn(marks) } } : {});

/** An imported object has no manifest but its marks. */
export function withMarks(manifest: Raw, marks: Marks): Raw {
  if (!hasMarks(marks)) return manifest;
  let marked = manifest === null ? infer({}) : unwrap(manifest);
  for (const name of NAMES) marked = withJsonAt(marked, [KEYS[name]], marks[name]);
  return wrap(marked);
}

/** Undoes `withMarks`. */
export function splitMarks(marked: Raw): { manifest: Raw; marks: Marks } {
  let manifest = unwrap(marked);
  const { raw } = manifest;
  if (!isObject(raw) || !NAMES.some((name) => Object.hasOwn(raw, KEYS[name]))) return { manifest: marked, marks: {} };
  const json = toJson(manifest);
  const [taken, changed] = NAMES.map((name) => [field(json, KEYS[name])].find(isObject));
  for (const name of NAMES) manifest = withJsonAt(manifest, [KEYS[name]], undefined);
  return { manifest: fieldsOf(toJson(manifest)).length > 0 ? wrap(manifest) : null, marks: { taken, changed } };
}
