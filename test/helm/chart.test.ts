import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { create } from 'tar';
import * as assert from 'uvu/assert';
import { rendersNoEdit } from '../../src/bridge/helm/edited-chart';
import { digestsOf, suspicionOf } from '../../src/bridge/helm/local-chart';
import { digestOf, hasDigest, partsOf, withValues } from '../../src/helm/chart';
import { ignoring, loadChart } from '../../src/helm/chart-files';
import { recordIn } from '../../src/helm/record';
import { objectsIn } from '../../src/helm/yaml';
import { defer, scratchFolder, test } from '../support/test';

const CHART = {
  'Chart.yaml': 'name: a\nversion: 1.0.0\nappVersion: v1\n',
  'values.yaml': 'size: 1\n',
  'templates/a.yaml': 'a: 1\n',
};

function folderOf(files: Record<string, string | Buffer | undefined>) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (content !== undefined) writeFileSync(join(folder, name), content);
  }
  return folder;
}

const chartOf = (files: Parameters<typeof folderOf>[0]) => loadChart(folderOf({ ...CHART, ...files }));

function packed(text: string, mtime = 0, path = 'templates/b.yaml') {
  const cwd = folderOf({ 'part/Chart.yaml': 'name: part', [`part/${path}`]: text });
  create({ cwd, file: join(cwd, 'part.tgz'), sync: true, gzip: true, mtime: new Date(mtime) }, ['part']);
  return readFileSync(join(cwd, 'part.tgz'));
}

test('a chart is edited when what it renders may be, by its digest and by a record', () => {
  const record = {
    metadata: { name: 'a', version: '1.0.0', appVersion: 'v1' },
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
    [{ 'Chart.yaml': 'name: a\nversion: 1.0.0\nappVersion: v2' }, true],
    [{ 'values.yaml': 'size: [' }, true],
  ];
  for (const [files, isEdited] of rows)
    assert.equal(
      [
        !hasDigest(chartOf(files), digest),
        suspicionOf(partsOf(chartOf(files), false), undefined, { chart: record }) !== undefined,
      ],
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

test('an archive keeps its long paths, wherever Node puts its bytes', () => {
  const usual = Buffer.poolSize;
  Buffer.poolSize = 65536;
  defer(() => (Buffer.poolSize = usual));
  for (const path of [`templates/${'deep/'.repeat(20)}b.yaml`, `templates/${'long'.repeat(40)}.yaml`]) {
    const files = chartOf({ 'charts/part.tgz': packed('b: 1', 0, path) });
    assert.is(files.get(`charts/part.tgz/${path}`)?.toString(), 'b: 1');
  }
});

test('a subchart that the provider downloads is no edit, and one that it copies is', () => {
  const suspicion = (repository: string, archive?: Buffer) => {
    const own = { 'Chart.yaml': `dependencies: [{ name: part, repository: "${repository}" }]`, 'charts/.gitkeep': '' };
    const applied = digestsOf(partsOf(chartOf({ ...own, 'charts/part.tgz': packed('a') }), true));
    return suspicionOf(partsOf(chartOf({ ...own, 'charts/part.tgz': archive }), true), applied, undefined);
  };
  assert.equal(
    [suspicion('https://charts.test'), suspicion('https://charts.test', packed('b'))],
    [undefined, undefined],
  );
  assert.equal([suspicion('file://../part'), suspicion('file://../part', packed('b'))], [undefined, 'subcharts']);
});

test("a rehearsal's record judges an edit", () => {
  const record = (manifest: string, template: string, more = {}) => ({
    manifest,
    chart: { templates: [{ data: btoa(template) }] },
    ...more,
  });
  const deployed = record('a: 1\n---\nb: 1\n', 'one');
  const judged = (rehearsed: any) => !rendersNoEdit('files', deployed, rehearsed);
  assert.is(judged(record('# why\na:   1\n---\nb: 1\n', 'two')), false);
  assert.is(judged(record('a: looked up\n---\nb: 1\n', '# why\n{{/* how */}}\none')), false);
  assert.is(judged(record('a: "# a script"\n---\nb: 1\n', '# a script\none')), true);
  assert.is(judged(record('a: drawn\n---\nb: 1\n', 'one')), false);
  assert.is(judged(record('a: 2\n---\nb: 1\n', 'two')), true);
  assert.is(judged(record('a: 1\n---\nb: 1\n', 'two', { hooks: [{ manifest: 'c: 1' }] })), true);
});

test('a file that is read by .Files counts byte for byte, also if only the values read it', () => {
  const read = (text: string, values: string) => withValues(chartOf({ 'run.sh': text }), values);
  assert.ok(hasDigest(read('a\n', 'x'), digestOf(read('b\n', 'x'))));
  assert.not.ok(hasDigest(read('a\n', '.Files.Get'), digestOf(read('a\r\n', '.Files.Get'))));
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
  assert.equal(
    objectsIn('a:\n  b: [\n    0o17, -0x1F, 1_000, 089, 9007199254740993\n  ]\nc: &c { d: off }\ne: { <<: *c }'),
    [{ a: { b: [15, -31, 1000, 89, 9007199254740993n] }, c: { d: false }, e: { d: false } }],
  );
  assert.is(objectsIn('a: [MARK'), undefined);
});

test('a record that is damaged or too large is refused in words without its content', () => {
  const decodeRecord = (release: string) => recordIn({ data: { release } }, false);
  const stored = (content: Buffer) => btoa(gzipSync(content).toString('base64'));
  assert.equal(decodeRecord(stored(Buffer.from('{"version":1}'))), { record: { version: 1 } });
  for (const data of ['', btoa('MARK'), stored(Buffer.from('MARK'))])
    assert.equal(decodeRecord(data), { cause: 'its record is damaged' });
  assert.equal(decodeRecord(stored(Buffer.alloc(65 * 2 ** 20))), { cause: 'its record is over 64 MiB' });
});
