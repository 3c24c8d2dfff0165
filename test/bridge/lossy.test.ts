import * as assert from 'uvu/assert';
import { judgeSavedPlan } from '../../src/run/secret-copies';
import { lossyText } from '../../src/bridge/typed/secret/lossy';
import { test } from '../support/test';

const value = { secret: 'ns/app', key: 'csrf', text: 'a\uFFFDb', base64: 'Yf9i', standsIn: true };
const copies = (type: string, actions: string[], before, after) =>
  judgeSavedPlan({ resource_changes: [{ address: 'x.y', type, change: { actions, before, after } }] }, [value]).problems
    .length;

test('each byte outside a character is replaced, as Go does it', () => {
  assert.is(lossyText(Buffer.from([0x61, 0xe2, 0x82, 0xc3, 0xa4, 0xff])), 'a\uFFFD\uFFFDä\uFFFD');
});

test('a copy is found as text and as base64, and what a Secret already holds is none', () => {
  for (const text of [`key: ${value.text}`, `key: ${Buffer.from(value.text).toString('base64')}`])
    assert.is(copies('helm_release', ['create'], null, { values: [text] }), 1);
  const secret = { data: { csrf: value.text } };
  assert.is(copies('kubernetes_secret', ['update'], secret, secret), 0);
  assert.is(copies('kubernetes_secret', ['update'], secret, { data: { ...secret.data, copy: value.text } }), 1);
  assert.is(copies('kubernetes_secret', ['delete', 'create'], secret, secret), 1);
  assert.is(copies('helm_release', ['create'], null, { values: ['77+9/w=='] }), 0);
});
