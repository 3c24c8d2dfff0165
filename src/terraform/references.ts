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
