import { createHash } from 'node:crypto';
import { closeSync, existsSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { violates } from '../../config/version';
import { allFiles, readIfFile, withoutComments } from '../configuration';
import { dataFolder } from '../invocation';
import { constraintsOn, requirementsIn } from './constraints';
import { cliConfigFiles, devOverridesIn } from './dev-overrides';

/** The providers of one type whose way of connecting tfk knows. */
export interface Known {
  /** The last part of their address. */
  readonly type: string;
  readonly namespaces: readonly string[];
  readonly versions: RegExp;
}

export interface Provider<Family extends Known> {
  readonly address: string;
  readonly family: Family;
  readonly version: string;
}

type Problem = keyof typeof PROBLEMS;

/** The program that would start the providers. */
interface Host {
  readonly isTofu: boolean;
  readonly platform: () => Promise<string>;
  readonly mayUsePort: boolean;
}

/** A provider in the lock file: with its verified binary, or with the reason why it is left to Terraform. */
export type Installed<Family extends Known> = Provider<Family> &
  ({ readonly binary: string } | { readonly problem: Problem });

const PLATFORM = `${process.platform.replace('win32', 'windows')}_${process.arch.replace('x64', 'amd64').replace('ia32', '386')}`;

export const lockFile = (cwd: string): string => join(cwd, '.terraform.lock.hcl');

const readHcl = (path: string) => withoutComments(readIfFile(path));

export function findProviders<Family extends Known>(
  families: readonly Family[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  terraform: Host,
): Promise<Installed<Family>[]> {
  const locks = [...readHcl(lockFile(cwd)).matchAll(/provider\s+"([^"]+)"\s*\{([^}]*)\}/g)];
  const found = locks.flatMap(([, address = '', body = '']) => {
    const family = families.find(({ type }) => address.endsWith(`/${type}`));
    if (!family) return [];
    const version = /\bversion\s*=\s*"([^"]+)"/.exec(body)?.[1] ?? '';
    const hashes = [...body.matchAll(/"(\w+:[^"]+)"/g)].map(([, hash = '']) => hash);
    return [verify({ address, family, version }, hashes, cwd, env, terraform)];
  });
  return Promise.all(found);
}

/** Terraform skips the lock file for a provider that it is handed, so tfk has to check it. */
async function verify<Family extends Known>(
  provider: Provider<Family>,
  hashes: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  terraform: Host,
): Promise<Installed<Family>> {
  const { family } = provider;
  // The registry may be any, for mirrors.
  const [, namespace = ''] = provider.address.split('/');
  if (!family.namespaces.includes(namespace)) return { ...provider, problem: 'fork' };
  if (!family.versions.test(provider.version)) return { ...provider, problem: 'major' };
  if (process.platform === 'win32' && !terraform.mayUsePort) return { ...provider, problem: 'port' };
  const source = provider.address.replace(/^[^/]+\//, '');
  const names = (text: string) => new RegExp(`"([^"/]+/)?${source}"`, 'i').test(text);
  if (names(env.TF_REATTACH_PROVIDERS ?? '')) return { ...provider, problem: 'reattached' };
  const configs = cliConfigFiles(env, terraform.isTofu || provider.address.includes('opentofu.org/'));
  if (configs.some((path) => names(devOverridesIn(readHcl(path))))) return { ...provider, problem: 'overridden' };

  if (constraintsOn(source, requirementsIn(allFiles(cwd, env))).some((each) => violates(provider.version, each)))
    return { ...provider, problem: 'version' };

  const builds = join(dataFolder(cwd, env), 'providers', provider.address, provider.version);
  const folder = join(builds, await platformIn(builds, terraform));
  const files = existsSync(folder) ? filesBelow(folder).toSorted() : [];
  const binary = files.find((file) => new RegExp(`^terraform-provider-${family.type}([_.][^/]*)?$`).test(file));
  if (!binary) return { ...provider, problem: 'missing' };
  if (hashes.length > 0 && !hashes.some((hash) => hash.startsWith('h1:')))
    return { ...provider, problem: 'no-checksum' };
  if (hashes.length > 0 && !hashes.includes(hashFolder(folder, files))) return { ...provider, problem: 'checksum' };
  return { ...provider, binary: join(folder, binary) };
}

async function platformIn(folder: string, terraform: Host): Promise<string> {
  const installed = existsSync(folder) ? readdirSync(folder).filter((name) => !name.endsWith('.lock')) : [];
  // Asking takes as long as starting Terraform.
  return installed.every((name) => name === PLATFORM) ? PLATFORM : terraform.platform();
}

function filesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesBelow(join(folder, entry.name)).map((file) => `${entry.name}/${file}`) : [entry.name],
  );
}

/** Go's `dirhash.Hash1`. */
function hashFolder(folder: string, files: string[]): string {
  const summary = createHash('sha256');
  for (const file of files) summary.update(`${hashFile(join(folder, file))}  ${file}\n`);
  return `h1:${summary.digest('base64')}`;
}

/** Each run waits for this, and a stream takes twice as long over a provider's 100 MB. */
function hashFile(path: string): string {
  const [hash, buffer, file] = [createHash('sha256'), Buffer.alloc(2 ** 16), openSync(path, 'r')];
  try {
    for (let size = readSync(file, buffer); size > 0; size = readSync(file, buffer))
      hash.update(buffer.subarray(0, size));
    return hash.digest('hex');
  } finally {
    closeSync(file);
  }
}

/** Why tfk stands aside, and what the user can do. */
export const PROBLEMS = {
  fork: 'tfk does not know how this fork connects. Use hashicorp/kubernetes, hashicorp/helm or alekc/kubectl',
  major: 'tfk knows how versions 2 and 3 connect, and no other. Use one of those',
  port: 'on Windows, any local user could use its credentials through the relay. On a machine of your own, give --allow-relay-port',
  missing: 'it is not installed. Run tfk init',
  checksum: 'it does not match the checksums in .terraform.lock.hcl. Delete .terraform and run tfk init',
  'no-checksum': '.terraform.lock.hcl has no h1: checksum for it. Run tfk providers lock',
  version: 'the locked version does not meet required_providers. Run tfk init -upgrade',
  overridden: 'dev_overrides replaces it. Remove that entry from the CLI configuration',
  reattached: 'TF_REATTACH_PROVIDERS already names it. Remove that entry',
};
