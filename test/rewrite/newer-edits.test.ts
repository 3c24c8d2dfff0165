import * as assert from 'uvu/assert';
import { Owners } from '../../src/rewrite/ownership/owners';
import { FREE } from '../../src/rewrite/schema/shape';
import { effectsOfUpdate } from '../../src/rewrite/write/effect';
import { newerEditsIn, writersOf, writtenSince } from '../../src/rewrite/write/newer-edits';
import { test } from '../support/test';

function objectWith(a: unknown, manager = 'kubectl-edit', time = 'before'): any {
  const managedFields = [{ manager, time, operation: 'Update', fieldsV1: { 'f:data': { 'f:a': {} } } }];
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { uid: 'u', managedFields },
    data: { b: 'b', ...(a !== undefined && { a }) },
  };
}

/** How many edits an update undoes. The plan has read `planned`, and the state shows `seen`. */
function undone({ planned, seen = planned, live, after }: any) {
  const effects = effectsOfUpdate(live, objectWith(after), FREE, Owners.of(live, 'Terraform'));
  const newer = writtenSince(live, new Set(planned ? writersOf(planned) : []), []);
  return newerEditsIn(effects, { seen, shape: FREE, newer }).length;
}

test("a person's change, removal or addition since the plan is found", () => {
  const later = (a: unknown) => objectWith(a, 'kubectl-edit', 'later');
  assert.is(undone({ planned: objectWith('one'), live: later('hotfix'), after: 'two' }), 1);
  assert.is(undone({ planned: objectWith('one'), live: later(undefined), after: 'one' }), 1);
  assert.is(undone({ planned: objectWith(undefined), live: later('hotfix') }), 1);
});

test('nothing is found unless a person has written since, however the state spells it, and nor is a value that the plan saw', () => {
  const drifted = objectWith(['get', 'delete']);
  assert.is(undone({ planned: drifted, seen: objectWith(['delete', 'get']), live: drifted, after: ['get'] }), 0);
  assert.is(undone({ planned: objectWith('one'), live: objectWith('scaled', 'autoscaler'), after: 'two' }), 0);
  assert.is(
    undone({ planned: objectWith('drift'), live: objectWith('drift', 'kubectl-edit', 'later'), after: 'two' }),
    0,
  );
});

test('a plan that has kept no digests still tells a text that has changed, and guesses at nothing else', () => {
  assert.is(undone({ seen: objectWith('one'), live: objectWith('hotfix'), after: 'two' }), 1);
  assert.is(undone({ seen: objectWith('0400'), live: objectWith(256), after: 416 }), 0);
});
