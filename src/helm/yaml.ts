import { LRUCache } from 'lru-cache';
import { parseAllDocuments, type ScalarTag, type Tags } from 'yaml';
import { isObject, textOf, type Json, type JsonObject } from '../json/value';

/** Go reads `0644` and `0o644` as octal, and `12:30` as text. */
const GO_INTEGER: ScalarTag = {
  tag: 'tag:yaml.org,2002:int',
  default: true,
  test: /^[-+]?(0b[01][01_]*|0o?[0-7][0-7_]*|0x[\da-fA-F][\da-fA-F_]*|0|[1-9][\d_]*)$/,
  resolve(text) {
    const size = BigInt(text.replace(/^[-+]|_/g, '').replace(/^0(?=\d)/, '0o'));
    const value = text.startsWith('-') ? -size : size;
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  },
};

const GO_BOOLEAN: ScalarTag = {
  tag: 'tag:yaml.org,2002:bool',
  default: true,
  test: /^([yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
  resolve: (text) => /^(y|on)/i.test(text),
};

/** As Helm reads YAML: `yes` is true, and of two equal keys the last counts. */
const OPTIONS = {
  customTags: (tags: Tags) => [GO_INTEGER, GO_BOOLEAN, ...tags],
  merge: true,
  uniqueKeys: false,
  strict: false,
  prettyErrors: false,
  resolveKnownTags: false,
  logLevel: 'silent',
} as const;
const MOST_ALIASES = 100_000;

/** Undefined if it is not YAML. The parser's own error would quote the text, which may be a Secret. */
export const documentsIn = (text: string): JsonObject[] | undefined => PARSED.memo(text).documents;

/** A run meets each document of a record several times, and a definition may have a megabyte. */
const PARSED = new LRUCache<string, { documents?: JsonObject[] }>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: (_, text) => text.length + 1,
  memoMethod: (text) => ({ documents: parse(text) }),
});

function parse(text: string): JsonObject[] | undefined {
  try {
    const documents = parseAllDocuments(text, OPTIONS);
    if (documents.some(({ errors }) => errors.length > 0)) return undefined;
    return documents.map((each) => each.toJS({ maxAliasCount: MOST_ALIASES }) as Json).filter(isObject);
  } catch {
    return undefined;
  }
}

/** Helm installs the items of a `List`. */
export const objectsOf = (document: JsonObject): JsonObject[] =>
  textOf(document.kind).endsWith('List') && Array.isArray(document.items)
    ? document.items.filter(isObject)
    : [document];

export const objectsIn = (text: string): JsonObject[] | undefined => documentsIn(text)?.flatMap(objectsOf);

/** The text of each document. Helm splits a manifest in the same way. */
export const splitDocuments = (manifest: string): string[] => manifest.split(/^---(?=\s|$)/m);
