// Builds the bundle. `npm install --global <git URL>` runs this in a clone that has no dependencies yet.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
