import * as assert from 'uvu/assert';
import { basisOf, candidatesFor, keyOfPlan, planToRepeat } from '../../src/bridge/manifest/plan/second-plan';
import { Records } from '../../src/bridge/objects';
import { dynamicValue, UNKNOWN } from '../../src/plugin/cty';
import { filledFrom } from '../../src/plugin/cty-repeat';
import { decidePlan } from '../../src/bridge/plan-course';
import { error } from '../../src/plugin/diagnostics';
import { thing } from '../support/intents';
import { manifestResource } from '../support/resources';
import { test } from '../support/test';

const [planning, applying] = [{}, {}];
const key = { object: 'a', resource: 'r' };
const plan = { private: new Uint8Array(), maker: planning };

test('a plan is a second one only in another walk of the same cluster, and never after a refresh', () => {
  const records = new Records();
  const [east, west] = [records.of('east'), records.of('west')];
  const found = () =>
    [east.firstPlans(key, planning), east.firstPlans(key, applying), west.firstPlans(key, applying)].map(
      ({ length }) => length,
    );
  east.notePlan(key, plan);
  assert.equal(found(), [0, 1, 0]);
  records.unplaced.notePlan(key, plan);
  assert.equal(found(), [0, 2, 1]);
  west.noteRefresh(key, {});
  assert.equal(found(), [0, 2, 0]);
});

test('what one cluster expects says nothing of another', () => {
  const records = new Records();
  records.of('east').coming.set('a kind', undefined);
  assert.equal(
    ['east', 'west'].map((server) => records.of(server).expects('a kind')),
    [true, false],
  );
});

test("a manifest's first plan is repeated if it started from the same state, and this manifest fills it in", () => {
  const objects = new Records().of('east');
  const prior = manifestResource(thing({ size: 1 }));
  const first = manifestResource(thing({ size: 2, note: 'later' }), { unknown: ['/spec/note'] });
  objects.notePlan(keyOfPlan(prior, first), { ...plan, state: first.encoded, basis: basisOf(prior) });
  const repeats = (spec: object, from = prior) => {
    const proposed = manifestResource(thing(spec));
    const call = { prior: from, proposed, key: keyOfPlan(from, proposed), isSecond: true, continuesReplacement: false };
    return planToRepeat({ ...call, firstPlans: candidatesFor(call, objects, applying) }) !== undefined;
  };
  const drifted = manifestResource(thing({ size: 1 }), { object: thing({ size: 5 }) });
  const filled = { size: 2, note: 'x' };
  assert.equal([repeats(filled), repeats({ size: 3, note: 'x' }), repeats(filled, drifted)], [true, false, false]);
});

test('what becomes of the plan of a typed resource or of a release', () => {
  const prior = { image: 'a', replicas: 5 };
  const [config, edited] = [
    { image: 'a', replicas: 1 },
    { image: 'b', replicas: 1 },
  ];
  const first = (state: any, basis?: any) => [
    { ...plan, state: dynamicValue(state), basis: basis && dynamicValue(basis) },
  ];
  const repeat = (planned: object) => ({ kind: 'repeat', planned });
  const rows: [string, object, object][] = [
    ['the first', {}, { kind: 'first' }],
    ['a create', { prior: undefined, draft: undefined }, { kind: 'create', resource: config }],
    ['a delete', { config: undefined, planned: undefined, draft: undefined }, { kind: 'delete', resource: prior }],
    ['a replacement', { replaces: true }, { kind: 'delete', resource: prior }],
    ['one that the provider refuses', { planned: undefined, draft: undefined }, { kind: 'provider' }],
    ['a correction that it refuses', { plan: { diagnostics: [error('no')] } }, { kind: 'drafted' }],
    ['one that a saved plan lacks', { appliesSavedPlan: true }, { kind: 'drafted' }],
    ["after the provider's own", { firstPlans: first(config, config) }, repeat(config)],
    ['after one that kept nothing', { fresh: prior, isCorrected: true, firstPlans: first(config) }, repeat(config)],
    [
      'after one that left it open',
      { fresh: prior, firstPlans: first({ image: 'a', replicas: UNKNOWN }) },
      repeat(prior),
    ],
    ['after one of another input', { firstPlans: first(edited) }, { kind: 'provider' }],
    ['after an empty one', { firstPlans: first(prior, config) }, { kind: 'empty' }],
    ['after one of another configuration', { firstPlans: first(prior, edited) }, { kind: 'first' }],
    ['with another write-only value', { firstPlans: first(prior, { ...config, data_wo: 'x' }) }, { kind: 'empty' }],
    [
      'after a saved one that kept a value',
      { fresh: edited, isCorrected: true, firstPlans: first({ image: UNKNOWN, replicas: 5 }) },
      repeat({ image: 'b', replicas: 5 }),
    ],
  ];
  for (const [what, facts, wanted] of rows) {
    const draft: any = { plan: { diagnostics: [] }, fresh: config, isCorrected: false, ...facts };
    const usual = { prior, config, planned: config, firstPlans: [], draft, appliesSavedPlan: false };
    const { first: _first, draft: _draft, ...decision }: any = decidePlan({ ...usual, ...facts });
    assert.equal(decision, wanted, what);
  }
});

test('a fresh plan gives the first its unknowns, and nothing else', () => {
  const [sidecar, injected] = [{ name: 'proxy', image: 'p', env: [] }, { name: 'TOKEN' }];
  const api = (image: any, env: any[] = []) => ({ name: 'api', image, env });
  const rows: [string, any, any, any][] = [
    ['an item in front', [sidecar, api(UNKNOWN)], [api('new')], [sidecar, api('new')]],
    ['inside an item', [sidecar, api(UNKNOWN, [injected])], [api('new')], [sidecar, api('new', [injected])]],
    [
      'a set in another order',
      [
        { a: UNKNOWN, b: 1 },
        { a: 'x', b: 2 },
      ],
      [
        { a: 'x', b: 2 },
        { a: 'y', b: 1 },
      ],
      [
        { a: 'x', b: 2 },
        { a: 'y', b: 1 },
      ],
    ],
    ['a known value', [sidecar, api('new', [UNKNOWN])], [api('newer', [injected])], [sidecar, api('new', [injected])]],
    ['an item that has gone', [api(UNKNOWN)], [], []],
    ['an item that is kept only now', [api(UNKNOWN, [injected])], [sidecar, api('new')], [api('new', [injected])]],
  ];
  for (const [what, first, fresh, wanted] of rows) assert.equal(filledFrom(first, fresh), wanted, what);
});
