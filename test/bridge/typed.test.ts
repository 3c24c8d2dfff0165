import * as assert from 'uvu/assert';
import { Mender } from '../../src/bridge/typed/mend';
import { outlineOf } from '../../src/bridge/typed/outline';
import { privateIn, repaired, withPrivate } from '../../src/bridge/typed/private';
import { priorFor } from '../../src/bridge/typed/state';
import { UNKNOWN } from '../../src/plugin/cty';
import { typedPlace } from '../../src/rewrite/typed/attributes';
import { SHAPE, thing } from '../support/intents';
import { test } from '../support/test';

const bytes = (text: string) => ({ private: Buffer.from(text) });

test('the last configuration sits beside the private data of the provider, and is absent if damaged or later', () => {
  const applied = { config: { a: 1 }, isComplete: true, carried: [], copied: [['a', 0]], unmade: [] };
  const stored = withPrivate(bytes('{"schema_version":"1"}'), { applied });
  assert.equal(privateIn(stored).applied, applied);
  assert.equal(Object.keys(JSON.parse(stored.private.toString())), ['schema_version', 'tfk']);
  const later = stored.private.toString().replace('"version":1', '"version":2');
  for (const text of ['', 'null', '{"tfk":', '{"tfk":7}', '{"tfk":{"version":1,"applied":{"config":[]}}}', later])
    assert.is(privateIn(bytes(text)).applied, undefined, text);
  assert.equal(
    ['{"tfk":', 'null'].map((text) => repaired(bytes(text)).private.length),
    [0, 4],
  );
});

test('an outline has no write-only value, no value of data and no long text, and still tells an edit', () => {
  const config = (text: string) => ({
    data: { a: text },
    data_wo: { a: text },
    note: [{ text: text.repeat(99) }],
    unset: null,
  });
  const outline = JSON.stringify(outlineOf(config('MARK')));
  assert.not.match(outline, /MARK|_wo|unset/);
  assert.is.not(outline, JSON.stringify(outlineOf(config('MARC'))));
});

const ports = (...items: [number, any][]): any => ({
  spec: [{ ports: items.map(([port, node]) => ({ port, node })) }],
});

test('a computed value stays with its own item, and one that was declared is a removal', () => {
  const mended = (numbers: number[], last: any) => {
    const prior = ports([1, 31], [2, 32]);
    const [config, created] = [null, UNKNOWN].map((node) => ports(...numbers.map((port): any => [port, node])));
    const planned = ports(...numbers.map((port, index): any => [port, 31 + index]));
    const mender = new Mender(last !== undefined);
    const root = typedPlace(thing({}), SHAPE, { ignore: [], people: [] });
    const result = mender.block({ config, created, planned, prior, last: last && outlineOf(last) }, root);
    return [result, mender.removals.map(({ path }) => path.join('.'))];
  };
  const undeclared = ports([1, null], [2, null]);
  assert.equal(mended([2], undeclared), [ports([2, 32]), []]);
  assert.equal(mended([3, 2], undeclared), [ports([3, UNKNOWN], [2, 32]), []]);
  assert.equal(mended([3, 2], undefined), [ports([3, 31], [2, 32]), []]);
  assert.equal(mended([2], ports([1, null], [2, 32])), [ports([2, 32]), ['spec.0.ports.0.node']]);
});

test('the provider is not shown the old value of what is unknown or emptied, but is shown an old block', () => {
  const prior = { name: 'a', data: { a: 'x', b: 'y' }, block: [{ a: 'x' }] };
  assert.is(priorFor({ ...prior, name: 'b' }, prior), prior);
  assert.equal(priorFor({ name: UNKNOWN, data: { a: '', b: 'y' }, block: UNKNOWN }, prior), {
    ...prior,
    name: null,
    data: { b: 'y' },
  });
});
