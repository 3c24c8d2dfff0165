import * as assert from 'uvu/assert';
import { wasNeverDeployed } from '../../src/helm/revisions';
import { entryKeeping, givesValues } from '../../src/helm/values';
import { test } from '../support/test';

test('only a key is a value, and a text that cannot be read may be one', () => {
  const rows: [object, boolean | undefined][] = [
    [{ values: ['{}', '', '# none\n', 'null'], set: [] }, false],
    [{ values: ['{}', 'a: false'] }, true],
    [{ set_list: [{ name: 'a', value: [] }] }, true],
    [{ values: ['a: ['] }, undefined],
  ];
  for (const [attributes, wanted] of rows)
    assert.is(givesValues(attributes as any), wanted, JSON.stringify(attributes));
});

test("a write-only value is spelt so that Helm reads the record's again, or not at all", () => {
  const config = { db: { 'a.b': '{x,y\\', pin: '0123', port: 5432, hosts: ['a', 1], mixed: ['1', 1], map: {} } };
  const kept = (name: string, type?: string) => {
    const entry = entryKeeping({ name, type: type ?? null, value: 'new' }, config);
    return entry && [entry.type, entry.value];
  };
  assert.equal(kept('db.a\\.b'), ['string', '\\{x\\,y\\\\']);
  assert.equal(kept('db.pin'), ['string', '0123']);
  assert.equal(kept('db.port'), ['auto', '5432']);
  assert.equal(kept('db.hosts'), ['auto', '{a,1}']);
  assert.equal(kept('db.hosts[0]'), ['string', 'a']);
  assert.equal(kept('db', 'literal'), ['literal', JSON.stringify(config.db)]);
  for (const name of ['db.absent', 'db.mixed', 'db.map']) assert.is(kept(name), undefined, name);
});

test('only a whole history of failures proves that a release was never deployed', () => {
  const judged = (first: number, ...states: string[]) =>
    wasNeverDeployed(states.map((status, index) => ({ number: first + index, status, created: '' })));
  assert.ok(judged(1, 'failed', 'failed'));
  for (const states of [[], ['deployed', 'failed'], ['superseded', 'failed'], ['failed', 'pending-upgrade']])
    assert.not.ok(judged(1, ...states), states.join());
  assert.not.ok(judged(2, 'failed'));
});
