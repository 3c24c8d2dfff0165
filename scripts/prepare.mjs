// Builds the bundle, also in a clone that has no dependencies yet.
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

// For `npm install --global <git URL>`, npm prepares a temporary clone with a second global install. That one replaces
// the package's folder with a link to the clone, which npm then unpacks into and deletes.
const { npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: preparingClone } = process.env;
const folder = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'tfk');
if (
  preparingClone &&
  existsSync(folder) &&
  lstatSync(folder).isSymbolicLink() &&
  realpathSync(folder) === realpathSync('.')
) {
  unlinkSync(folder);
  mkdirSync(folder);
}

if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
