import * as assert from 'uvu/assert';
import { leftoverKeys, leftoversOfWrite } from '../../src/rewrite/write/write-leftovers';
import { buildDryRun, buildWrite } from '../../src/rewrite/write/write';
import { ALLOCATING, intentOf, owned, secretOf, thing } from '../support/intents';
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

test('an atomic value is written as declared, plus its ignored paths', () => {
  const [declared, live] = [{ rules: [{ host: 'a' }] }, { rules: [{ host: 'a', from: 'x' }] }];
  const ours = { Terraform: ['spec/rules'] };
  assert.equal(update(declared, declared, live, ours).body.spec, declared);
  assert.equal(update(declared, { rules: [{ host: 'b' }] }, live, ours, { ignore: [{ path: '/**/from' }] }).body.spec, {
    rules: [{ host: 'b', from: 'x' }],
  });
});

test('an atomic value that an operator filled in is sent as it is, unless it is edited or forced', () => {
  const [declared, live] = [{ rules: [{ host: 'a' }] }, { rules: [{ host: 'a', from: 'x' }] }];
  const [theirs, edited] = [{ other: ['spec/rules'] }, { rules: [{ host: 'b' }] }];
  assert.equal(update(declared, declared, live, theirs).body.spec, live);
  assert.equal(update(declared, edited, live, theirs).body.spec, edited);
  assert.equal(update(live, declared, live, theirs).body.spec, declared);
  assert.equal(update(declared, declared, live, theirs, { force: true }).body.spec, declared);
  assert.equal(update(declared, declared, live, { 'kubectl-edit': ['spec/rules'] }).body.spec, declared);
  assert.equal(buildDryRun(intentOf(thing(declared)), owned(thing(live), theirs)).spec, declared);

  const imported = (spec: object) => buildWrite(intentOf(thing(spec)), owned(thing(live), theirs)).body.spec;
  assert.equal([imported(declared), imported(edited)], [live, edited]);
});

test('an edit or a removal at an ignored path is written, or else warned of', () => {
  const outcome = (declared: object, manager: string) => {
    const [prior, live] = [{ settings: { a: '1', b: '1' } }, { settings: { a: 'other', b: 'other' } }];
    const managers = { Terraform: ['spec/settings/b'], [manager]: ['spec/settings/a', 'spec/settings/b'] };
    const { body, findings } = update(prior, { settings: declared }, live, managers, {
      ignore: [{ path: '/spec/settings' }],
    });
    return [(body.spec as any).settings, findings.map(({ code, path }) => `${code} ${path.at(-1)}`)];
  };
  assert.equal(outcome({ a: '2', b: '1', c: '3' }, 'Terraform'), [{ a: '2', b: 'other', c: '3' }, []]);
  assert.equal(outcome({ b: '1' }, 'Terraform'), [{ b: 'other' }, []]);
  assert.equal(outcome({ a: '2', b: '1', c: '3' }, 'other'), [{ b: 'other', c: '3' }, ['not-written a']]);
  assert.equal(outcome({ b: '1' }, 'other'), [{ b: 'other' }, ['not-written a']]);
});

test("a new value at an ignored path inside an operator's atomic list is warned of", () => {
  const [prior, live] = [{ rules: [{ host: 'a' }] }, { rules: [{ host: 'a', from: 'x' }] }];
  const outcome = (declared: object) => {
    const { body, findings } = update(
      prior,
      declared,
      live,
      { other: ['spec/rules'] },
      { ignore: [{ path: '/**/path' }] },
    );
    return [body.spec, findings.map(({ code }) => code)];
  };
  assert.equal(outcome({ rules: [{ host: 'a', path: '/new' }] }), [live, ['not-written']]);
  assert.equal(outcome(prior), [live, []]);
});

test('an ignored item that someone deleted stays away, or comes back whole once it is edited', () => {
  const peers = (...items: object[]) => ({ config: { peers: items } });
  const [a, b] = [{ name: 'a', w: 1 }, { name: 'b' }];
  const sent = (declared: object) =>
    update(peers(a, b), declared, peers(b), {}, { ignore: [{ path: '/spec/config/peers/a' }] }).body.spec;
  assert.equal(sent(peers(a, b)), peers(b));
  assert.equal(sent(peers({ ...a, w: 2 }, b)), peers({ ...a, w: 2 }, b));
});

test('after an import, an ignored atomic value is written as declared if Terraform alone holds it', () => {
  const [declared, live] = [{ rules: [{ host: 'a' }] }, { rules: [{ host: 'a' }, { host: 'b' }] }];
  const sent = (manager: string) =>
    buildWrite(
      intentOf(thing(declared), { ignore: [{ path: '/spec/rules' }] }),
      owned(thing(live), { [manager]: ['spec/rules'] }),
    ).body.spec;
  assert.equal([sent('Terraform'), sent('other')], [declared, {}]);
});

