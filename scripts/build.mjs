import { chmodSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

/** The HCL parser reads its WebAssembly from a file beside it, and tfk is one file. */
const withParserInside = {
  name: 'hcl2json',
  setup({ onLoad }) {
    onLoad({ filter: /hcl2json[\\/]build[\\/]bridge\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8').replace('"fs-extra"', '"node:fs"');
      const contents = source.replace(/await fs\.readFile\(.*"main\.wasm\.gz"\)\)/, 'require("../main.wasm.gz")');
      if (contents === source) throw new Error(`${path} has changed how it loads main.wasm.gz`);
      return { contents };
    });
    onLoad({ filter: /main\.wasm\.gz$/ }, ({ path }) => ({
      contents: `module.exports = Buffer.from("${readFileSync(path, 'base64')}", "base64");`,
    }));
  },
};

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
  // Go's loader asks for it only where there is no global of this name.
  external: ['performance'],
  plugins: [withParserInside],
  logLevel: 'warning',
});
chmodSync('dist/tfk.js', 0o755);
