// Runs each test file in a process of its own. `unit` leaves out test/e2e; any other word picks files by name.
// `--all` adds the tests that the quick set skips. `--long` also adds the soak test, and gives the random tests their full size.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { startControlPlane } from './support/control-plane';

const long = process.argv.includes('--long');
const all = long || process.argv.includes('--all');
const filters = process.argv.slice(2).filter((word) => !word.startsWith('--'));
const LONG = { HISTORIES: '500', ROUNDS: '2000', TWINS: '200', TEST_TIMEOUT: '3600' };
const isEndToEnd = (file) => file.startsWith('e2e');
const wanted = (file) => filters.some((word) => (word === 'unit' ? !isEndToEnd(file) : file.includes(word)));
/** These take longest or wait most, so they start first. The unit tests fill the end. */
const rank = (file) => (/history|twin|faults/.test(file) ? 0 : isEndToEnd(file) ? 1 : 2);
const files = readdirSync(__dirname, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.test.ts') && (filters.length > 0 ? wanted(file) : long || !file.includes('soak')))
  .toSorted((a, b) => rank(a) - rank(b) || a.localeCompare(b));

// uvu exits 0 in many cases in which tests did not run, so a test counts only once it has reported passing.
async function runFile(file, env) {
  const started = Date.now();
  const child = fork(join(__dirname, file), {
    env,
    execArgv: ['--import', 'tsx'],
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const counts = { declared: 0, passed: 0, skipped: 0 };
  let output = '';
  child.on('message', (event: keyof typeof counts) => counts[event]++);
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => (output += chunk));
  const [code] = await once(child, 'close');
  const failed = counts.declared - counts.passed || (code !== 0 || counts.declared + counts.skipped === 0 ? 1 : 0);
  console.log(
    `${failed ? 'FAIL' : 'ok  '} ${file}: ${counts.passed} of ${counts.declared}, ${Math.round((Date.now() - started) / 1000)} s`,
  );
  if (failed || process.env.VERBOSE) console.log(output);
  return { passed: counts.passed, failed, skipped: counts.skipped };
}

async function main() {
  if (files.length === 0) throw new Error('no test file matches');
  const plane = files.some(isEndToEnd) ? await startControlPlane() : undefined;
  const env = {
    ...(all && { ALL: '1' }),
    ...(long && LONG),
    ...process.env,
    CONTROL_PLANE: JSON.stringify(plane?.access),
  };
  const total = { passed: 0, failed: 0, skipped: 0 };
  const queue = files.values();
  const worker = async () => {
    for (const file of queue) {
      const { passed, failed, skipped } = await runFile(file, env);
      total.passed += passed;
      total.failed += failed;
      total.skipped += skipped;
    }
  };
  await Promise.all(Array.from({ length: Math.min(2 * availableParallelism(), 6) }, worker));
  await plane?.stop();
  console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
  if (total.skipped > 0) console.log('To run the skipped tests too: npm test -- --all');
  return total.failed > 0 ? 1 : 0;
}

main().then(
  (code) => process.exit(code),
  (error) => {
    console.error(error.message);
    process.exit(1);
  },
);
