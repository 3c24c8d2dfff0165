import * as assert from 'uvu/assert';
import { alreadyExists } from '../../src/cluster/refusal';
import { explainLine, toEntry, warningText } from '../../src/report/describe';
import { parseConfig } from '../../src/config/parse';
import { clashOver } from '../../src/report/notes';
import { failureNote } from '../../src/report/refusal';
import { Report } from '../../src/report/report';
import { redacted } from '../../src/report/redact';
import { printable } from '../../src/report/safe-text';
import type { Finding } from '../../src/rewrite/view/finding';
import { test } from '../support/test';

const object = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'a' };
const finding = (more = {}): Finding => ({
  object,
  path: ['data', 'mode'],
  code: 'overridden',
  declared: 'MARK-1',
  live: 'MARK-2',
  ...more,
});

const about = (form, exposure: any = 'clear') => ({ object: { ...object, kind: form.kind }, exposure, forms: [form] });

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

const subject = (writer = 'Terraform') => ({ cluster: 'c', object, writer, exposure: 'clear' as const });
const codesIn = (report: Report) => [...report.entries, ...report.notes].map(({ code }) => code);
const exists = failureNote(alreadyExists('a'), { ...about(object), writer: 'manifest' });

test("a warning is handed out once, and a later phase replaces its writer's alone", () => {
  const report = new Report(false, assert.unreachable);
  const findings = [finding(), finding({ code: 'quantity' })];
  assert.equal(
    [1, 2].map(() => report.tell(subject(), { findings, notes: [exists] }).length),
    [2, 0],
  );
  report.tell(subject('another'), { findings: [finding({ code: 'pruned' })] });
  report.tell(subject(), {});
  assert.equal(codesIn(report), ['quantity', 'pruned']);
});

test('a held warning is told at the end, unless it was replaced, or a clash says more', () => {
  const lastWords = (after: (report: Report) => unknown) => {
    const said: string[] = [];
    const report = new Report(false, (text) => said.push(text));
    report.hold(subject(), { notes: [exists] });
    after(report);
    report.close();
    return [said[0], ...codesIn(report)];
  };
  assert.equal(
    lastWords(() => {}),
    [`warning: ${exists.summary}`, 'exists'],
  );
  assert.equal(
    lastWords((report) => report.tell(subject(), {})),
    [undefined],
  );
  assert.equal(
    lastWords((report) => report.note({ ...clashOver(object, 'changes-addresses'), cluster: 'c' })),
    [undefined, 'changes-addresses'],
  );
  assert.is(
    lastWords((report) => report.note({ ...clashOver(object, 'two-addresses'), cluster: 'elsewhere' }))[1],
    'exists',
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
  assert.is(redacted(message, about(secret)).replaceAll('(withheld)', '*'), 'bad value *, *, "*", *, *, *');
  const url = { ...secret, stringData: { url: 'postgres://shop:correct-horse@db/orders' } };
  assert.is(
    redacted('the password correct-horse is weak for shop', about(url)),
    'the password (withheld) is weak for shop',
  );
});

test('the rule that a warning ends with silences it and no other, whatever the path holds', () => {
  for (const key of ['mode', 'a/b~c', 'x: {y}, #z', 'line\nbreak', 'null']) {
    const [one, other] = [finding({ path: ['data', key] }), finding({ path: ['data', 'other'] })];
    const pasted = warningText(toEntry('c', one)).detail.split('\n\n').at(-1)!;
    const report = new Report(false, assert.unreachable, parseConfig(pasted, 'f'));
    assert.equal(
      report.tell(subject(), { findings: [one, other] }).map(({ summary }) => summary.split(/:? /)[2]),
      ['/data/other'],
      pasted,
    );
  }
});

test("a conflict's path is the field's own, also where a key holds a dot", () => {
  const causes = [
    { reason: 'FieldManagerConflict', field: '.spec.hard.requests.memory', message: 'conflict with "a"' },
  ];
  const refusal = { status: 409, headers: {}, body: Buffer.from(JSON.stringify({ details: { causes } })) };
  const form = { kind: 'ResourceQuota', spec: { hard: { requests: 1, 'requests.memory': '1Gi' } } };
  const { detail } = failureNote(refusal, { ...about(form), writer: 'manifest' });
  assert.match(detail, 'path: /spec/hard/requests.memory }');
  assert.not.match(detail, 'requests/memory');
});
