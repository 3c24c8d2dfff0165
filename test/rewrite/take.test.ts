import * as assert from 'uvu/assert';
import { refOf } from '../../src/identity/id';
import { toPointer } from '../../src/json/path';
import { FieldSet } from '../../src/rewrite/ownership/fieldset';
import { mergedObject } from '../../src/rewrite/write/merge';
import { entriesRestored, takeover, wantedUnder } from '../../src/rewrite/takeover/take';
import { intentOf, owned, thing } from '../support/intents';
import { withoutOldMark } from '../../src/rewrite/ownership/old-mark';
import { test } from '../support/test';

const container = (name: string, ...fields: string[]) =>
  ['.', 'name', ...fields].map((field) => `spec/containers/k:{"name":"${name}"}/${field}`);
/** `owned` spells an item's own member as a field. */
const liveOf = (spec: object, managers: Record<string, string[]>) =>
  JSON.parse(JSON.stringify(owned(thing(spec), managers)).replaceAll('"f:."', '"."'));
const byHand = (manager: string) => manager.startsWith('kubectl');

function taking(declared: object, live: any, limits = {}, more = {}) {
  const { fields, left, removals, object, managedFields } = takeover(
    intentOf(thing(declared), more),
    live,
    byHand,
    limits,
  );
  const paths = (each) => each.map(({ place }) => toPointer(place.steps));
  const managers = managedFields?.map((entry: any) => entry.manager);
  return { taken: paths(fields), left: paths(left), removals, spec: object.spec, managers };
}

test("a declared field gets its value, an undeclared one goes, and a controller's stays", () => {
  const live = liveOf(
    { size: 2, note: 'hand', on: true },
    { 'kubectl-edit': ['spec/size', 'spec/note'], operator: ['spec/on'] },
  );
  assert.equal(taking({ size: 1 }, live), {
    taken: ['/spec/size', '/spec/note'],
    left: [],
    removals: ['/spec/note'],
    spec: { size: 1, on: true },
    managers: ['Terraform', 'operator'],
  });
});

test('an ignored path stays, and so does what the server will not let go', () => {
  const live = liveOf({ size: 1, note: 'hand' }, { Terraform: ['spec/size'], 'kubectl-edit': ['spec/note'] });
  const nothing = { taken: [], removals: [], spec: live.spec, managers: undefined };
  assert.equal(taking({ size: 1 }, live, {}, { ignore: [{ path: '/spec/note' }] }), { ...nothing, left: [] });
  assert.equal(taking({ size: 1 }, live, { refused: new Set(['/spec/note']) }), { ...nothing, left: ['/spec/note'] });
});

test('a list item goes whole, or stays whole', () => {
  const containers = [{ name: 'api' }, { name: 'debug', image: 'shell', command: ['sleep'] }];
  const take = (managers: Record<string, string[]>) =>
    taking({ containers: [{ name: 'api' }] }, liveOf({ containers }, { Terraform: container('api'), ...managers }));
  const [image, command] = ['image', 'command'].map((field) => container('debug', field).slice(2));
  const made = container('debug', 'image');

  const whole = take({ 'kubectl-patch': made, 'kubectl-set': command });
  assert.equal(
    [whole.spec, whole.removals, whole.managers],
    [{ containers: [{ name: 'api' }] }, ['/spec/containers/debug'], ['Terraform']],
  );
  const shared = take({ 'kubectl-patch': made, operator: command });
  assert.equal([shared.taken, shared.left], [[], ['/spec/containers/debug']]);
  const injected = take({ 'kubectl-set': image });
  assert.equal([injected.taken, injected.left], [[], ['/spec/containers/debug/image']]);
});

test('a declared zero is taken, though the server does not store it', () => {
  const { taken, managers } = taking(
    { size: 0, on: true },
    liveOf({ on: true }, { kubectl: ['spec/size', 'spec/on'] }),
  );
  assert.equal([taken, managers], [['/spec/size', '/spec/on'], ['Terraform']]);
});

test('the mark of an earlier tfk goes, and its fields stay without an owner', () => {
  const live = liveOf({ size: 1, note: 'hand' }, { Terraform: ['spec/size', 'spec/note', '(taken over)/spec/note'] });
  const { spec, metadata }: any = withoutOldMark(live);
  assert.equal(
    [spec, metadata.managedFields.map(({ fieldsV1 }) => fieldsV1)],
    [live.spec, [{ 'f:spec': { 'f:size': {} } }]],
  );
});

test('undoing gives each manager its fields back, and keeps what it has written since', () => {
  const before = liveOf({}, { Terraform: ['spec/size'], 'kubectl-edit': ['spec/note'] });
  const now = liveOf(
    {},
    { Terraform: ['spec/size', 'spec/note'], 'kubectl-edit': ['spec/on'], operator: ['spec/port'] },
  );
  const wanted = liveOf(
    {},
    { Terraform: ['spec/size'], 'kubectl-edit': ['spec/on', 'spec/note'], operator: ['spec/port'] },
  );
  assert.equal(entriesRestored(intentOf(thing({})), before, now), wanted.metadata.managedFields);
});

test('an apply removes what Terraform alone owns and no longer sends', () => {
  const live = liveOf(
    { size: 1, note: 'old', on: true, containers: [{ name: 'mesh' }, { name: 'api', image: 'a' }, { name: 'log' }] },
    {
      Terraform: ['spec/size', 'spec/note', 'spec/on', ...container('api', 'image'), ...container('log')],
      operator: ['spec/on'],
    },
  );
  const body = thing({ size: 2, containers: [{ name: 'api', image: 'b' }] });
  assert.equal(mergedObject(intentOf(body), body, live).spec, {
    size: 2,
    on: true,
    containers: [{ name: 'mesh' }, { name: 'api', image: 'b' }],
  });
});

test('field sets join and part, and tell a value from its members', () => {
  const set = (fieldsV1) => FieldSet.ofEntry({ fieldsV1 });
  const [map, key] = [set({ 'f:data': {} }), set({ 'f:data': { 'f:a': {} } })];
  assert.equal(map.union(key).toJson(), { 'f:data': { '.': {}, 'f:a': {} } });
  assert.equal(map.union(key).difference(key).toJson(), map.toJson());
  assert.equal(map.union(key).difference(map).toJson(), key.toJson());
  assert.ok(key.difference(key).isEmpty && set({}).isEmpty);
});

test("a pattern takes what is shown or warned of, and any other addition goes only by its manager's name", () => {
  const live = liveOf(
    { size: 2, note: 'hand', on: true, settings: { restartedAt: 'noon', kept: 'yes' } },
    {
      Terraform: ['spec/settings/kept'],
      'kubectl-edit': ['spec/note'],
      'kubectl-rollout': ['spec/settings/restartedAt'],
      operator: ['spec/size', 'spec/on'],
    },
  );
  const taken = (managers: string[], limits = {}, accept: any[] = []) => {
    const wanted = wantedUnder([{ path: [], managers }], refOf(live), accept);
    const { fields } = takeover(intentOf(thing({ size: 1, settings: { kept: 'yes' } })), live, wanted, limits);
    return fields.map(({ place }) => toPointer(place.steps));
  };
  assert.equal(taken(['kubectl*', 'oper*']), ['/spec/note', '/spec/size']);
  assert.equal(taken(['kubectl-rollout', 'operator']), ['/spec/size', '/spec/on']);
  assert.equal(taken(['kubectl*'], {}, [{ path: ['spec', 'note'] }]), []);
  assert.equal(taken(['kubectl*'], { listsOnly: true }), ['/spec/note']);
});
