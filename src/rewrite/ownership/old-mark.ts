import type { JsonObject } from '../../json/value';
import { entriesOf, entryWith, FieldSet, withEntries } from './fieldset';

/** Release 711930d listed the fields of a takeover under this one, and left it in the cluster if the apply then failed. */
const OLD_MARK = 'f:(taken over)';

/** The object, without the mark. The fields under it are left without an owner, for who had them is not known. */
export function withoutOldMark(live: JsonObject): JsonObject {
  const entries = entriesOf(live).flatMap((entry) => {
    const fields = FieldSet.ofEntry(entry);
    const marked = fields.member(OLD_MARK);
    if (marked.isEmpty) return [entry];
    const rest = fields.difference(FieldSet.of(false, [[OLD_MARK, marked]])).difference(marked);
    return entryWith(entry, rest);
  });
  return entries.every((entry) => entriesOf(live).includes(entry)) ? live : withEntries(live, entries);
}
