import { boolYaml11Tag, CORE_SCHEMA, intCoreTag, intYaml11Tag, loadAll, mergeTag } from 'js-yaml';
import { isObject, itemsOf, textOf, type Json, type JsonObject } from '../json/value';

/** Go reads `0644` and `0o644` as octal, and `12:30` as text. */
const goInteger: typeof intYaml11Tag = {
  ...intYaml11Tag,
  resolve: (source, ...rest) => (/[:o]/.test(source) ? intCoreTag : intYaml11Tag).resolve(source, ...rest),
};

/** As Helm reads YAML: `yes` is true, and of two equal keys the last counts. A release may hold megabytes of it. */
const OPTIONS = { schema: CORE_SCHEMA.withTags(boolYaml11Tag, goInteger, mergeTag), json: true, maxDepth: 1000 };

/** Undefined if it is not YAML. The parser's own error would quote the text, which may be a Secret. */
export function documentsIn(text: string): JsonObject[] | undefined {
  try {
    return (loadAll(text, OPTIONS) as Json[]).filter(isObject);
  } catch {
    return undefined;
  }
}

/** Helm installs the items of a `List`. */
export const objectsIn = (text: string): JsonObject[] | undefined =>
  documentsIn(text)?.flatMap((each) =>
    textOf(each.kind).endsWith('List') && Array.isArray(each.items) ? itemsOf(each.items).filter(isObject) : [each],
  );

/** The text of each document. Helm splits a manifest in the same way. */
export const splitDocuments = (manifest: string): string[] => manifest.split(/^---(?=\s|$)/m);
