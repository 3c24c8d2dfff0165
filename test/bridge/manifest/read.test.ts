import * as assert from 'uvu/assert';
import { readManifest } from '../../../src/bridge/manifest/read/read';
import { error } from '../../../src/plugin/diagnostics';
import { requestOf, responseOf } from '../../../src/plugin/protocol';
import { FREE } from '../../../src/rewrite/schema/shape';
import { thing } from '../../support/intents';
import { resourceOf, scriptedBlock, scriptedTarget } from '../../support/scripted';
import { test } from '../../support/test';

const NO_DISCOVERY = 503;
const manifest = thing({ size: 1 });

async function read({ custom = false, ...more }, ...answers: (object | number)[]) {
  const target = scriptedTarget(...answers);
  target.cluster.schemas.locate = async () => ({ path: target.path, shape: { ...FREE, custom } });
  let asked = false;
  const forward = async () => (
    (asked = true),
    responseOf('read', { diagnostics: [error('Cannot GET resource {dump}')] })
  );
  const response = await readManifest(
    requestOf('read', { state: resourceOf(manifest) }),
    forward,
    scriptedBlock(target, more),
  );
  return { asked, ...response };
}

test('the provider is asked only about a changed object of a custom kind, or without speed-ups', async () => {
  const results = [
    await read({}, manifest),
    await read({ speedups: false }, manifest),
    await read({}, thing({ size: 2 }), manifest),
    await read({ custom: true }, NO_DISCOVERY, manifest),
    await read({ custom: true }, NO_DISCOVERY, thing({ size: 2 }), manifest),
  ];
  assert.equal(
    results.map(({ asked }) => asked),
    [false, true, false, false, true],
  );
});

test("the provider's dump of an object never reaches the user", async () => {
  assert.is((await read({}, 500)).diagnostics[0].summary, 'Cannot GET resource Thing a');
});
