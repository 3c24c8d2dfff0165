import * as assert from 'uvu/assert';
import { alreadyExists } from '../../src/cluster/refusal';
import { parseConfig } from '../../src/config/parse';
import { explainLine, toEntry, warningText } from '../../src/report/describe';
import { Disclosure } from '../../src/report/disclosure';
import { provenanceOf } from '../../src/report/evidence';
import { disclosedNote } from '../../src/report/note';
import { clashOver } from '../../src/report/notes';
import { failureNote } from '../../src/report/refusal';
import { Report } from '../../src/report/report';
import { printable } from '../../src/report/safe-text';
import type { Finding } from '../../src/rewrite/view/finding';
import { publicWords } from '../support/disclosure';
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

const about = (form) => ({ object: { ...object, kind: form.kind }, forms: [form] });

test('a finding gives its values only where they are public', () => {
  const line = (disclosure: Disclosure) => explainLine(toEntry('c', finding(), undefined, disclosure));
  assert.match(line(publicWords('mode mark 1 2')), /\/data\/mode: .*declared: "MARK-1", live: "MARK-2"/);
  assert.match(line(publicWords('mode mark 1')), 'declared: "MARK-1", live: (withheld)');
  assert.not.match(line(Disclosure.NOTHING), /MARK|mode/);
});

test('text from a cluster is one line, and no command', () => {
  assert.is(
    printable('a\n::error::b \u001B[2J ##[group] ::c std::d'),
    'a\\u000a:\\u003aerror::b \\u001b[2J ##\\u005bgroup] :\\u003ac std::d',
  );
});

const source = { cluster: 'c', provenance: provenanceOf('') };
const tell = (report: Report, remarks: object, writer = 'Terraform', later = false) =>
  report.tell({ object, writer }, remarks, source, later);
const codesIn = (report: Report) => Object.values(report.remarks()).flatMap((all) => all.map(({ code }) => code));
const exists = failureNote(alreadyExists('a'), { ...about(object), writer: 'manifest' });

test("a warning is handed out once, and a later phase replaces its writer's alone", () => {
  const report = new Report(false, assert.unreachable);
  const findings = [finding(), finding({ code: 'quantity' })];
  assert.equal(
    [1, 2].map(() => tell(report, { findings, notes: [exists] }).length),
    [2, 0],
  );
  tell(report, { findings: [finding({ code: 'pruned' })] }, 'another');
  tell(report, {});
  assert.equal(codesIn(report), ['quantity', 'pruned']);
});

test('a held warning is told at the end, unless it was replaced, or a clash says more', async () => {
  const lastWords = async (after: (report: Report) => unknown) => {
    const said: string[] = [];
    const report = new Report(false, (text) => said.push(text));
    tell(report, { notes: [exists] }, 'Terraform', true);
    after(report);
    await report.close([], async () => () => Disclosure.NOTHING);
    return [said[0], ...codesIn(report)];
  };
  assert.equal(await lastWords(() => {}), [`warning: ${exists.summary}`, 'exists']);
  assert.equal(await lastWords((report) => tell(report, {})), [undefined]);
  assert.equal(await lastWords((report) => report.note({ ...clashOver(object, 'changes-addresses'), cluster: 'c' })), [
    undefined,
    'changes-addresses',
  ]);
  assert.is(
    (await lastWords((report) => report.note({ ...clashOver(object, 'two-addresses'), cluster: 'elsewhere' })))[1],
    'exists',
  );
});

test('the rule that a warning ends with silences it and no other, whatever the path holds', () => {
  for (const key of ['mode', 'a/b~c', 'x: {y}, #z', 'line\nbreak', 'null']) {
    const [one, other] = [finding({ path: ['data', key] }), finding({ path: ['data', 'other'] })];
    const disclosure = publicWords(key, 'other');
    const pasted = warningText(toEntry('c', one, undefined, disclosure))
      .detail.split('\n\n')
      .at(-1)!;
    const report = new Report(false, assert.unreachable, parseConfig(pasted, 'f'));
    assert.equal(
      report
        .wordsOf(tell(report, { findings: [one, other] }), () => disclosure)
        .map(({ summary }) => summary.split(/:? /)[2]),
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
  const note = failureNote(refusal, { ...about(form), writer: 'manifest' });
  const { detail } = disclosedNote(note, publicWords('hard requests.memory'));
  assert.match(detail, '/spec/hard/requests.memory: conflict');
  assert.not.match(detail, 'requests/memory');
});
