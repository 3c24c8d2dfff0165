import * as assert from 'uvu/assert';
import { asStateOnly } from '../../src/bridge/helm/state-only';
import { UNKNOWN } from '../../src/plugin/cty';
import { test } from '../support/test';

const entry = (name: string, value = 'x', type: string | null = '') => ({ name, value, type });
const state = { id: 'app', chart: 'app', status: 'deployed', manifest: null, metadata: { revision: 1 } };
const staysInState = ([before, after]: any[]) =>
  asStateOnly({ ...state, id: UNKNOWN, metadata: UNKNOWN, ...after }, { ...state, ...before }) !== undefined;

test('credentials, and what provider 3 spells otherwise, change only the state', () => {
  const changes = [
    [{ repository_password: 'a' }, { repository_password: UNKNOWN }],
    [
      { set_list: [], description: '' },
      { set_list: null, description: null },
    ],
    [{ postrender: { binary_path: '', args: [] } }, { postrender: null }],
    [{ set: [entry('a'), entry('b')] }, { set: [entry('b', 'x', null), entry('a')] }],
    [{ set: [entry('a', '1\\,b=2'), entry('b')] }, { set: [entry('b'), entry('a', '1\\,b=2')] }],
  ];
  assert.equal(
    changes.filter((each) => !staysInState(each)),
    [],
  );
});

test('any other change upgrades, and so does any doubt', () => {
  const changes = [
    [{ timeout: 300 }, { timeout: 301 }],
    [{ status: 'failed' }, {}],
    [{ values: null }, { values: UNKNOWN }],
    [{ set: [entry('a', '')] }, { set: null }],
    [{ set: [entry('a'), entry('a.b')] }, { set: [entry('a.b'), entry('a')] }],
    [{ set: [entry('a', '1,b=2'), entry('b')] }, { set: [entry('b'), entry('a', '1,b=2')] }],
    [{ set: [entry('a[0]'), entry('a[00]')] }, { set: [entry('a[00]'), entry('a[0]')] }],
    [
      { set_wo_revision: 1, set: [entry('a', '1'), entry('a', '2')] },
      { set_wo_revision: null, set: [entry('a', '1'), entry('a', '2')] },
    ],
    [{ set_wo_revision: 2 }, { set_wo_revision: null }],
    [
      { manifest: '{}', resources: { a: 'drifted' } },
      { manifest: '{}', resources: { a: 'declared' } },
    ],
  ];
  assert.equal(changes.filter(staysInState), []);
});
