import * as assert from 'uvu/assert';
import { isDrift, rulePathOf } from '../../src/rewrite/view/finding';
import { toPointer } from '../../src/json/path';
import { CHANGED_VALUE } from '../../src/rewrite/intent/secret';
import { buildWrite } from '../../src/rewrite/write/write';
import { view } from '../../src/rewrite/view/view';
import { intentOf, owned, secretOf, SHAPE, thing } from '../support/intents';
import { test } from '../support/test';

const rules = ({ findings }) => findings.map(({ code, path }) => `${code} ${toPointer(path)}`);
const shown = (declared: object, live: object, dry?: object) =>
  view(intentOf(thing(declared)), thing(live), dry && thing(dry));

test('a quantity is respelt only where the schema says quantity', () => {
  const result = shown(
    { limits: { cpu: '1000m' }, settings: { cpu: '1000m' } },
    { limits: { cpu: '1' }, settings: { cpu: '1' } },
  );
  assert.equal(result.object.spec, { limits: { cpu: '1000m' }, settings: { cpu: '1' } });
  assert.equal(rules(result), ['quantity /spec/limits/cpu', 'unproven /spec/settings/cpu']);
});

test("a duration is respelt only into Go's form, and never in a field called value", () => {
  assert.equal(rules(shown({ note: '60s', value: '60s' }, { note: '1m0s', value: '1m0s' })), [
    'duration /spec/note',
    'unproven /spec/value',
  ]);
  assert.equal(rules(shown({ note: '60s' }, { note: '1m' })), ['unproven /spec/note']);
});

test("a built-in kind's absent zero is presumed omitted while Terraform owns it, until a dry run tells", () => {
  const intent = intentOf(thing({ on: false }), { shape: { ...SHAPE, custom: false } });
  const ours = owned(thing({}), { Terraform: ['spec/on'] });
  assert.equal(rules(view(intent, ours)), ['omitted-zero /spec/on']);
  assert.ok(view(intent, ours).inDoubt);
  assert.equal(rules(view(intent, ours, thing({ on: false }))), ['drift /spec/on']);
  assert.equal(rules(view(intent, owned(thing({}), { other: ['spec/on'] }))), ['unproven /spec/on']);
  assert.equal(rules(view(intent, owned(thing({ on: true }), { Terraform: ['spec/on'] }))), ['unproven /spec/on']);
});

test('in a custom resource, zero and absent differ, and so do 80 and "80"', () => {
  const [intent, ours] = [intentOf(thing({ on: false })), owned(thing({}), { Terraform: ['spec/on'] })];
  assert.equal(
    [rules(view(intent, ours)), rules(view(intent, ours, ours))],
    [['unproven /spec/on'], ['pruned /spec/on']],
  );
  assert.equal(shown({ port: 80 }, { port: '80' }, { port: 80 }).reveals, [
    { path: ['spec', 'port'], value: undefined },
  ]);
  assert.equal(shown({ port: 80 }, { port: '80' }, { port: '80' }).reveals, []);
});

test('the dry run decides path by path', () => {
  const result = shown(
    { note: 'a', size: 1, value: 'v' },
    { note: 'mirror/a', size: 2 },
    { note: 'mirror/a', size: 1 },
  );
  assert.equal(result.object.spec, { note: 'a', size: 2, value: 'v' });
  assert.equal(rules(result), ['overridden /spec/note', 'drift /spec/size', 'pruned /spec/value']);
});

test('an addition is kept in a struct, and hidden in a map only if an apply leaves it', () => {
  const live = { size: 3, settings: { a: '1', stays: '2', goes: '3' } };
  const result = shown({ settings: { a: '1' } }, live, { size: 3, settings: { a: '1', stays: '2' } });
  assert.equal(result.object.spec, { size: 3, settings: { a: '1', goes: '3' } });
  assert.equal(shown({ settings: { a: '1' } }, live).object.spec, live);
});

test('keyed items are aligned by key, with its defaults', () => {
  const live = {
    ports: [
      { port: 53, protocol: 'UDP', node: 1 },
      { port: 53, protocol: 'TCP', node: 2 },
    ],
  };
  assert.equal(shown({ ports: [{ port: 53 }] }, live, live).object.spec, { ports: [live.ports[1]] });
  const without = { ports: [live.ports[0]] };
  assert.equal(shown({ ports: [{ port: 53 }] }, without, live).object.spec, { ports: [] });
});

