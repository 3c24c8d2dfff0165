// Writes dist/tfk: a copy of this Node with the bundle inside. It takes a Node from nodejs.org, which is one static file.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { inject } from 'postject';

const [BINARY, CONFIG, BLOB] = ['dist/tfk', 'dist/sea.json', 'dist/sea.blob'];
const isMac = process.platform === 'darwin';
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });

// The code cache spares each start the parsing of the whole bundle.
const config = { main: 'dist/tfk.js', output: BLOB, useCodeCache: true, disableExperimentalSEAWarning: true };
writeFileSync(CONFIG, JSON.stringify(config));
run(process.execPath, '--experimental-sea-config', CONFIG);

rmSync(BINARY, { force: true });
copyFileSync(process.execPath, BINARY);
chmodSync(BINARY, 0o755);
if (isMac) run('codesign', '--remove-signature', BINARY);
// Its warnings about the names of `.note` sections are harmless.
await inject(BINARY, 'NODE_SEA_BLOB', readFileSync(BLOB), {
  sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2',
  machoSegmentName: 'NODE_SEA',
});
if (isMac) run('codesign', '--sign', '-', BINARY);
for (const file of [CONFIG, BLOB]) rmSync(file);
console.log(`${BINARY}: ${execFileSync(BINARY, ['--tfk-version']).toString().trim()}, with Node ${process.version}`);
