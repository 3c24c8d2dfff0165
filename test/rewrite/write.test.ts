import * as assert from 'uvu/assert';
import { leftoverKeys } from '../../src/rewrite/secret';
import { buildProbe, buildWrite } from '../../src/rewrite/write';
import { intentOf, owned, secretOf, thing } from '../support/intents';
import { test } from '../support/test';

const update = (prior: object, declared: object, live: object, managers = {}, more = {}) =>
  buildWrite(intentOf(thing(declared), { prior: thing(prior), ...more }), owned(thing(live), managers));

test('an undeclared field is sent only if Terraform owns it and it never was in the manifest', () => {
  const managers = { Terraform: ['spec/note', 'spec/value'], autoscaler: ['spec/size'] };
  assert.equal(update({ value: 'was' }, {}, { note: 'owned', value: 'was', size: 5 }, managers).body.spec, {
    note: 'owned',
  });
});

test('an owned field follows its list item, not its position', () => {
  const managers = { Terraform: ['spec/ports/k:{"port":443,"protocol":"TCP"}/node'] };
  const { body } = update(
    { ports: [{ port: 443 }] },
    { ports: [{ port: 80 }, { port: 443 }] },
    { ports: [{ port: 443, protocol: 'TCP', node: 30000 }] },
    managers,
  );
  assert.equal(body.spec, { ports: [{ port: 80 }, { node: 30000, port: 443 }] });
});

test("a new item in an atomic list takes nothing from a webhook's item", () => {
  const live = { rules: [{ host: 'a' }, { host: 'injected', from: 'x' }] };
  const declared = { rules: [{ host: 'a' }, { host: 'b' }] };
  assert.equal(update({ rules: [{ host: 'a' }] }, declared, live, { Terraform: ['spec/rules'] }).body.spec, declared);
});

test('a real write removes from an atomic list only what the plan has shown, and the probe finds that out', () => {
  const [declared, live, managers] = [
    { rules: [{ host: 'a' }] },
    { rules: [{ host: 'a', from: 'x' }] },
    { other: ['spec/rules'] },
  ];
  assert.equal(buildProbe(intentOf(thing(declared)), owned(thing(live), managers)).spec, declared);
  assert.equal(update(declared, declared, live, managers).body.spec, live);
  assert.equal(update(live, declared, live, managers).body.spec, declared);
});

test("another manager's spelling is sent, and its different value is not", () => {
  const sent = (note: string) => update({ note: '60s' }, { note: '60s' }, { note }, { operator: ['spec/note'] });
  assert.equal(sent('1m0s'), { body: thing({ note: '1m0s' }), contested: false });
  assert.equal(sent('5m0s'), { body: thing({ note: '60s' }), contested: true });
});

test('a dry run settles a contested spelling', () => {
  const intent = intentOf(thing({ note: 'http' }), { prior: thing({ note: 'http' }) });
  const live = owned(thing({ note: 'HTTP' }), { operator: ['spec/note'] });
  assert.equal(buildWrite(intent, live, live).body.spec, { note: 'HTTP' });
  assert.equal(buildWrite(intent, live, thing({ note: 'http' })).body.spec, { note: 'http' });
});

test('an ignored or unchanged computed value is not overwritten, and is written when it is new', () => {
  for (const more of [{ ignore: [{ path: '/spec/note' }] }, { computedFields: ['spec.note'] }]) {
    assert.equal(update({ note: 'a' }, { note: 'a' }, { note: 'b' }, { other: ['spec/note'] }, more).body.spec, {});
    assert.equal(update({ note: 'a' }, { note: 'a' }, { note: 'b' }, { Terraform: ['spec/note'] }, more).body.spec, {
      note: 'b',
    });
    assert.equal(update({}, { note: 'a' }, {}, {}, more).body.spec, { note: 'a' });
  }
});

test('stringData is written as data, except over a value that someone else holds', () => {
  const declared = secretOf({ stringData: { a: 'mine', b: 'mine' } });
  const live = owned(secretOf({ data: { b: btoa('theirs'), old: 'eA==' } }), { other: ['data/b'] });
  assert.equal(
    buildWrite(intentOf(declared, { prior: declared }), live).body,
    secretOf({ data: { a: btoa('mine') }, stringData: { b: 'mine' } }),
  );
  const prior = secretOf({ stringData: { b: '', old: '', gone: '' } });
  assert.equal(leftoverKeys(intentOf(declared, { prior }), live), ['old']);
  assert.equal(leftoverKeys(intentOf(declared, { prior, ignore: [{ path: '/stringData/old' }] }), live), []);
});
