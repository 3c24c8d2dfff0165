import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Whether `init` set the folder up for HCP Terraform, whose workspaces run on its own machines by default. */
export function runsRemotely(dataFolder: string, env: NodeJS.ProcessEnv): boolean {
  // HCP Terraform sets these variables on its own runners.
  if (env.TF_FORCE_LOCAL_BACKEND || env.TFC_RUN_ID) return false;
  try {
    const text = readFileSync(join(dataFolder, 'terraform.tfstate'), 'utf8');
    const { backend } = JSON.parse(text) as { backend?: { type?: string } };
    return backend?.type === 'cloud' || backend?.type === 'remote';
  } catch {
    return false;
  }
}
