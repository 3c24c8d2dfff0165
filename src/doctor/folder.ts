import { existsSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { familiesUnder } from '../bridge/family';
import { RULE_LISTS, type Config } from '../config/config';
import { findConfigFiles, loadConfig } from '../config/files';
import { field, textOf } from '../json/value';
import { count } from '../report/report';
import { configOf, type Settings } from '../run/settings';
import { capture, captureJson, platformOf } from '../terraform/capture';
import { moduleFiles } from '../terraform/configuration';
import { findProviders, lockFile, PROBLEMS } from '../terraform/installed/installed';
import { dataFolder } from '../terraform/invocation';
import { findProgram, type Program } from '../terraform/program';
import { runsRemotely } from '../terraform/remote';
import { makeRunFolder } from '../terraform/run-folder';
import { SELF } from '../terraform/self';
import { failed, failedWith, passed, warned, type Check } from './check';

export async function checkProgram(program: Program, cwd: string): Promise<Check> {
  const version = textOf(field(await captureJson(program, cwd, ['version', '-json']), 'terraform_version'));
  if (version) return passed('program', `${program.path}, version ${version}`);
  const fix = 'Run it by hand, or choose another with --binary.';
  return failed('program', `${program.path} does not answer "version -json".`, fix);
}

export async function checkProviders(cwd: string, settings: Settings): Promise<Check[]> {
  if (!existsSync(lockFile(cwd))) return [failed('providers', `${cwd} has no .terraform.lock.hcl.`, 'Run tfk init.')];
  if (!settings['local-execution'] && runsRemotely(dataFolder(cwd, process.env), process.env)) {
    const fix = 'Set the workspace to local execution, and use --local-execution.';
    return [failed('providers', 'they run on HCP Terraform.', fix)];
  }
  const providers = await findProviders(familiesUnder(helmModeIn(cwd, settings)), cwd, process.env, {
    isTofu: /tofu/.test(basename(settings.binary ?? '')),
    platform: async () => platformOf(findProgram(settings.binary, [], SELF), cwd),
    mayUsePort: settings['allow-relay-port'],
  });
  if (providers.length === 0) {
    const detail = 'none of the kubernetes, helm and kubectl providers is used here.';
    return [warned('providers', detail, 'Use plain Terraform, or run tfk init.')];
  }
  return providers.map((provider) => {
    const name = `${provider.address} ${provider.version}`;
    if ('binary' in provider) return passed('providers', `${name} matches the lock file`);
    const check = failedWith('providers', `${name}: ${PROBLEMS[provider.problem]}.`);
    return provider.family.isOptional ? { ...check, status: 'warn' } : check;
  });
}

/** A file that cannot be read has a check of its own. */
export const helmModeIn = (cwd: string, settings: Settings): Pick<Config, 'helm'> =>
  checkConfigFiles(cwd, settings.config).status === 'fail' ? {} : configOf(settings, cwd);

/** Only the program knows whether it accepts the lock file, which the other of Terraform and OpenTofu may have written. */
export async function checkLoading(program: Program, cwd: string): Promise<Check[]> {
  if ('value' in (await capture(program, cwd, ['providers', 'schema', '-json']))) return [];
  const fix = 'Run tfk init, which says why or mends it.';
  return [failed('providers', `${program.path} cannot load this folder's providers.`, fix)];
}

export function checkRunFolder(): Check[] {
  try {
    rmSync(makeRunFolder(), { recursive: true });
    return [];
  } catch (error) {
    return [failedWith('TMPDIR', error)];
  }
}

export const rootMentions = (cwd: string, pattern: RegExp): boolean =>
  moduleFiles(cwd).some(({ text }) => pattern.test(text));

export function checkConfigFiles(cwd: string, named?: string): Check {
  try {
    const [files, config] = [findConfigFiles(cwd, named), loadConfig(cwd, named)];
    const lists = RULE_LISTS.filter((list) => config[list].length > 0).map((list) => `${config[list].length} ${list}`);
    const rules =
      count(RULE_LISTS.flatMap((list) => config[list]).length, 'rule') +
      (lists.length > 0 ? ` (${lists.join(', ')})` : '');
    const people = config.people.length > 0 ? `, and the people ${config.people.join(', ')},` : '';
    return passed(
      '.tfk.yaml',
      files.length > 0 ? `${rules}${people} in ${files.join(', ')}` : 'none, and none is needed',
    );
  } catch (error) {
    return failedWith('.tfk.yaml', error);
  }
}

const LARGE_STATE = 1_000_000;

export function checkStateSize(state: Buffer, cwd: string, settings: Settings): Check[] {
  if (state.length < LARGE_STATE || checkConfigFiles(cwd, settings.config).status === 'fail') return [];
  const detail = `it has ${(state.length / 1e6).toFixed(1)} MB, which slows every plan down.`;
  const fix = 'Put "object: lean" in .tfk.yaml, for a smaller state with the same values.';
  return (configOf(settings, cwd).object ?? 'full') === 'full' ? [warned('state', detail, fix)] : [];
}
