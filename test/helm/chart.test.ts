import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createTar } from 'nanotar';
import * as assert from 'uvu/assert';
import { differsFromRecord, digestOf, hasDigest } from '../../src/helm/chart';
import { ignoring, loadChart } from '../../src/helm/chart-files';
import { decodeRecord } from '../../src/helm/record';
import { objectsIn } from '../../src/helm/yaml';
import { scratchFolder, test } from '../support/test';

const CHART = { 'Chart.yaml': 'name: a\nappVersion: v1\n', 'values.yaml': 'size: 1\n', 'templates/a.yaml': 'a: 1\n' };

function chartOf(files: Record<string, string | Buffer | undefined>) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries({ ...CHART, ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (content !== undefined) writeFileSync(join(folder, name), content);
  }
  return loadChart(folder);
}

const packed = (text: string, mtime: number) =>
  gzipSync(createTar([{ name: 'part/templates/b.yaml', data: text }], { attrs: { mtime } }));

test('a chart is edited when what it renders may be, by its digest and by a record', () => {
  const record = {
    metadata: { appVersion: 'v1' },
    values: { size: 1 },
    templates: [{ name: 'templates/a.yaml', data: btoa('a: 1\n') }],
  };
  const digest = digestOf(chartOf({}));
  const rows: [Record<string, string | undefined>, boolean][] = [
    [{ 'README.md': 'new' }, false],
    [{ 'templates/a.yaml': '\uFEFFa: 1\r\n', 'values.yaml': '# why\r\nsize: 1' }, false],
    [{ '.helmignore': '\uFEFF*.orig\r\n', 'templates/a.orig': 'old', 'templates/.a.swp': 'x' }, false],
    [{ 'templates/a.yaml': 'a: 2\n' }, true],
    [{ 'templates/a.yaml': undefined }, true],
    [{ 'templates/b.yaml': 'b: 1' }, true],
    [{ 'values.yaml': 'size: 2' }, true],
    [{ 'Chart.yaml': 'name: a\nappVersion: v2' }, true],
  ];
  for (const [files, isEdited] of rows)
    assert.equal(
      [!hasDigest(chartOf(files), digest), differsFromRecord(chartOf(files), record)],
      [isEdited, isEdited],
      JSON.stringify(files),
    );
  const reading = { 'templates/b.yaml': '{{ .Files.Get "motd" }}' };
  assert.not.ok(hasDigest(chartOf({ ...reading, motd: 'b' }), digestOf(chartOf({ ...reading, motd: 'a' }))));
});

test('a subchart that is packed again is the same, unless it was edited', () => {
  const digest = digestOf(chartOf({ 'charts/part.tgz': packed('a', 1000) }));
  assert.equal(
    ['a', 'b'].map((text) => hasDigest(chartOf({ 'charts/part.tgz': packed(text, 9000) }), digest)),
    [true, false],
  );
});

test('.helmignore is read as Helm reads it', () => {
  const isIgnored = ignoring('# a\n.git/\n/top\ndocs/*.md\n');
  const rows: [string, boolean, boolean][] = [
    ['a/.git', true, true],
    ['.git', false, false],
    ['top', false, true],
    ['a/top', false, false],
    ['docs/a.md', false, true],
    ['docs/b/a.md', false, false],
  ];
  for (const [path, isFolder, wanted] of rows) assert.is(isIgnored(path, isFolder), wanted, path);
});

test('YAML is read as Go reads it', () => {
  const text = 'kind: List\nitems: [{ a: yes, b: 0644, c: 12:30, d: 2020-01-01, e: 1, e: 2 }]\n---\n# nothing\n';
  assert.equal(objectsIn(text), [{ a: true, b: 420, c: '12:30', d: '2020-01-01', e: 2 }]);
  assert.is(objectsIn('a: [MARK'), undefined);
});

test('a record that is damaged or too large is refused in words without its content', () => {
  const stored = (content: Buffer) => btoa(gzipSync(content).toString('base64'));
  assert.equal(decodeRecord(stored(Buffer.from('{"version":1}'))), { record: { version: 1 } });
  for (const data of ['', btoa('MARK'), stored(Buffer.from('MARK'))])
    assert.equal(decodeRecord(data), { cause: 'its record is damaged' });
  assert.equal(decodeRecord(stored(Buffer.alloc(65 * 2 ** 20))), { cause: 'its record is over 64 MiB' });
});
