import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { homeOf } from '../../cluster/home';

/** The CLI configuration files that Terraform or OpenTofu reads. */
export function cliConfigFiles(env: NodeJS.ProcessEnv, isTofu: boolean): string[] {
  const chosen = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (chosen) return [chosen];
  const windows = process.platform === 'win32';
  const home = (windows && env.APPDATA) || homeOf(env);
  const [own, legacy, usual] = windows
    ? ['tofu.rc', 'terraform.rc', 'terraform.d']
    : ['.tofurc', '.terraformrc', '.terraform.d'];
  const xdg = isTofu && !windows && env.XDG_CONFIG_HOME ? [join(env.XDG_CONFIG_HOME, 'opentofu')] : [];
  const files = [...(isTofu ? [join(home, own)] : []), join(home, legacy), ...xdg.map((at) => join(at, 'tofurc'))];
  const folder = [join(home, usual), ...xdg].find(existsSync);
  const more = folder
    ? readdirSync(folder)
        .filter((name) => /\.tfrc(\.json)?$/.test(name))
        .map((name) => join(folder, name))
    : [];
  return [...files.filter(existsSync).slice(0, 1), ...more];
}

/** The text of each `dev_overrides` block, in HCL or in JSON. */
export const devOverridesIn = (config: string): string =>
  config.match(/dev_overrides"?[\s:=[]*\{(?:"[^"]*"|[^"}])*\}/g)?.join('\n') ?? '';
