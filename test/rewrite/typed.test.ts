import * as assert from 'uvu/assert';
import { refOf } from '../../src/identity/id';
import { fromPointer, toPointer } from '../../src/json/path';
import { shortfallOf } from '../../src/rewrite/typed/outcome';
import { Amender, withUnseenMetadata } from '../../src/rewrite/typed/amend';
import { asObject, typedPlace } from '../../src/rewrite/typed/attributes';
import { editsIn } from '../../src/rewrite/typed/edits';
import { Keeper } from '../../src/rewrite/typed/keep';
import { placeOf, undeclaredNestedBlocks } from '../../src/rewrite/typed/leftovers';
import { sideEffectsOf } from '../../src/rewrite/typed/side-effects';
import { straysIn } from '../../src/rewrite/typed/strays';
import { owned, SHAPE, thing } from '../support/intents';
import { test } from '../support/test';

function rootOf(live: any, ...ignored: string[]) {
  const ignore = ignored.map((path) => ({ path: fromPointer(path), typed: true, source: 'f:1' }));
  return typedPlace(live, SHAPE, { ignore, people: [] });
}

test("attributes take the API's names, and lose their zeros", () => {
  const attributes = { spec: [{ size: 0, on: true, container: [{ name: 'a', image: '' }], settings: { a_b: '' } }] };
  assert.equal(asObject(attributes, SHAPE), { spec: { on: true, containers: [{ name: 'a' }], settings: { a_b: '' } } });
});

test("at an ignored path another manager's value is kept, and Terraform's own is not", () => {
  const live = thing({ size: 5 });
  const kept = (manager: string, ...ignored: string[]) =>
    new Keeper('object', refOf(live)).keep(
      thing({ size: 1 }),
      live,
      rootOf(owned(live, { [manager]: ['spec/size'] }), ...ignored),
    );
  assert.equal(
    [kept('scaler', '/spec/size'), kept('HashiCorp', '/spec/size'), kept('scaler')],
    [live, thing({ size: 1 }), thing({ size: 1 })],
  );
});

test('an injected item keeps its place in the attributes, beside an edit', () => {
  const live = owned(thing({ containers: [{ name: 'proxy' }, { name: 'api', image: 'old' }] }), {
    injector: ['spec/containers/k:{"name":"proxy"}'],
    HashiCorp: ['spec/containers/k:{"name":"api"}/image'],
  });
  const state = (...container: any[]) => ({ spec: [{ container }] });
  const keeper = new Keeper('attributes', refOf(live));
  const kept = keeper.keep(
    state({ name: 'api', image: 'new' }),
    state(...live.spec.containers),
    rootOf(live, '/spec/containers/*'),
  );
  assert.equal(kept, state({ name: 'proxy' }, { name: 'api', image: 'new' }));
  assert.equal(
    keeper.findings.map(({ code, steps }) => `${code} ${toPointer(steps!)}`),
    ['ignored /spec/containers/proxy'],
  );
});

test('a write keeps the metadata that no plan showed, and drops what one did', () => {
  const live = { metadata: { finalizers: ['f'], labels: { unseen: '1', removed: '2' } } };
  assert.equal(withUnseenMetadata({ metadata: { labels: { own: '3' } } }, live, { labels: { removed: '2' } }), {
    metadata: { labels: { unseen: '1', own: '3' }, finalizers: ['f'] },
  });
});

test('a nested block that left the configuration is found', () => {
  const spec = (more: object) => ({ spec: [{ container: [{ name: 'api', command: [] }], ...more }] });
  const planned = spec({ limits: { cpu: '1' }, settings: {}, rule: [{ host: '' }] });
  const paths = undeclaredNestedBlocks(spec({ limits: null, rule: [] }), planned);
  assert.equal(
    paths.map((path) => toPointer(placeOf(path, planned, rootOf(thing({}))).steps)),
    ['/spec/limits'],
  );
  assert.equal(undeclaredNestedBlocks(planned, planned), []);
});

const inSpec = (sides: Record<string, object>): any =>
  Object.fromEntries(Object.entries(sides).map(([name, spec]) => [name, { spec }]));