test('an item that only passes for the declared one is revealed', () => {
  const udp = { port: 53, protocol: 'UDP' };
  assert.equal(shown({ ports: [{ port: 53 }] }, { ports: [udp] }).reveals, [
    { path: ['spec', 'ports', 0], value: udp },
  ]);
  assert.equal(shown({ ports: [{ port: 53 }] }, { ports: [{ port: 54 }] }).reveals, []);
});

test('an order that an apply would restore shows', () => {
  const [declared, reversed] = [
    { containers: [{ name: 'a' }, { name: 'b' }] },
    { containers: [{ name: 'b' }, { name: 'a' }] },
  ];
  assert.equal(shown(declared, reversed, reversed).object.spec, declared);
  assert.equal(shown(declared, reversed, declared).object.spec, reversed);
});

test('a field in an atomic list is revealed if an apply would remove it, whoever owns the list', () => {
  const [declared, live] = [thing({ rules: [{ host: 'a' }] }), thing({ rules: [{ host: 'a', from: 'x' }] })];
  const reveals = (manager: string, dry, more = {}) =>
    view(intentOf(declared, more), owned(live, { [manager]: ['spec/rules'] }), dry).reveals;
  const from = [{ path: ['spec', 'rules', 0, 'from'], value: 'x' }];
  assert.equal(reveals('operator', declared, { force: true }), from);
  assert.equal(reveals('operator', live, { force: true }), []);
  assert.equal(reveals('operator', declared), []);
  assert.equal(reveals('kubectl-edit', declared), from);
  assert.equal(reveals('Terraform', declared), from);
  assert.equal(reveals('Terraform', undefined, { recorded: declared }), from);
  assert.equal(reveals('Terraform', undefined, { recorded: live }), []);
});

test('an undeclared field that Terraform owns is revealed if the state lacks it', () => {
  const live = owned(thing({ size: 2 }, { labels: { a: 'a', b: 'b' } }), {
    Terraform: ['spec/size', 'metadata/labels/b'],
  });
  const declared = thing({}, { labels: { a: 'a' } });
  const reveals = (recorded) =>
    view(intentOf(declared, { recorded }), live, declared).reveals.map(({ path }) => path.at(-1));
  assert.equal([reveals(declared), reveals(live)], [['b', 'size'], []]);
  // It stays out of the state, so that the write and every later refresh find it again.
  const { spec, metadata }: any = view(intentOf(declared, { recorded: declared }), live, declared).object;
  assert.equal([spec, metadata.labels], [{}, { a: 'a' }]);
  assert.equal(buildWrite(intentOf(declared, { prior: declared, recorded: declared }), live).body, declared);
});

test("what a former owner alone holds is a leftover, unless it is a default or a controller's", () => {
  const declared = thing({ note: 'a', settings: { a: '1' } });
  const live = thing({ note: 'a', size: 1, value: 'x', settings: { a: '1', b: '2' } });
  const defaults = new Map([
    ['/spec/size', { restored: 1 }],
    ['/spec/value', { restored: undefined }],
  ]);
  const extra = ['spec/size', 'spec/value', 'spec/settings/b'];
  const found = (managers) => {
    const stored = owned(live, { Terraform: ['spec/note', 'spec/settings/a'], ...managers });
    return rules(view(intentOf(declared), stored, stored, defaults));
  };
  const leftovers = ['not-removed /spec/settings/b', 'not-removed /spec/value'];
  assert.equal(found({ helm: ['spec/note', 'spec/settings/a', ...extra] }), leftovers);
  assert.equal(found({ applier: ['spec/note', ...extra] }), leftovers);
  assert.equal(found({ controller: ['spec/note', ...extra] }), ['server-addition /spec/settings/b']);
  assert.equal(found({ 'kubectl-edit': ['spec/size', 'spec/value'] }).at(-1), 'hand-edit /spec/value');
  assert.equal(found({ 'kubectl-edit': ['spec/size'] }), ['server-addition /spec/settings/b']);
});

test("a Secret's former owner is known by the keys of stringData too", () => {
  const live = secretOf({ data: { a: btoa('1'), b: btoa('2') } });
  const found = (helm: string[]) => {
    const stored = owned(live, { Terraform: ['data/a'], helm });
    const defaults = new Map([['/data/b', { restored: undefined }]]);
    return rules(view(intentOf(secretOf({ stringData: { a: '1' } })), stored, stored, defaults));
  };
  assert.ok(found(['data/a', 'data/b']).includes('not-removed /data/b'));
  assert.not(found(['data/b']).includes('not-removed /data/b'));
});

