import * as assert from 'uvu/assert';
import { toPointer } from '../../src/json/path';
import { unknownFields } from '../../src/rewrite/view/plan';
import { forecasts } from '../../src/rewrite/write/unknowns';
import { ALLOCATING, intentOf, SHAPE, thing } from '../support/intents';
import { test } from '../support/test';

const inherited = (declared: object, before: object, partlyUnknown = false, prior?: object) =>
  forecasts({
    manifest: thing(declared),
    priorManifest: prior && thing(prior),
    before: thing(before),
    shape: SHAPE,
    partlyUnknown,
  }).map(({ path }) => toPointer(path));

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
    unknownFields(intentOf(manifest, { declared: manifest, ignore })).map(
      ({ code, path }) => `${code} ${toPointer(path)}`,
    );
  assert.equal(found([]), ['unknown-field /spec/containers/0/imag']);
  assert.equal(found([{ path: '/**/imag', source: 'file:1' }]), ['ignored /spec/containers/0/imag']);
});

test('what the server allocated to an item stays known, through an edit of its key and through a move', () => {
  const before = { ports: [1, 2].map((port) => ({ port, protocol: 'TCP', node: 30_000 + port })) };
  const nodes = (...ports: number[]) => {
    const [manifest, priorManifest] = [ports, [1, 2]].map((all) => thing({ ports: all.map((port) => ({ port })) }));
    const found = forecasts({
      manifest,
      priorManifest,
      before: thing(before),
      shape: ALLOCATING,
      partlyUnknown: false,
    });
    const last = new Map(found.filter(({ path }) => path.at(-1) === 'node').map(({ path, value }) => [path[2], value]));
    return [...last.values()];
  };
  assert.equal([nodes(1, 9), nodes(2), nodes(8, 9)], [[30_002], [30_002], [undefined, undefined]]);
});
