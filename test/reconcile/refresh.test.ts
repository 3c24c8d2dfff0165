import * as assert from 'uvu/assert';
import { askDefaults } from '../../src/reconcile/dry-run';
import { refresh } from '../../src/reconcile/refresh';
import { intentOf, thing } from '../support/intents';
import { scriptedTarget } from '../support/scripted';
import { test } from '../support/test';

async function refreshed(...answers: (object | number)[]) {
  const target = scriptedTarget(...answers);
  const read = () => target.cluster.ask({ method: 'GET', path: target.path });
  const { view } = await refresh(target, read, () => intentOf(thing({ note: 'a' })));
  return { ...target, rules: view?.findings.map(({ code }) => code) };
}
const at = (resourceVersion: string, note: string) => thing({ note }, { resourceVersion });

test('an object that matches costs one request, and a refused dry run hides nothing', async () => {
  assert.is((await refreshed(at('1', 'a'))).requests.length, 1);
  const { rules, said } = await refreshed(at('1', 'b'), 403);
  assert.equal(rules, ['unproven']);
  assert.match(said[0], 'failed (403 Forbidden)');
});

test('a write between the read and the dry run is not taken for drift', async () => {
  assert.equal((await refreshed(at('1', 'b'), at('2', 'c'), at('2', 'c'), at('2', 'c'))).rules, ['overridden']);
  assert.equal((await refreshed(at('1', 'b'), at('1', 'a'))).rules, ['drift']);
});

test('a field that may not be removed does not keep the defaults beside it from being found', async () => {
  const possibleDefaults = ['size', 'note'].map((name) => ({ rulePath: name, livePath: ['spec', name] }));
  const found = async (...answers) =>
    Object.fromEntries(await askDefaults(scriptedTarget(...answers), possibleDefaults));
  assert.equal(await found(422, thing({ size: 1 }), 422), {
    size: { restored: 1, isRefused: false },
    note: { restored: undefined, isRefused: true },
  });
  assert.equal(await found(403), {});
});
