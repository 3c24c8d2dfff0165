import { existsSync, linkSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import which from 'which';
import { mustRun } from './process';

const CACHE = process.env.TOOLS_CACHE ?? join(homedir(), '.cache', 'tfk-tools');
const PLATFORM = `${process.platform}_${process.arch.replace('x64', 'amd64')}`;

const PACKAGES = {
  etcd: 'etcd=3.4.16',
  'kube-apiserver': 'kubernetes-server=1.34.3',
  'kube-controller-manager': 'kubernetes-server=1.34.3',
  kubectl: 'kubernetes-client=1.34.3',
  terraform: 'terraform=1.15.5',
  tofu: 'opentofu=1.11.5',
  terragrunt: 'terragrunt=1.0.6',
  actionlint: 'actionlint=1.7.12',
};

export const PROVIDERS = {
  kubernetes: { source: 'hashicorp/kubernetes', version: '3.1.0' },
  kubectl: { source: 'alekc/kubectl', version: '2.1.3' },
  helm: { source: 'hashicorp/helm', version: '3.1.2' },
  local: { source: 'hashicorp/local', version: '2.9.0' },
};
export const OLDER_KUBERNETES = ['2.21.1', '2.38.0'];
export const OLDER_HELM = '2.17.0';

async function install(spec: string) {
  const prefix = join(CACHE, spec.replace('=', '-'));
  if (existsSync(join(prefix, 'installed'))) return prefix;
  console.error(`installing ${spec} from conda-forge`);
  await mustRun('micromamba', ['create', '-q', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]);
  writeFileSync(join(prefix, 'installed'), '');
  return prefix;
}

/** Terraform applies only a plan that its own version has saved, so the one on PATH may not do. */
export async function pinnedTerraform() {
  const version = await mustRun('terraform', ['version']).catch(() => '');
  const isPinned = version.includes(`v${PACKAGES.terraform.split('=')[1]}\n`);
  return isPinned ? 'terraform' : join(await install(PACKAGES.terraform), 'bin', 'terraform');
}

async function mirrorProvider({ source, version }) {
  const name = `terraform-provider-${basename(source)}`;
  for (const registry of ['registry.terraform.io', 'registry.opentofu.org']) {
    const binary = join(CACHE, 'mirror', registry, source, version, PLATFORM, `${name}_v${version}`);
    if (existsSync(binary)) continue;
    const prefix = await install(`${name}=${version}`);
    const files = readdirSync(prefix, { recursive: true, encoding: 'utf8' }).map((file) => join(prefix, file));
    const isProgram = (file: string) => lstatSync(file).isFile() && lstatSync(file).mode & 0o100;
    mkdirSync(dirname(binary), { recursive: true });
    linkSync(
      files.find((file) => basename(file).startsWith(name) && isProgram(file))!,
      binary,
    );
  }
}

/** The variables under which the programs and the providers are found. */
export async function toolEnvironment(everything = true): Promise<Record<string, string>> {
  const needed = Object.entries(PACKAGES).slice(0, everything ? undefined : 5);
  const missing = needed.filter(([program]) => !which.sync(program, { nothrow: true }));
  const canInstall = which.sync('micromamba', { nothrow: true });
  if (missing.length > 0 && !canInstall) {
    const names = missing.map(([program]) => program).join(', ');
    throw new Error(
      `These programs are not on PATH: ${names}. Install them, or install micromamba, which fetches them.`,
    );
  }
  const folders: string[] = [];
  for (const [, spec] of missing) folders.push(join(await install(spec), 'bin'));
  const PATH = [process.env.PATH, ...new Set(folders)].join(delimiter);
  // Without micromamba, `terraform init` finds the providers in its usual way.
  if (!canInstall) return { PATH, TF_CLI_CONFIG_FILE: process.env.TF_CLI_CONFIG_FILE ?? '' };

  const older = OLDER_KUBERNETES.map((version) => ({ ...PROVIDERS.kubernetes, version }));
  older.push({ ...PROVIDERS.helm, version: OLDER_HELM });
  for (const provider of everything ? [...Object.values(PROVIDERS), ...older] : [PROVIDERS.kubernetes])
    await mirrorProvider(provider);
  const mirror = `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(join(CACHE, 'mirror'))} }\n}\n`;
  writeFileSync(join(CACHE, 'terraformrc'), mirror);
  return { PATH, TF_CLI_CONFIG_FILE: join(CACHE, 'terraformrc') };
}