test("a forced write of a newly declared key warns of another manager's value, unless the plan shows it", () => {
  const [prior, live] = [{ settings: { a: '1' } }, { settings: { a: '1', b: 'theirs' } }];
  const warned = (b: string, recorded: object) =>
    update(
      prior,
      { settings: { a: '1', b } },
      live,
      { other: ['spec/settings/b'] },
      { force: true, recorded: thing(recorded) },
    ).findings.map(({ code }) => code);
  assert.equal([warned('mine', prior), warned('mine', live), warned('theirs', prior)], [['displaced'], [], []]);
});

test('an ignored item keeps its place, and an ignored value its item', () => {
  const peers = (...items: object[]) => ({ config: { peers: items } });
  const sent = (path: string, declared: object, live: object) => {
    const prior = peers({ name: 'a', w: 1 }, { name: 'b', w: 2 });
    return update(prior, declared, live, { other: ['spec/config/peers'] }, { force: true, ignore: [{ path }] }).body
      .spec;
  };
  const [a, b, c, mesh] = [{ name: 'a', w: 1 }, { name: 'b', w: 2 }, { name: 'c', w: 3 }, { name: 'mesh' }];
  assert.equal(sent('/**/mesh', peers(a, b, c), peers(a, mesh, b)), peers(a, mesh, b, c));
  const weighted = peers({ ...a, w: 10 }, { ...b, w: 20 });
  assert.equal(sent('/**/w', peers(b, c), weighted), peers({ ...b, w: 20 }, c));
  assert.equal(sent('/**/w', peers(c, b), weighted), peers(c, { ...b, w: 20 }));
});

test('an item whose key is edited keeps what the server allocated to it', () => {
  const live = { ports: [{ port: 80, protocol: 'TCP', node: 30_000 }] };
  const sent = (...ports: object[]) =>
    update({ ports: [{ port: 80 }] }, { ports }, live, {}, { shape: ALLOCATING }).body.spec;
  assert.equal(sent({ port: 81 }), { ports: [{ port: 81, node: 30_000 }] });
  assert.equal(sent({ port: 81 }, { port: 82 }), { ports: [{ port: 81 }, { port: 82 }] });
});

test('what leaves the manifest and stays is found, unless nobody owns it or it has another value', () => {
  const prior = thing({
    size: 1,
    note: 'a',
    value: 'a',
    settings: { debug: 'on' },
    containers: [{ name: 'a' }, { name: 'b' }],
  });
  const live = owned(thing({ ...prior.spec, value: 'b' }), {
    other: ['spec/value', 'spec/note', 'spec/settings/debug', 'spec/containers/k:{"name":"a"}/name'],
  });
  const found = leftoversOfWrite(intentOf(thing({ note: 'a', containers: [{ name: 'b' }] }), { prior }), live);
  assert.equal(
    found.map(({ path }) => path.join('/')),
    ['spec/settings/debug', 'spec/containers/0'],
  );
});

test("another manager's spelling is sent, and its different value is not", () => {
  const sent = (note: string) => update({ note: '60s' }, { note: '60s' }, { note }, { operator: ['spec/note'] });
  assert.equal(sent('1m0s'), { body: thing({ note: '1m0s' }), contested: false, findings: [] });
  assert.equal(sent('5m0s'), { body: thing({ note: '60s' }), contested: true, findings: [] });
});

test('a dry run settles a contested spelling', () => {
  const intent = intentOf(thing({ note: 'http' }), { prior: thing({ note: 'http' }) });
  const live = owned(thing({ note: 'HTTP' }), { operator: ['spec/note'] });
  assert.equal(buildWrite(intent, live, live).body.spec, { note: 'HTTP' });
  assert.equal(buildWrite(intent, live, thing({ note: 'http' })).body.spec, { note: 'http' });
});

test('an ignored or unchanged computed value is not overwritten, and is written when it is new or untouched', () => {
  for (const more of [{ ignore: [{ path: '/spec/note' }] }, { computedFields: ['spec.note'] }]) {
    assert.equal(update({ note: 'a' }, { note: 'a' }, { note: 'b' }, { other: ['spec/note'] }, more).body.spec, {});
    assert.equal(update({ note: 'a' }, { note: 'a' }, { note: 'b' }, { Terraform: ['spec/note'] }, more).body.spec, {
      note: 'b',
    });
    assert.equal(update({}, { note: 'a' }, {}, {}, more).body.spec, { note: 'a' });
    assert.equal(update({ note: 'a' }, { note: 'c' }, { note: 'a' }, {}, more).body.spec, { note: 'c' });
  }
});

test('stringData is written as data, except over a value that someone else holds', () => {
  const declared = secretOf({ stringData: { a: 'mine', b: 'mine' } });
  const live = owned(secretOf({ data: { b: btoa('theirs'), old: 'eA==' } }), { other: ['data/b'] });
  assert.equal(
    buildWrite(intentOf(declared, { prior: declared }), live).body,
    secretOf({ data: { a: btoa('mine') }, stringData: { b: 'mine' } }),
  );
  const left = (old: string, stored = live) =>
    leftoverKeys(intentOf(declared, { prior: secretOf({ stringData: { b: '', old, gone: '' } }) }), stored);
  assert.equal([left('x'), left('was other'), left('x', owned(live, { rotator: ['data/old'] }))], [['old'], [], []]);
});
