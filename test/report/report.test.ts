import * as assert from 'uvu/assert';
import { explainLine, toEntry, warningText } from '../../src/report/describe';
import { Report } from '../../src/report/report';
import { printable, redacted } from '../../src/report/safe-text';
import type { Finding } from '../../src/rewrite/finding';
import { test } from '../support/test';

const object = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'a' };
const finding = (more = {}): Finding => ({
  object,
  path: ['data', 'mode'],
  rule: 'overridden',
  declared: 'MARK-1',
  live: 'MARK-2',
  ...more,
});

test('values are given, unless they may be secret', () => {
  const text = (more) => JSON.stringify([toEntry('c', finding(more)), warningText(toEntry('c', finding(more)))]);
  assert.match(explainLine(toEntry('c', finding())), 'declared: "MARK-1", live: "MARK-2"');
  const hidden = [
    { object: { ...object, kind: 'Secret' } },
    { path: ['spec', 'env', 0, 'value'] },
    { path: ['data', 'DB_PASSWORD'] },
    { path: ['spec', 'args', 1] },
    { declared: { env: [{ value: 'MARK' }] }, live: ['MARK'] },
    { declared: 'a\nMARK', live: 'postgres://user:a/b@MARK@db' },
  ];
  for (const more of hidden) assert.not.match(text(more), 'MARK');
});

test('text from a cluster is one line, and no command', () => {
  assert.is(
    printable('a\n::error::b \u001B[2J ##[group] ::c std::d'),
    'a\\u000a:\\u003aerror::b \\u001b[2J ##\\u005bgroup] :\\u003ac std::d',
  );
});

test('a warning is handed out once, and can be taken back', () => {
  const report = new Report(false, assert.unreachable);
  assert.equal(
    [1, 2].map(() => report.record('c', [finding(), finding({ rule: 'quantity' })]).length),
    [1, 0],
  );
  report.retract('c', object, () => true);
  assert.equal(
    report.entries.map(({ rule }) => rule),
    ['quantity'],
  );
});

test("a server's message loses a Secret's values in each spelling, and keeps its sense", () => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    data: { one: btoa('first') },
    stringData: { two: 'se"cond', three: 'a' },
  };
  const message = `bad value first, ${btoa('first')}, "se\\"cond", ${btoa('se"cond')}, a, []byte{0x61}`;
  assert.is(redacted(message, secret).replaceAll('(withheld)', '*'), 'bad value *, *, "*", *, *, *');
});
