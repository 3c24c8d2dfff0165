import * as assert from 'uvu/assert';
import { costsOfEdit } from '../../src/bridge/helm/edited-chart';
import { changedWriteOnly, skippedHooks } from '../../src/helm/losses';
import { differOnlyByChance } from '../../src/helm/revisions';
import { givesAll, mayHaveMoved } from '../../src/helm/values';
import { test } from '../support/test';

const object = (kind: string, more = {}, annotations = {}) =>
  `# Source: app/templates/a.yaml\n${JSON.stringify({ kind, metadata: { name: 'a', annotations }, ...more })}\n`;
const record = (manifest: string, more = {}) => ({
  manifest,
  chart: { templates: [{ name: 'templates/a.yaml' }] },
  ...more,
});
const trial = (before: any, after: any, again = after, writes: any[] = []) => ({ before, after, again, writes });
const hook = (kind: string, events: string[], more = {}) =>
  record('', { hooks: [{ manifest: object(kind), events, ...more }] });

test('lines that two rehearsals draw anew are no edit, and any other line is', () => {
  const text = (mode: string, drawn: string) => record(object('ConfigMap', { data: { a: `${mode}\n${drawn}\n` } }));
  assert.ok(differOnlyByChance(trial(text('plain', '1'), text('plain', '2'), text('plain', '3'))));
  assert.not.ok(differOnlyByChance(trial(text('plain', '1'), text('fancy', '2'), text('fancy', '3'))));
  assert.not.ok(differOnlyByChance(trial(record(''), text('plain', '2'), text('plain', '3'))));
});

test("an edit may change a Secret or remove a ConfigMap's template, and costs nothing else", () => {
  const secret = (password: string) => record(object('Secret', { stringData: { password } }));
  const encoded = (password: string) => record(object('Secret', { data: { password: btoa(password) } }));
  const pod = (note: string, pin: string) => record(object('Pod', { spec: { pin } }, { note }));
  const claim = hook('PersistentVolumeClaim', ['pre-install', 'pre-upgrade']);
  const fleeting = hook('PersistentVolumeClaim', ['pre-upgrade'], { delete_policies: ['hook-succeeded'] });
  const live = (kind: string, password = '1') => ({
    kind,
    metadata: { name: 'a' },
    data: { password: btoa(password) },
  });
  const deleting = (kind: string, chart?: object) => {
    const after = record('', chart && { chart });
    return trial(record(object(kind)), after, after, [{ live: live(kind) }]);
  };
  const patching = (password: string, patch = {}, after = secret('1')) =>
    trial(secret('1'), after, after, [{ live: live('Secret', password), sent: JSON.stringify(patch) }]);
  const env = (...pairs: string[][]) =>
    record(object('Pod', { spec: { env: pairs.map(([name, value]) => ({ name, value })) } }));
  const shifted = (pin: string) => env(['db', 'shop'], ['pin', pin]);
  const unmade = (status: string) =>
    trial({ ...secret('1'), info: { status } }, secret('2'), secret('3'), [{ sent: JSON.stringify(live('Secret')) }]);
  const scaling = (policy: object, patch?: object) => {
    const set = { ...live('StatefulSet'), spec: { replicas: 2, persistentVolumeClaimRetentionPolicy: policy } };
    return trial(record(''), record(''), record(''), [{ live: set, sent: patch && JSON.stringify({ spec: patch }) }]);
  };
  const LOST = ['delete or undo a key of Secret a'];
  const rows: [any, string[]][] = [
    [trial(secret('1'), secret('2')), []],
    [trial(secret('1'), encoded('2'), encoded('3')), ['draw new values for Secret a']],
    [trial(record(''), secret('2'), secret('3')), []],
    [trial(pod('1', '1'), pod('1', '2'), pod('1', '3')), ['draw new values for Pod a']],
    [trial(pod('1', '1'), pod('2', '1'), pod('3', '1')), []],
    [trial(env(['pin', '1']), shifted('2'), shifted('3')), ['draw new values for Pod a']],
    [unmade('failed'), []],
    [unmade('deployed'), ['draw new values for Secret a']],
    [scaling({ whenScaled: 'Delete' }, { replicas: 1 }), ['delete claims of StatefulSet a']],
    [scaling({ whenDeleted: 'Delete' }), ['delete claims of StatefulSet a']],
    [scaling({ whenDeleted: 'Delete' }, { replicas: 1 }), []],
    [scaling({ whenScaled: 'Delete' }, {}), []],
    [deleting('Secret', {}), ['delete Secret a']],
    [deleting('ConfigMap'), ['delete ConfigMap a']],
    [deleting('ConfigMap', {}), []],
    [deleting('Job'), ['delete Job a']],
    [deleting('Job', {}), []],
    [deleting('Service'), []],
    [patching('1'), []],
    [patching('rotated'), LOST],
    [patching('1', { data: null }, record(object('Secret'))), LOST],
    [patching('1', { kind: 'Secret' }, record(object('Secret'))), LOST],
    [patching('1', { data: { password: btoa('2') } }, secret('2')), []],
    [trial(claim, claim), ['delete PersistentVolumeClaim a, which is a hook']],
    [trial(fleeting, fleeting), []],
    [trial(record('', { config: { a: 1 } }), record('')), ['replace values that this state has not applied']],
  ];
  for (const [given, costs] of rows) assert.equal(costsOfEdit(given), costs);
});