test('the path of a finding names each item so that a rule finds it wherever it moves', () => {
  const declared = thing({ containers: [], ports: [], rules: [] }, { finalizers: [] });
  const live = thing(
    { containers: [{ name: 'a' }], ports: [{ port: 53 }], rules: [{ host: 'a' }] },
    { finalizers: ['x/y'] },
  );
  const paths = view(intentOf(declared), live).findings.map(rulePathOf);
  assert.equal(paths, [
    '/metadata/finalizers/x~1y',
    '/spec/containers/a',
    '/spec/ports/port=53,protocol=TCP',
    '/spec/rules/0',
  ]);
  live.spec.containers.unshift({ name: 'b' });
  live.spec.ports.unshift({ port: 53, protocol: 'UDP' });
  const ignore = paths.map((path) => ({ path, source: 'file:1' }));
  assert.equal(view(intentOf(declared, { ignore }), live).findings.filter(isDrift).map(rulePathOf), [
    '/spec/containers/b',
    '/spec/ports/port=53,protocol=UDP',
  ]);
});

test('under computed_fields the provider reads the truth, and a changed declaration is a finding', () => {
  const [declared, live] = [thing({}, { labels: { tier: 'gold' } }), thing({}, { labels: { tier: 'tin', more: 'x' } })];
  assert.equal(view(intentOf(declared), live).object, live);
  assert.equal(rules(view(intentOf(declared), live)), ['computed /metadata/labels/tier']);
  assert.equal(rules(view(intentOf(declared, { computedFields: ['metadata.labels["tier"]'] }), live, live)), [
    'computed /metadata/labels/tier',
    'server-addition /metadata/labels/more',
  ]);
  // The provider does not match a map's key that is written as a field.
  assert.is(
    rules(view(intentOf(declared, { computedFields: ['metadata.labels.tier'] }), live))[0],
    'unproven /metadata/labels/tier',
  );
});

test('only kubectl edits count as hand edits', () => {
  const found = (manager: string) =>
    rules(view(intentOf(thing({})), owned(thing({ size: 2 }), { [manager]: ['spec/size'] })));
  assert.equal(found('kubectl-edit'), ['hand-edit /spec/size']);
  for (const manager of ['kubectl-rollout', 'kubectl-create', 'autoscaler']) assert.equal(found(manager), []);
});

test('ignore rules match by selector, wildcard, index and name', () => {
  const [declared, live] = ['a', 'b'].map((image) => thing({ containers: [{ name: 'main', image }] }));
  const hides = (rule) =>
    rules(view(intentOf(declared, { ignore: [{ source: 'file:1', ...rule }] }), live))[0].startsWith('ignored');
  for (const path of ['/spec/containers/0/image', '/spec/containers/main', '/spec/*/*/im*', '/**/image'])
    assert.ok(hides({ path }), path);
  for (const path of ['/spec/containers/1', '/spec/*/image', '/**/name']) assert.not.ok(hides({ path }), path);
  assert.ok(hides({ path: '/spec', group: '*.com', kind: 'Thing', namespace: '', name: 'a' }));
  for (const other of [{ group: '' }, { kind: 'Things' }, { namespace: 'x' }, { name: 'a*a' }])
    assert.not.ok(hides({ path: '/spec', ...other }));
});

test("stringData is echoed, and someone else's value is in neither map", () => {
  const intent = intentOf(secretOf({ stringData: { a: 'mine', b: 'mine', c: 'mine' } }));
  const { object } = view(intent, secretOf({ data: { a: btoa('mine'), b: btoa('theirs'), token: 'dA==' } }));
  assert.equal(object.stringData, { a: 'mine', b: CHANGED_VALUE });
  assert.equal(object.data, { a: btoa('mine'), token: 'dA==' });
  assert.equal(view(intentOf(secretOf({ data: { a: 'YQ==' } })), secretOf({ data: { a: 'Yg==' } })).object.data, {
    a: btoa(CHANGED_VALUE),
  });
});

test('the mask for a changed value is never put where the provider would plan to write it', () => {
  const intent = intentOf(secretOf({ stringData: { a: 'mine' } }), { computedFields: ['stringData'] });
  const result = view(intent, secretOf({ data: { a: btoa('theirs') } }));
  assert.is(result.object.stringData, undefined);
  assert.equal(rules(result), ['computed /stringData/a']);
});
