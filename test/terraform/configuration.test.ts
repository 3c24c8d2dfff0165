import * as assert from 'uvu/assert';
import { toPointer } from '../../src/json/path';
import { lifecyclesIn } from '../../src/terraform/lifecycle';
import { pathsReadInObjects } from '../../src/terraform/references';
import { test } from '../support/test';

const byAddress = async (files: any[]) => Object.fromEntries(((await lifecyclesIn(files)) as any).value.byAddress);

test('create_before_destroy is found in its own block, in HCL as people save it and in JSON', async () => {
  const hcl = `resource "a" "first" {\n  lifecycle { create_before_destroy = true }\n}
    resource "a" "second" {\n  resource = "x"\n  # create_before_destroy = true\n}`;
  const json = JSON.stringify({ resource: { a: { third: { lifecycle: { create_before_destroy: true } } } } });
  for (const text of [hcl, `\uFEFF${hcl.replaceAll('\n', '\r\n')}`]) {
    const files = [
      { module: '', name: 'main.tf', text },
      { module: 'module.db.', name: 'main.tf.json', text: json },
    ];
    assert.equal(await byAddress(files), {
      'a.first': { createsFirst: true },
      'module.db.a.third': { createsFirst: true },
    });
  }
});

test('ignore_changes counts only if it covers the whole manifest', async () => {
  const rows = {
    all: '',
    '[]': '',
    '[manifest]': '/manifest',
    '[\n  wait, # why\n  manifest,\n]': '/wait,/manifest',
    '[manifest["spec"], manifest.data]': '/manifest/spec,/manifest/data',
    '["manifest"]': '/manifest',
    '[spec[0].limits["a.b/c"], spec.1.port]': '/spec/0/limits/a.b~1c,/spec/1/port',
    '[object]\n replace_triggered_by = [a.b.manifest]': '/object',
  };
  for (const [list, wanted] of Object.entries(rows)) {
    const text = `locals {\n a = <<-EOT\r\n  conf.d/*.conf\r\n  EOT\r\n b = "\${join(",", formatlist("%s/*", []))}"\n}\nresource "a" "b" {\n lifecycle {\n ignore_changes = ${list}\n }\n b = "*/5"\n}`;
    assert.is(
      (await byAddress([{ module: '', name: 'main.tf', text }]))['a.b'].ignored.map(toPointer).join(),
      wanted,
      list,
    );
  }
});

test('a removed block forgets only with destroy = false', async () => {
  const removed = (from: string, destroy: boolean) => ({ from, lifecycle: { destroy } });
  const files = [
    {
      module: '',
      name: 'a.tf',
      text: 'removed {\n lifecycle { destroy = false }\n from = a.kept\n}\nremoved {\n from = a.gone\n}',
    },
    {
      module: '',
      name: 'b.tf.json',
      text: JSON.stringify({ removed: [removed('module.db', false), removed('a.too', true)] }),
    },
  ];
  assert.equal(await byAddress(files), {
    'a.kept': { isKept: true, isRemoved: true },
    'a.gone': { isRemoved: true },
    'module.db': { isKept: true, isRemoved: true },
    'a.too': { isKept: false, isRemoved: true },
  });
});

test("a module's argument is no lifecycle, and a file that cannot be parsed is named", async () => {
  const file = (text: string) => [{ module: '', name: 'main.tf', text }];
  const text = 'resource "a" "b" {\n lifecycle { destroy = false }\n}\nmodule "c" {\n create_before_destroy = true\n}';
  assert.equal(await byAddress(file(text)), { 'a.b': { isKept: true } });
  const ignoring = (name: string, list: string) => ({
    module: '',
    name,
    text: `resource "a" "b" {\n lifecycle { ignore_changes = ${list} }\n}`,
  });
  assert.equal(await byAddress([ignoring('main.tf', '[x]'), ignoring('override.tf', '[]')]), {
    'a.b': { ignored: [['x']] },
  });
  assert.equal(await lifecyclesIn(file('lifecycle {')), { cause: 'tfk cannot parse main.tf' });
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

test('a move between instance keys leaves no resource, and a provisioner is found without a lifecycle', async () => {
  const moved = (from: string, to: string) => `moved {\n from = ${from}\n to = ${to}\n}\n`;
  const text = `${moved('a.b', 'a.b[0]')}${moved('a.c', 'a.d')}resource "a" "b" {\n provisioner "local-exec" {}\n}`;
  const { value } = (await lifecyclesIn([{ module: '', name: 'main.tf', text }])) as any;
  assert.equal([value.moved, [...value.byAddress]], [['a.c'], [['a.b', { hasProvisioners: true }]]]);
});
