import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { align } from '../../src/rewrite/align';
import { isDrift } from '../../src/rewrite/finding';
import { equal } from '../../src/rewrite/json';
import { valueAt } from '../../src/rewrite/path';
import { view } from '../../src/rewrite/view';
import { buildProbe, buildWrite } from '../../src/rewrite/write';
import { intentOf, thing } from '../support/intents';
import { test } from '../support/test';

const holds = (property: fc.IProperty<any>) => fc.assert(property, { seed: 20_240_229, numRuns: 400 });
const record = (fields, requiredKeys: string[] = []) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const word = fc.constantFrom('a', 'b', 'c', '', '1', '1000m');
const dictionary = (values) =>
  fc.dictionary(fc.constantFrom('a', 'b', 'toString', 'x/y'), values, { noNullPrototype: true });
const { free } = fc.letrec((tie) => ({
  free: fc.oneof(
    { maxDepth: 2 },
    word,
    fc.nat(3),
    fc.boolean(),
    fc.array(tie('free'), { maxLength: 3 }),
    dictionary(tie('free')),
  ),
}));
const spec = record({
  size: fc.nat(3),
  on: fc.boolean(),
  note: word,
  limits: dictionary(fc.integer({ min: 1, max: 4 }).map((size) => `${size}.5Gi`)),
  settings: dictionary(word),
  containers: fc.uniqueArray(
    record({ name: fc.constantFrom('a', 'b', 'c'), image: word, command: fc.array(word, { maxLength: 3 }) }, ['name']),
    { selector: ({ name }) => name },
  ),
  rules: fc.array(record({ host: word, path: word }), { maxLength: 4 }),
  config: dictionary(free),
});

function frozen(value) {
  if (value && typeof value === 'object') Object.values(value).forEach(frozen);
  return Object.freeze(value);
}

function leafPaths(value, path: (string | number)[] = []): (string | number)[][] {
  if (typeof value !== 'object') return [path];
  return (Array.isArray(value) ? [...value.entries()] : Object.entries(value)).flatMap(([step, each]) =>
    leafPaths(each, [...path, step]),
  );
}

/** What an API server with a webhook might store: respelt quantities, and additions in every kind of place. */
function stored(declared) {
  const live = structuredClone(declared);
  for (const [key, value] of Object.entries(live.limits ?? {}))
    live.limits[key] = `${Number.parseFloat(value as string) * 1024}Mi`;
  for (const map of [live.settings, live.config]) if (map) map.added = 'x';
  live.containers?.unshift({ name: 'mesh', image: 'mesh' });
  live.rules?.push({ host: 'added' });
  return live;
}

test('no rewrite mutates its input', () => {
  holds(
    fc.property(spec, spec, spec, (a, b, c) => {
      const [intent, live, dry] = [intentOf(thing(a), { prior: thing(c) }), thing(b), thing(c)];
      const before = structuredClone([intent, live, dry]);
      [intent.declared, intent.prior, live, dry].forEach(frozen);
      view(intent, live, dry);
      buildWrite(intent, live, dry);
      buildProbe(intent, live);
      assert.ok(
        equal([intent.declared, intent.prior, live, dry], [before[0].declared, before[0].prior, before[1], before[2]]),
      );
    }),
  );
});

test('a rewrite is idempotent', () => {
  holds(
    fc.property(spec, spec, (declared, live) => {
      const intent = intentOf(thing(declared));
      const applied = view(intent, thing(live), thing(live)).object;
      assert.equal(view(intent, applied, applied).object, applied);
      const refreshed = view(intent, thing(live)).object;
      assert.equal(view(intent, refreshed).object, refreshed);
    }),
  );
});

test('respellings and additions that an apply would leave are always hidden', () => {
  holds(
    fc.property(spec, (declared) => {
      const live = thing(stored(declared));
      const { object, findings } = view(intentOf(thing(declared)), live, live);
      assert.equal(object.spec, declared);
      assert.equal(findings.filter(isDrift), []);
    }),
  );
});

test('a changed or deleted declared value is never hidden, with or without a dry run', () => {
  holds(
    fc.property(spec, fc.nat(), fc.boolean(), fc.boolean(), (declared, choice, deleted, judged) => {
      const paths = leafPaths(declared);
      fc.pre(paths.length > 0);
      const path = paths[choice % paths.length];
      const changed = structuredClone(declared);
      const parent: any = valueAt(changed, path.slice(0, -1));
      if (!deleted) parent[path.at(-1)!] = path[0] === 'limits' ? '9Gi' : 'changed';
      else if (Array.isArray(parent)) parent.splice(Number(path.at(-1)), 1);
      else delete parent[path.at(-1)!];

      const { object, findings } = view(
        intentOf(thing(declared)),
        thing(stored(changed)),
        judged ? thing(stored(declared)) : undefined,
      );
      assert.ok(findings.some(isDrift));
      assert.not.ok(equal(object.spec, declared));
    }),
  );
});

test('aligning a shuffled list finds each item, and uses none twice', () => {
  const lists = fc
    .uniqueArray(fc.nat(50))
    .chain((ids) => fc.tuple(fc.constant(ids), fc.shuffledSubarray(ids, { minLength: ids.length })));
  holds(
    fc.property(lists, ([ids, shuffled]) => {
      const found = shuffled.map((id) => ({ host: `h${id}`, shared: 'x', added: true }));
      const alignment = align(
        ids.map((id) => ({ host: `h${id}`, shared: 'x' })),
        found,
        { form: 'list' },
      );
      assert.equal(
        alignment.map((index) => shuffled[index!]),
        ids,
      );
    }),
  );
});
