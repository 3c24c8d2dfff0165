import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { valueAt } from '../../src/json/path';
import { equal } from '../../src/json/value';
import { isDrift } from '../../src/rewrite/view/finding';
import { view } from '../../src/rewrite/view/view';
import { align } from '../../src/rewrite/walk/align';
import { buildDryRun, buildWrite } from '../../src/rewrite/write/write';
import { intentOf, owned, thing } from '../support/intents';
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

/** Gives each field of the spec to one of several managers. */
const managers = fc.array(fc.constantFrom('Terraform', 'operator', 'kubectl-edit', 'applier'), {
  minLength: 8,
  maxLength: 8,
});
function managed(live, chosen: string[]) {
  const claims = (value, path: string): string[] => {
    if (path === 'spec/containers')
      return value.flatMap((item) => Object.keys(item).map((key) => `${path}/k:{"name":"${item.name}"}/${key}`));
    if (typeof value !== 'object' || Array.isArray(value)) return [path];
    return Object.entries(value).flatMap(([key, each]) => (key.includes('/') ? [] : claims(each, `${path}/${key}`)));
  };
  const owners = {};
  Object.entries(live).forEach(([key, value], at) => (owners[chosen[at]] ??= []).push(...claims(value, `spec/${key}`)));
  return owned(thing(live), owners);
}

test('no rewrite mutates its input', () => {
  holds(
    fc.property(spec, spec, spec, managers, (a, b, c, chosen) => {
      const [intent, live, dry] = [intentOf(thing(a), { prior: thing(c) }), managed(b, chosen), thing(c)];
      const before = structuredClone([intent, live, dry]);
      [intent.declared, intent.prior, live, dry].forEach(frozen);
      view(intent, live, dry);
      buildWrite(intent, live, dry);
      buildDryRun(intent, live);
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
    fc.property(spec, managers, (declared, chosen) => {
      const live = managed(stored(declared), chosen);
      const { object, findings } = view(intentOf(thing(declared)), live, live);
      assert.equal(object.spec, declared);
      assert.equal(findings.filter(isDrift), []);
    }),
  );
});

test('a changed or deleted declared value is never hidden, whoever owns it, with or without a dry run', () => {
  holds(
    fc.property(spec, fc.nat(), fc.boolean(), fc.boolean(), managers, (declared, choice, deleted, judged, chosen) => {
      const paths = leafPaths(declared);
      fc.pre(paths.length > 0);
      const path = paths[choice % paths.length];
      const changed = structuredClone(declared);
      const parent: any = valueAt(changed, path.slice(0, -1));
      fc.pre(path[0] !== 'containers' || path.at(-1) !== 'name');
      if (!deleted) parent[path.at(-1)!] = path[0] === 'limits' ? '9Gi' : 'changed';
      else if (Array.isArray(parent)) parent.splice(Number(path.at(-1)), 1);
      else delete parent[path.at(-1)!];

      // Without a dry run every addition is drift too, which would pass for the change.
      const look = (live) =>
        judged
          ? view(intentOf(thing(declared)), managed(stored(live), chosen), thing(stored(declared)))
          : view(intentOf(thing(declared)), managed(live, chosen));
      assert.not.ok(look(declared).findings.some(isDrift));
      const { object, findings } = look(changed);
      assert.ok(findings.some(isDrift));
      assert.not.ok(equal(object.spec, declared));
    }),
  );
});

test('with force, a write holds every declared value, whoever owns the live one', () => {
  holds(
    fc.property(spec, spec, spec, managers, (declared, prior, live, chosen) => {
      const { body } = buildWrite(
        intentOf(thing(declared), { prior: thing(prior), force: true }),
        managed(live, chosen),
      );
      for (const path of leafPaths(declared)) assert.is(valueAt(body.spec, path), valueAt(declared, path));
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
