import * as assert from 'uvu/assert';
import { createBeforeDestroy } from '../../src/terraform/lifecycle';
import { pathsReadInObjects } from '../../src/terraform/references';
import { test } from '../support/test';

test('create_before_destroy is found in its own block, in HCL as people save it and in JSON', () => {
  const hcl = `resource "a" "first" {\n  lifecycle { create_before_destroy = true }\n}
    resource "a" "second" {\n  resource = "x"\n  # create_before_destroy = true\n}`;
  const json = JSON.stringify({ resource: { a: { third: { lifecycle: { create_before_destroy: true } } } } });
  for (const text of [hcl, `\uFEFF${hcl.replaceAll('\n', '\r\n')}`]) {
    const files = [
      { module: '', name: 'main.tf', text },
      { module: 'module.db.', name: 'main.tf.json', text: json },
    ];
    assert.equal(Object.fromEntries(createBeforeDestroy(files)), {
      'a.first': true,
      'a.second': false,
      'module.db.a.third': true,
    });
  }
});

test('a reference to an object ends where an expression takes over', () => {
  const text =
    'a.b.object.spec.ports[0].name a.b["x"].object.data["a.b"] a.b.object.spec.ports[*].name [v.object] x.object_id';
  assert.equal(pathsReadInObjects([{ module: '', name: 'main.tf', text }]), [
    ['spec', 'ports', 0, 'name'],
    ['data', 'a.b'],
    ['spec', 'ports'],
    [],
  ]);
});
