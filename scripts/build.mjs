import { chmodSync } from 'node:fs';
import { build } from 'esbuild';

await build({
  entryPoints: ['cmd/tfk.ts'],
  outfile: 'dist/tfk.js',
  bundle: true,
  platform: 'node',
  target: 'node20',
  // CommonJS starts sooner, and still runs when it is copied to a name without an extension.
  format: 'cjs',
  minify: true,
  banner: { js: '#!/usr/bin/env node' },
  logLevel: 'warning',
});
chmodSync('dist/tfk.js', 0o755);
