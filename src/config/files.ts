import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { cannot } from '../errors';
import { asOf, combined, type Config } from './config';
import { foldersAbove, isInCache, isRepository, shortPath } from './folder';
import { checkVersions, parseConfig } from './parse';

const FILE_NAME = '.tfk.yaml';
const LARGEST_FILE = 2 ** 20;

/** Every `.tfk.yaml` from `cwd` up to the root of the repository, the nearest first. A `named` file comes before them. */
export function findConfigFiles(cwd: string, named?: string): string[] {
  const folders = foldersAbove(cwd);
  const root = folders.findIndex(isRepository);
  // Outside a repository, the search ends below a folder such as /tmp, where anyone could plant rules.
  const shared = folders.findIndex((at, index) => index > 0 && (statSync(at).mode & 0o002) !== 0);
  const searched = folders.slice(0, root >= 0 ? root + 1 : shared >= 0 ? shared : undefined);
  const misnamed = searched.map((at) => join(at, '.tfk.yml')).find(existsSync);
  if (misnamed) throw new Error(`tfk does not read ${relative(process.cwd(), misnamed)}. Name it ${FILE_NAME}.`);
  const found = searched.map((at) => join(at, FILE_NAME)).filter(existsSync);
  return named === undefined ? found : [...new Set([resolve(named), ...found])];
}

function textIn(path: string, name: string): string {
  try {
    if (statSync(path).size <= LARGEST_FILE)
      return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw cannot(`read ${name}`, error, 'It must be a readable file, saved as UTF-8.');
  }
  throw new Error(`${name} is larger than 1 MiB. Use wildcards to shorten it.`);
}

export function loadConfig(cwd: string, named?: string): Config {
  const files = findConfigFiles(cwd, named).map((path) => {
    const name = isInCache(cwd) ? shortPath(path) : relative(process.cwd(), path);
    return { text: textIn(path, name), name };
  });
  // The version that one file requires may explain an unknown key in another.
  for (const { text, name } of files) checkVersions(text, name);
  return asOf(new Date(), combined(files.map(({ text, name }) => parseConfig(text, name))));
}
