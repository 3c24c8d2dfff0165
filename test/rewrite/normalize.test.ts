import * as assert from 'uvu/assert';
import { normalize } from '../../src/rewrite/schema/normalize';
import { findKind } from '../../src/rewrite/schema/openapi';
import { provenRespelling } from '../../src/rewrite/schema/spelling';
import { documentOf, SHAPE, THING, thing } from '../support/intents';
import { test } from '../support/test';

test('scalars are coerced as the provider does, and nulls and unknown fields go', () => {
  const spec = {
    size: '3',
    on: 'T',
    note: 12345678901,
    value: 0.5,
    port: '80',
    limits: { a: 1, b: null },
    config: { a: '1', b: [null, 2] },
    typo: 1,
  };
  assert.equal(normalize(thing(spec), SHAPE).spec, {
    size: 3,
    on: true,
    note: '1.23456789e+10',
    value: '0.5',
    port: 80,
    limits: { a: '1' },
    config: { a: '1', b: [2] },
  });
});

test("a field that the provider sends is kept, although tfk's schema lacks it", () => {
  assert.equal(normalize(thing({ newer: '1', typo: 1 }), SHAPE, thing({ newer: 1, undeclared: 2 })).spec, { newer: 1 });
});

test('a kind is found with its path, and is free-form if it has no fields of its own', () => {
  assert.is(findKind(THING, 'Thing')?.pathTemplate, '/apis/example.com/v1/namespaces/{namespace}/things/{name}');
  assert.is(findKind(THING, 'Other'), undefined);
  const { shape } = findKind(documentOf('Bare', {}), 'Bare')!;
  assert.equal([shape.form, shape.fields?.get('metadata')?.form], ['free', 'free']);
});

test('quantities compare exactly', () => {
  const same = (a, b) => provenRespelling(a, b, { form: 'string', spelling: 'quantity' }) !== undefined;
  for (const [a, b] of [
    ['1.7Gi', '1825361100800m'],
    ['1e3', '1k'],
    ['.5', '500m'],
    [1, '1000m'],
    ['1E', '1e18'],
    ['0.1n', '1n'],
  ])
    assert.ok(same(a, b), String(a));
  for (const [a, b] of [
    ['1G', '1Gi'],
    ['9007199254740993', '9007199254740992'],
    ['-1', '1'],
    ['', '0'],
    ['1K', '1k'],
    ['1e999999', '1'],
  ])
    assert.not.ok(same(a, b), a);
});

test("durations compare with Go's canonical form", () => {
  const same = (a, b) => provenRespelling(a, b, { form: 'string', spelling: 'duration' }) !== undefined;
  for (const [a, b] of [
    ['90m', '1h30m0s'],
    ['1.5h', '1h30m0s'],
    ['1500ms', '1.5s'],
    ['1000us', '1ms'],
    ['0m', '0s'],
    ['70s', '1m10s'],
  ])
    assert.ok(same(a, b), a);
  for (const [a, b] of [
    ['1h0m0s', '1h'],
    ['0', '0s'],
    ['1d', '24h0m0s'],
    ['60s', '1m1s'],
  ])
    assert.not.ok(same(a, b), a);
});
