import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { cannot } from '../errors';
import { combined, type Config } from './config';
import { checkVersions, parseConfig } from './parse';

const FILE_NAME = '.tfk.yaml';
const LARGEST_FILE = 2 ** 20;

/** Every `.tfk.yaml` from `cwd` up to the root of the repository, the nearest first. */
export function findConfigFiles(cwd: string): string[] {
  const folders = [cwd];
  for (let at = cwd; at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  // A module that Terragrunt has cloned into its cache is not the user's repository.
  const root = folders.findIndex((at) => existsSync(join(at, '.git')) && !at.split(sep).includes('.terragrunt-cache'));
  // Outside a repository, the search ends below a folder such as /tmp, where anyone could plant rules.
  const shared = folders.findIndex((at, index) => index > 0 && (statSync(at).mode & 0o002) !== 0);
  const searched = folders.slice(0, root >= 0 ? root + 1 : shared >= 0 ? shared : undefined);
  const misnamed = searched.map((at) => join(at, '.tfk.yml')).find(existsSync);
  if (misnamed) throw new Error(`tfk does not read ${relative(process.cwd(), misnamed)}. Name it ${FILE_NAME}.`);
  return searched.map((at) => join(at, FILE_NAME)).filter(existsSync);
}

export function loadConfig(cwd: string): Config {
  const files = findConfigFiles(cwd).map((path) => {
    const name = relative(process.cwd(), path);
    if (statSync(path).size > LARGEST_FILE)
      throw new Error(`${name} is larger than 1 MiB. Use wildcards to shorten it.`);
    let text: string;
    try {
      text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
    } catch (error) {
      throw cannot(`read ${name}`, error, 'It must be a readable file, saved as UTF-8.');
    }
    return { text, name };
  });
  // The version that one file requires may explain an unknown key in another.
  for (const { text, name } of files) checkVersions(text, name);
  return combined(files.map(({ text, name }) => parseConfig(text, name)));
}
