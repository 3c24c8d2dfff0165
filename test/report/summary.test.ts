import * as assert from 'uvu/assert';
import { changesOf } from '../../src/report/changes';
import { toEntry } from '../../src/report/describe';
import { NOTHING_FOUND } from '../../src/report/report-file';
import { summaryOf } from '../../src/report/summary';
import { Owners } from '../../src/rewrite/ownership/owners';
import { FREE } from '../../src/rewrite/schema/shape';
import { effectsOfUpdate } from '../../src/rewrite/write/effect';
import { publicWords } from '../support/disclosure';
import { deployment } from '../support/manifests';
import { test } from '../support/test';

const object = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'a' };
const summary = (more: object) =>
  summaryOf({ ...NOTHING_FOUND, command: 'plan', folder: 'live', workspace: 'default', exitCode: 0, ...more });

test('a text of several lines is a block that none of its lines can end', () => {
  const [before, after] = ['a\n```\nb', 'a\n```\n<img src=x>'].map((file) => ({ ...object, data: { file } }));
  const effects = effectsOfUpdate(before, after, FREE, Owners.of(before, ''));
  const resource = { cluster: '', type: 't', object, action: 'update', effects } as const;
  const text = summary({ changes: changesOf(resource, publicWords('data file a b img src x ```')) });
  assert.match(text.replace(/^ {4}/gm, ''), '````diff\n  a\n  ```\n- b\n+ <img src=x>\n````');
});

test('pods restart for a new template, unless the workload holds that back', () => {
  const restarts = (after: object) =>
    effectsOfUpdate(deployment() as any, after as any, FREE, Owners.of({}, ''))[0].restartsPods;
  const container = { image: 'api:2' };
  const edits = [{ container }, { spec: { replicas: 3 } }, { container, spec: { paused: true } }];
  assert.equal(
    edits.map((edit) => restarts(deployment(edit))),
    [true, false, false],
  );
});

test("users' text stays text, and needs no entity", () => {
  const hostile = '<img src=x> [a](b) `c` @team www.example.com #1\n# d';
  const finding = { object, code: 'overridden', live: hostile.split('\n')[0], path: ['data', hostile] } as const;
  const entry = toEntry('c', finding, { path: [], source: 'f:1', reason: hostile }, publicWords(hostile));
  const paths = [{ path: hostile, before: hostile, after: '``' }];
  const text = summary({
    findings: [{ ...entry, address: 'kubernetes_manifest.a["b"]' }],
    notes: [{ code: 'refused', warning: true, summary: hostile, detail: hostile }],
    changes: [{ object: { ...object, name: hostile }, action: 'update', address: hostile, paths, notChecked: hostile }],
    failed: [hostile],
    folder: hostile,
    workspace: hostile,
    others: [{ address: hostile, action: 'delete' }],
  });
  assert.match(text, '`kubernetes_manifest.a["b"]`');
  const outsideCode = text.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '').replace(/<\/?(details|summary)>/g, '');
  assert.not.match(outsideCode, /[<[@`&]|www|#1|\n# d/);
});

test('500 changed objects fit a comment, and lose their details first', () => {
  const pathsOf = (name: string) =>
    Array.from({ length: 30 }, (_, index) => ({ path: `/data/${name}-${index}`, before: '"a"', after: '"b"' }));
  for (const address of ['kubernetes_manifest.a', `module.${'long'.repeat(20)}.kubernetes_manifest.a`]) {
    const named = (_: unknown, index: number) => ({ ...object, name: `object-${index}` });
    const changes = Array.from({ length: 500 }, named).map((each) => ({
      object: each,
      action: 'update',
      address,
      paths: pathsOf(each.name),
    }));
    const text = summary({ changes });
    assert.ok(text.length < 65_536, String(text.length));
    assert.is(text.match(/^- will be changed: /gm)?.length, 500);
    assert.match(text, /The paths of \d+ objects are only in the JSON report/);
  }
});

test('what many objects share is said once, and each object is still named', () => {
  const label = { path: '/metadata/labels/chart', before: '"1"', after: '"2"' };
  const own = { path: '/data/mode', before: '"slow"', after: '"fast"' };
  const changes = ['a', 'b', 'c', 'd'].map((name) => ({
    object: { ...object, name },
    action: 'update',
    restartsPods: name === 'b',
    paths: name === 'a' ? [label, own] : [label],
  }));
  const text = summary({ changes });
  assert.equal(text.match(/labels\/chart|data\/mode|^- will be changed.*/gm), [
    '- will be changed: `ConfigMap team/a`',
    'data/mode',
    '- will be changed: `ConfigMap team/b`: pods restart',
    '- will be changed in each of 4 objects:',
    'labels/chart',
  ]);
  assert.match(text, '`ConfigMap team/c`, `ConfigMap team/d`');
  assert.is(summary({ changes: changes.slice(0, 2) }).match(/labels\/chart/g)?.length, 2);
});
