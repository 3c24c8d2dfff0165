import * as assert from 'uvu/assert';
import { lasting } from '../../../src/bridge/manifest/marks';
import { forProvider, privateData, privateIn } from '../../../src/bridge/manifest/private';
import { ManifestResource } from '../../../src/bridge/manifest/resource';
import { attributesIn, dynamicValue, plainJson } from '../../../src/plugin/cty';
import { thing } from '../../support/intents';
import { manifestResource } from '../../support/resources';
import { test } from '../../support/test';

const marks = { taken: { '/spec/size': 'kubectl' }, changed: { '/spec/on': 'added' } };

test('a mark is in the encoded manifest alone, and can be undone', () => {
  const plain = manifestResource(thing({ size: 1 }));
  const { encoded } = plain.marked(marks);
  assert.equal(Object.keys(plainJson(attributesIn(encoded)?.manifest)!).slice(-2), [
    '(taken over)',
    '(changed outside Terraform)',
  ]);
  const decoded = ManifestResource.in(encoded)!;
  assert.equal([decoded.marks, decoded.given, decoded.forProvider().marks], [marks, plain.given, {}]);
  assert.equal(decoded.marked({}).encoded.msgpack, plain.encoded.msgpack);
});

test('an imported object has no manifest again once its marks are undone', () => {
  const imported = new ManifestResource({ manifest: null, object: null });
  const decoded = ManifestResource.in(imported.marked(marks).encoded)!;
  assert.equal([decoded.manifest, attributesIn(decoded.marked({}).encoded)?.manifest], [undefined, null]);
});

test('only the mark of a move outlasts a refresh', () => {
  assert.equal(
    [lasting(marks), lasting({ taken: { ...marks.taken, '/**': 'kubectl' } })],
    [{}, { taken: { '/**': 'kubectl' } }],
  );
});

test("the provider gets its own flag of a plan's private data, and nothing of tfk's", () => {
  const all = { isImported: true, isOpen: true, taken: marks.taken, writers: ['a'], fails: true };
  assert.equal(privateIn({ private: privateData(all) }), all);
  assert.equal(forProvider({ private: privateData(all) }), dynamicValue({ IsImported: true }).msgpack);
});
