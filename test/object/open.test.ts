import * as assert from 'uvu/assert';
import { fromPointer, toPointer } from '../../src/json/path';
import { objectAsRead, plannedObject } from '../../src/object/open';
import { objectType, objectWithTypes } from '../../src/object/types';
import { toJson } from '../../src/plugin/cty';
import { infer } from '../../src/plugin/cty-build';
import { isCompatible } from '../../src/plugin/cty-compatible';
import { completed, unknownsIn, withForecasts } from '../../src/plugin/cty-edit';
import { SHAPE, thing } from '../support/intents';
import { test } from '../support/test';

const unknownsOf = (value) =>
  unknownsIn(value)
    .map(toPointer)
    .filter((path) => /^(\/spec|$)/.test(path));
const before = thing({ size: 1, note: 'default', containers: [{ name: 'a', image: 'default' }] });

function update(spec: object, fromSchema = true) {
  const prior = objectWithTypes(SHAPE, before);
  const declaredBefore = thing({ size: 1, containers: [{ name: 'a' }] });
  const type = fromSchema ? objectType(SHAPE) : prior.type;
  return plannedObject({ type, declared: infer(thing(spec)), before: prior, declaredBefore, computed: [] }, fromSchema);
}

test('an update has the types and the values that the provider would give it, from the schema or from the state', () => {
  const wanted = objectWithTypes(SHAPE, { ...before, spec: { ...before.spec, size: 2, port: '80' } });
  for (const fromSchema of [true, false]) {
    const planned = update({ size: '2', port: 80, containers: [{ name: 'a' }] }, fromSchema);
    assert.ok(isCompatible(planned, wanted) && isCompatible(wanted, planned), JSON.stringify(toJson(planned)));
  }
});

test('what leaves the manifest is unknown, and a field that the schema lacks is known', () => {
  const planned = update({ zone: 'a', containers: [{ name: 'a' }] });
  assert.equal(unknownsOf(planned), ['/spec/size']);
  assert.is((toJson(planned) as any).spec.zone, 'a');
});

test('without a schema, an edited item does not inherit what stood in its place', () => {
  assert.equal(unknownsOf(update({ size: 1, containers: [{ name: 'b' }] }, false)), [
    '/spec/containers/0/image',
    '/spec/containers/0/command',
  ]);
});

test('with neither schema nor state, the texts that are read are known, and each result fits the plan', () => {
  const manifest = thing({ size: 1, note: 'a', rules: [{ host: 'h' }] });
  const planned = (...reads: string[]) => objectAsRead(infer(manifest), reads.map(fromPointer));
  assert.equal(unknownsOf(planned()), ['']);
  assert.equal(unknownsOf(planned('/spec/note', '')), ['']);
  const partial = planned('/spec/note', '/spec/size', '/spec/on');
  assert.equal(unknownsOf(partial), ['/spec/size', '/spec/rules', '/spec/on']);
  const stored = thing({ ...manifest.spec, on: true });
  const result = completed(partial, stored, () => objectWithTypes(SHAPE, stored));
  assert.ok(isCompatible(partial, result));
  assert.is((toJson(result) as any).spec.on, true);
});

test('what is read inside a list item gets the type that the next refresh will give it', () => {
  const manifest = thing({ containers: [{ name: 'a' }] });
  const planned = objectAsRead(infer(manifest), [
    ['spec', 'containers', 0, 'name'],
    ['spec', 'containers', 0, 'command'],
  ]);
  const stored = thing({ containers: [{ name: 'a', command: ['x'] }] });
  const { type } = completed(planned, stored, () => objectWithTypes(SHAPE, stored));
  assert.match(JSON.stringify(type), '{"name":"string","command":["list","string"]}');
});

test('a later plan may fill in an unknown, and change nothing else', () => {
  const known = infer({ a: 1, b: ['x'] });
  const open = { type: known.type, raw: withForecasts(known, [{ path: ['a'] }]) };
  const later = [
    known,
    infer({ a: 2, b: ['x'] }),
    infer({ a: 'text', b: ['x'] }),
    infer({ a: 1, b: ['y'] }),
    infer({ a: 1 }),
  ];
  assert.equal(
    later.map((each) => isCompatible(open, each)),
    [true, true, false, false, false],
  );
  assert.not.ok(isCompatible(known, open));
});
