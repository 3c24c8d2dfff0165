import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseObject } from '../json/text';
import { field, itemsOf, textOf } from '../json/value';
import { dataFolder } from './invocation';

// Terraform tells a provider nothing of the configuration around a resource. These read its text.

export interface SourceFile {
  /** Such as `module.shop.module.db.`. Empty in the root module. */
  readonly module: string;
  readonly name: string;
  readonly text: string;
}

const [QUOTED, HEREDOC] = [/"(?:[^"\\\n]|\\.)*"/, /<<-?(?<end>[\w-]+)[ \t]*\r?\n[^]*?^[ \t]*\k<end>[ \t]*$/];
const NO_CODE = new RegExp(`(${QUOTED.source})|${HEREDOC.source}|/\\*[^]*?\\*/|(?:#|//).*`, 'gm');

export const withoutComments = (hcl: string): string => hcl.replace(NO_CODE, '$1');

export const readIfFile = (path: string): string =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : '';

export function moduleFiles(folder: string, module = ''): SourceFile[] {
  const names = readdirSync(folder).filter((name) => /^[^.].*\.(tf|tofu)(\.json)?$/.test(name));
  return names.map((name) => ({ module, name, text: readIfFile(join(folder, name)) }));
}

/** The files of the root module, and of every module that `init` has installed. */
export function allFiles(cwd: string, env: NodeJS.ProcessEnv): SourceFile[] {
  const installed = parseObject(Buffer.from(readIfFile(join(dataFolder(cwd, env), 'modules', 'modules.json'))));
  const ofChildren = itemsOf(field(installed, 'Modules')).flatMap((module) => {
    const [key, folder] = [textOf(field(module, 'Key')), resolve(cwd, textOf(field(module, 'Dir')))];
    if (!key || !statSync(folder, { throwIfNoEntry: false })) return [];
    return moduleFiles(folder, `module.${key.replaceAll('.', '.module.')}.`);
  });
  return [...moduleFiles(cwd), ...ofChildren];
}

export const workspaceOf = (cwd: string, env: NodeJS.ProcessEnv): string =>
  env.TF_WORKSPACE || readIfFile(join(dataFolder(cwd, env), 'environment')).trim() || 'default';
