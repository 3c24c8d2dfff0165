import type { Path } from '../json/path';
import type { SourceFile } from './configuration';

const STEP = /\.([\w-]+)|\["([^"$\\]*)"\]|\[(\d+)\]/g;
const OBJECT_REFERENCE = new RegExp(
  `[\\w\\])*](?:\\.object(?![\\w-])|\\[\\\\?"object\\\\?"\\])((?:${STEP.source})*)`,
  'g',
);

/** The paths that a configuration reads in any resource's `object`. Each ends where an expression takes over. */
export function pathsReadInObjects(files: readonly SourceFile[]): Path[] {
  const chains = files.flatMap(({ text }) => [...text.matchAll(OBJECT_REFERENCE)].map(([, chain = '']) => chain));
  return [...new Set(chains)].map((chain) =>
    [...chain.matchAll(STEP)].map(([, name, key, index]) => {
      const isIndex = index !== undefined || /^\d+$/.test(name ?? '');
      return isIndex ? Number(index ?? name) : (name ?? key ?? '');
    }),
  );
}

const AS_ADDRESS = String.raw`\b(?:to|from)"?\s*[=:]\s*"?(?:module\.[^\s.]+\.)*`;
const NAME_ALONE = String.raw`(?:\[[^\]]*\])?\.(?:id|metadata(?:\[0\]|\.0)\.(?:name|namespace|uid))\b`;

/** Matches an expression that may read more of a resource of this type than its name. */
export const readerOf = (type: string): RegExp =>
  new RegExp(String.raw`\b${type}(?<!${AS_ADDRESS}${type})\.[\w-]+(?![\w-]|${NAME_ALONE})`);
