import * as assert from 'uvu/assert';
import { toPointer } from '../../src/rewrite/path';
import { droppedFields } from '../../src/rewrite/plan';
import { unknownPaths } from '../../src/rewrite/unknowns';
import { intentOf, SHAPE, thing } from '../support/intents';
import { test } from '../support/test';

const inherited = (declared: object, before: object, partlyUnknown = false, prior?: object) =>
  unknownPaths({
    manifest: thing(declared),
    priorManifest: prior && thing(prior),
    before: thing(before),
    shape: SHAPE,
    partlyUnknown,
  }).map(toPointer);

test('an item that moved inherits nothing, and one that stayed keeps its values', () => {
  const prior = { ports: [{ port: 443, protocol: 'TCP', node: 1 }] };
  assert.equal(inherited({ ports: [{ port: 80 }, { port: 443 }] }, prior), [
    '/spec/ports/0/protocol',
    '/spec/ports/0/node',
  ]);
  assert.equal(inherited({ ports: [{ port: '443' }, { port: 80 }] }, prior), []);
});

test('an item that is not fully known counts as moved, unless its key is known', () => {
  assert.equal(inherited({ rules: [{ host: 'a', path: null }] }, { rules: [{ host: 'a' }] }, true), [
    '/spec/rules/0/path',
    '/spec/rules/0/from',
  ]);
  assert.equal(inherited({ containers: [{ name: 'a', image: null }] }, { containers: [{ name: 'a' }] }, true), []);
});

test('an edit to an item of an atomic list leaves its other fields to the server, and those of no other item', () => {
  const prior = { rules: [{ host: 'a' }, { host: 'b' }] };
  const before = { rules: prior.rules.map((rule) => ({ ...rule, from: 'default' })) };
  assert.equal(inherited({ rules: [{ host: 'a' }, { host: 'b', path: '/' }] }, before, false, prior), [
    '/spec/rules/1/from',
  ]);
  assert.equal(inherited(prior, before), []);
  assert.equal(inherited({ rules: [{ host: 'a' }, { host: 'c' }] }, before), ['/spec/rules/1/from']);
});

test('a declared field that the plan lacks is found, unless it is null, ignored or computed', () => {
  const manifest = thing(
    { containers: [{ name: 'a', imag: 'x', comand: null }] },
    { labels: { deleted: 'by someone' } },
  );
  const found = (ignore) =>
    droppedFields(
      intentOf(manifest, { declared: manifest, ignore }),
      thing({ containers: [{ name: 'a' }] }, { labels: {} }),
    ).map(({ rule, path }) => `${rule} ${toPointer(path)}`);
  assert.equal(found([]), ['unknown-field /spec/containers/0/imag']);
  assert.equal(found([{ path: '/**/imag', source: 'file:1' }]), ['ignored /spec/containers/0/imag']);
});
