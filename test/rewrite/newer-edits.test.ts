import * as assert from 'uvu/assert';
import { Owners } from '../../src/rewrite/ownership/owners';
import { FREE } from '../../src/rewrite/schema/shape';
import { effectsOfUpdate } from '../../src/rewrite/write/effect';
import { newerEditsIn } from '../../src/rewrite/write/newer-edits';
import { test } from '../support/test';

/** The keys whose edit an update undoes. `manager` owns the live `a`. */
function undone({ seen, live, after, manager = 'kubectl-edit', taken = [], kind = 'ConfigMap' }: any) {
  const managedFields = [{ manager, operation: 'Update', fieldsV1: { 'f:data': { 'f:a': {} } } }];
  const object = (a?: string): any => ({
    apiVersion: 'v1',
    kind,
    metadata: { managedFields },
    data: { b: 'b', ...(a && { a }) },
  });
  const effects = effectsOfUpdate(object(live), object(after), FREE, Owners.of(object(live), 'Terraform'));
  return newerEditsIn(effects, { seen: object(seen), shape: FREE, taken }).map(({ path }) => path.at(-1));
}

test("a person's change, removal or addition since the plan is found", () => {
  assert.equal(undone({ seen: 'one', live: 'hotfix', after: 'two' }), ['a']);
  assert.equal(undone({ seen: 'one', after: 'one' }), ['a']);
  assert.equal(undone({ live: 'hotfix' }), ['a']);
  assert.equal(undone({ kind: 'Secret', seen: 'one', live: btoa('hotfix'), after: btoa('two') }), ['a']);
});

test("what the plan has seen or has listed is not, and nor is a controller's", () => {
  assert.equal(undone({ seen: 'drift', live: 'drift', after: 'two' }), []);
  assert.equal(undone({ live: 'added', after: 'declared' }), []);
  assert.equal(undone({ live: 'added', taken: ['/data/a'] }), []);
  assert.equal(undone({ seen: 'one', live: 'scaled', after: 'two', manager: 'autoscaler' }), []);
  assert.equal(undone({ kind: 'Secret', seen: 'drift', live: btoa('drift'), after: btoa('two') }), []);
});
