import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';

const CACHE = '.terragrunt-cache';

/** This folder, and each one above it. */
export function foldersAbove(cwd: string): string[] {
  const folders = [cwd];
  for (let at = cwd; at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  return folders;
}

export const isInCache = (folder: string): boolean => folder.split(sep).includes(CACHE);

/** A module that Terragrunt has cloned into its cache is not the user's repository. */
export const isRepository = (folder: string): boolean => existsSync(join(folder, '.git')) && !isInCache(folder);

/** From the root of the repository, if there is one. */
export function shortPath(path: string): string {
  const root = foldersAbove(path).find(isRepository);
  return (root ? relative(root, path) || basename(path) : path).replaceAll(sep, '/');
}

/** As its team knows a root module. Terragrunt's copy goes by its unit. */
export function folderName(cwd: string): string {
  const cache = foldersAbove(cwd).findLast((at) => basename(at) === CACHE);
  return shortPath(cache ? dirname(cache) : cwd);
}
