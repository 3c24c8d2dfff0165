import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { fleetSummaryOf } from '../../src/report/fleet';
import { fileFor } from '../../src/report/output-files';
import { resultsIn } from '../../src/report/read-report';
import { asReport, NOTHING_FOUND } from '../../src/report/report-file';
import { ROOT } from '../support/process';
import { test } from '../support/test';

const run = (folder: string, more = {}): any => ({
  ...NOTHING_FOUND,
  command: 'plan',
  folder,
  workspace: 'default',
  exitCode: 0,
  ...more,
});
const changeOf = (name: string) => ({
  cluster: '',
  object: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name },
  action: 'update',
  paths: Array.from({ length: 10 }, (_, index) => ({ path: `/data/${name}-${index}`, before: '"a"', after: '"b"' })),
});
const loss = {
  code: 'takes-along',
  class: 'loss',
  warning: true,
  summary: 'it takes much along',
  detail: 'x '.repeat(200),
};

test('50 busy folders fit one comment, with the failures and losses first', () => {
  const changes = Array.from({ length: 100 }, (_, index) => changeOf(`object-${index}`));
  const busy = Array.from({ length: 48 }, (_, index) => run(`live/unit-${index}`, { changes, notes: [loss] }));
  const text = fleetSummaryOf([...busy, run('live/quiet'), run('live/zeta', { exitCode: 1, hasFailed: true })], []);
  assert.ok(Buffer.byteLength(text) < 65_536, String(text.length));
  assert.match(
    text,
    /^## tfk: 50 folders\n\n\*\*1 of 50 folders failed.*4800 to change[^]*`live\/zeta` \*\*has failed[^]*### tfk plan/,
  );
  assert.equal([text.match(/^### tfk plan/gm)?.length, text.match(/^- `live\S+: \*\*loss/gm)?.length], [49, 48]);
  assert.match(text, /No change and no warning\n\n- `live\/quiet`/);
});

test('folders outside a repository go by what tells them apart', () => {
  const text = fleetSummaryOf([run('/home/ci/live/a'), run('/home/ci/live/b/c', { workspace: 'blue' })], []);
  assert.match(text, '- `a`\n- `b/c` (`blue`)');
  assert.match(fleetSummaryOf([run('/home/ci/live/a')], []), '- `a`');
});

test("a report reads back whole, an earlier tfk's too, and any other file gets its cause", () => {
  const results = run('live', { changes: [changeOf('a')], notes: [loss] });
  const read = (text: string): any => resultsIn(text, 'file.json');
  assert.equal(fleetSummaryOf([read(asReport(results)).value], []), fleetSummaryOf([results], []));
  const earlier = read(readFileSync(join(ROOT, 'test/compatibility/afe94b8/report.json'), 'utf8')).value;
  assert.match(fleetSummaryOf([earlier], []), '`file.json`');

  assert.match(read(asReport(results).slice(0, -20)).cause, 'damaged');
  assert.match(read('{"version": 2}').cause, 'a later tfk');
  assert.match(read(asReport(run('live', { changes: [{}] }))).cause, "no report of tfk's");
});

test('each root and workspace has a file of its own, inside the folder', () => {
  const runs = [
    ['a/b', 'default'],
    ['a-b', 'default'],
    ['a/b', 'blue'],
    ['../..', '../x'],
    ['long/'.repeat(99), 'default'],
  ];
  const files = runs.map(([folder, workspace]) => fileFor('out/', 'report', { folder, workspace }));
  assert.is(new Set(files).size, runs.length);
  for (const file of files) assert.match(file, /^out\/[\w-]{1,100}\.json$/);
});