test("a record's value that no argument gives may be a write-only one", () => {
  const given = { values: ['db: { hosts: [a] }'], set: [{ name: 'image', value: 'x' }] };
  assert.ok(givesAll(given, { db: { hosts: ['a'] }, image: 'x' }) && givesAll({}, undefined));
  assert.not.ok(givesAll(given, { db: { hosts: ['a'], pin: 1 }, image: 'x' }));
});

test('an install is not finished past a hook that has not run, or with another write-only value', () => {
  const gate = (phase: string, events = ['pre-install']) => hook('Job', events, { last_run: { phase } });
  assert.equal(skippedHooks(trial(gate('Failed'), gate(''))), ['skip the install hook Job a']);
  assert.equal(skippedHooks(trial(gate('Succeeded'), gate(''))), []);
  assert.equal(skippedHooks(trial(gate('Failed'), gate('', ['pre-install', 'pre-upgrade']))), []);
  const values = trial({ config: { a: 1, b: 1 } }, { config: { a: 1, b: 2, c: 1 } });
  const entries = ['a', 'b', 'c'].map((name) => ({ name }));
  assert.equal(changedWriteOnly(values, entries), ['change the value of set_wo[1]']);
});

test("a write-only value in a list is not kept once its item's other values change", () => {
  const users = (name: string, other: string) => ({
    set: [{ name: 'users[0].name', value: name }],
    values: [`other: ${other}`],
  });
  assert.not.ok(mayHaveMoved({ name: 'users[0].pin' }, users('a', 'x'), users('a', 'y')));
  assert.ok(mayHaveMoved({ name: 'users[0].pin' }, users('a', 'x'), users('b', 'x')));
  assert.not.ok(mayHaveMoved({ name: 'users[1].pin' }, users('a', 'x'), users('b', 'x')));
  assert.not.ok(mayHaveMoved({ name: 'pin' }, users('a', 'x'), users('b', 'x')));
});

test('an upgrade loses nothing that only an install renders, or that a controller has filled in', () => {
  const coded = (code: string, manifest: string) =>
    record(manifest, { chart: { templates: [{ name: 'templates/a.yaml', data: btoa(code) }] } });
  const secret = (password: string, namespace = '') =>
    object('Secret', { stringData: { password }, metadata: { name: 'a', namespace } });
  const edit = (code: string, before: string, after: string, writes: any[] = []) =>
    costsOfEdit(trial(coded(code, before), coded(code, after), undefined, writes));
  const ON_INSTALL = '{{ if .Release.IsInstall }}';
  assert.equal(edit(ON_INSTALL, secret('1'), secret('changeme')), ['change a value of Secret a']);
  assert.equal(edit(ON_INSTALL, secret('1'), secret('1')), []);
  assert.equal(edit('', secret('1'), secret('')), ['change a value of Secret a']);
  assert.equal(edit(ON_INSTALL, object('Service'), ''), ['leave out Service a']);

  const database = { apiVersion: 'example.com/v1', kind: 'Database', metadata: { name: 'a' } };
  assert.equal(edit('', object('Database', database), '', [{ live: database }]), ['delete Database a']);

  const blank = object('Webhook', { ca: '' });
  const writing = (ca: string) => [{ live: { kind: 'Webhook', metadata: { name: 'a' }, ca }, sent: '{"ca":""}' }];
  assert.equal(edit('', blank, blank, writing('filled')), ['empty a value that was filled into Webhook a']);
  assert.equal(edit('', blank, blank, writing('')), []);
  assert.equal(edit('', blank, blank, [{ ...writing('filled')[0], result: { ca: 'filled' } }]), []);

  const twins = (drawn: string) => record(`${secret(drawn)}---\n${secret('fixed', 'other')}`);
  assert.equal(costsOfEdit(trial(twins('1'), twins('2'), twins('3'))), ['draw new values for Secret a']);
});
