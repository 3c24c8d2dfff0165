import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';

const CACHE = '.terragrunt-cache';

/** This folder, and each one above it. */
export function foldersAbove(cwd: string): string[] {
  const folders = [cwd];
  for (let at = cwd; at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  return folders;
}

/** A module that Terragrunt has cloned into its cache is not the user's repository. */
export const isRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) && !folder.split(sep).includes(CACHE);

/** As its team knows a root module: from the root of the repository, and for Terragrunt's copy that of the unit. */
export function folderName(cwd: string): string {
  const cache = foldersAbove(cwd).findLast((at) => basename(at) === CACHE);
  const own = cache ? dirname(cache) : cwd;
  const root = foldersAbove(own).find(isRepository);
  return (root ? relative(root, own) || basename(own) : own).replaceAll(sep, '/');
}