test('an edit is what differs from the last configuration and from the state', () => {
  const edits = (last: object, now: object, current: object) =>
    editsIn({ ...inSpec({ before: last, after: now, beside: current }), place: rootOf(thing({})) }).map(
      ({ place, removesItem, isOwn }) =>
        `${toPointer(place.steps)}${removesItem ? ' goes' : ''}${isOwn ? '' : ' theirs'}`,
    );
  const [a, b, c] = ['a', 'b', 'c'].map((note) => ({ note }));
  assert.equal(
    [edits(a, b, a), edits(a, b, c), edits(a, b, b), edits(a, a, b)],
    [['/spec/note'], ['/spec/note theirs'], [], []],
  );
  const rules = (...hosts: string[]) => ({ rules: hosts.map((host) => ({ host })) });
  assert.equal(edits(rules('a', 'b'), rules('a'), rules('theirs', 'a', 'b')), ['/spec/rules/2 goes']);
});

test("where the plan has no value, the provider's write has no say", () => {
  const amended = (manager: string, live: object, next: object, shown: Record<string, object>, removes = true) => {
    const object = owned(thing(live), { [manager]: ['spec/note', 'spec/containers/k:{"name":"debug"}'] });
    const sides = inSpec({ prior: {}, planned: {}, declared: {}, ...shown });
    return new Amender(removes).object(thing(next), thing(live), sides, rootOf(object)).spec;
  };
  const [note, off, debug] = [{ note: 'a' }, { on: false }, { containers: [{ name: 'debug' }] }];
  const rows: [string, unknown, object][] = [
    ["another's field", amended('operator', note, {}, {}), note],
    ['a default', amended('HashiCorp', note, {}, {}), {}],
    ['drift that the plan shows going', amended('operator', note, {}, { prior: note }), {}],
    ['a removal that the provider leaves out', amended('HashiCorp', note, note, { prior: note }), {}],
    ['the same, if that is refused', amended('HashiCorp', note, note, { prior: note }, false), note],
    ['a zero that nobody asked for', amended('HashiCorp', {}, off, {}), {}],
    ['a declared zero', amended('HashiCorp', {}, off, { declared: off }), off],
    ['beside an attribute that tfk does not know', amended('operator', note, {}, { prior: { remark: 'a' } }), {}],
    [
      'an item added since the plan',
      amended('operator', debug, { containers: [] }, { planned: { containers: [] } }),
      debug,
    ],
  ];
  for (const [what, spec, wanted] of rows) assert.equal(spec, wanted, what);
});

test('what a write changes beyond its plan is found, and what the server changes is not', () => {
  const effects = (sent: object, result: object, planned: object = { note: 'a' }) =>
    sideEffectsOf(
      { ...inSpec({ before: { note: 'a' }, after: sent, beside: result }), place: rootOf(thing({})) },
      inSpec({ prior: { note: 'a' }, planned }),
    ).length;
  assert.equal(
    [effects({}, {}), effects({}, {}, {}), effects({ note: 'a' }, {}), effects({}, { note: 'a' })],
    [1, 0, 0, 0],
  );
});

test("a person's value is a stray unless it is declared, or the plan removes it", () => {
  const live = owned(thing({ size: 1, on: true, limits: { cpu: '1' } }), {
    'kubectl-edit': ['spec/on', 'spec/limits/cpu'],
    HashiCorp: ['spec/size'],
  });
  const strays = (shown: Record<string, object>) =>
    straysIn(
      live,
      inSpec({ prior: {}, planned: {}, declared: {}, ...shown }),
      rootOf(live),
      ({ role }) => role === 'person',
    ).map(({ place }) => toPointer(place.steps));
  assert.equal(strays({ declared: { on: false } }), ['/spec/on', '/spec/limits/cpu']);
  assert.equal(strays({ declared: { on: true }, prior: { limits: { cpu: '1' } } }), []);
});

test('a change that the plan shows and the apply does not make gets its cause', () => {
  const root = rootOf(owned(thing({ note: 'a' }), { operator: ['spec/note'] }));
  const outcome = (prior: object, planned: object, after: object, sent = '/spec') => {
    const course = { place: root, before: thing(prior), after: thing(planned), beside: thing(after) };
    const { findings, losers } = shortfallOf(refOf(course.before), course, [fromPointer(sent)]);
    return [...findings.map(({ code }) => code), ...losers].join();
  };
  const [a, b] = [{ note: 'a' }, { note: 'b' }];
  assert.is(outcome(a, b, b), 'operator');
  assert.is(outcome(a, b, a), 'overridden');
  assert.is(outcome(a, b, a, '/metadata'), 'not-sent');
  assert.is(outcome(a, b, {}), 'pruned');
  assert.is(outcome(a, {}, a), 'server-addition');
  assert.is(outcome({ limits: { cpu: '1' } }, { limits: { cpu: '1000m' } }, { limits: { cpu: '1' } }), 'quantity');
});
