import * as assert from 'uvu/assert';
import { applyManifest } from '../../../src/bridge/manifest/apply/apply';
import { ManifestResource } from '../../../src/bridge/manifest/resource';
import { requestOf } from '../../../src/plugin/protocol';
import { FREE } from '../../../src/rewrite/schema/shape';
import { thing } from '../../support/intents';
import { resourceOf, scriptedBlock, scriptedTarget } from '../../support/scripted';
import { test } from '../../support/test';

const manifest = thing({ size: 1 });
const request = requestOf('apply', { planned: resourceOf(manifest) });
const neverAsked = () => assert.unreachable('the provider was asked') as never;

function creating(...answers: (object | number)[]) {
  const target = scriptedTarget(404, ...answers);
  target.cluster.schemas.locate = async () => ({ path: target.path, shape: { ...FREE, clusterWide: true } });
  return { target, block: scriptedBlock(target) };
}

test("tfk's own create goes down the provider's route", async () => {
  const { block } = creating(manifest);
  const [{ send }, seen] = [block.route, [] as string[]];
  block.route = { send: (each) => (seen.push(each.method), send(each)) };
  assert.equal(ManifestResource.in((await applyManifest(request, neverAsked, block)).state)?.manifest, manifest);
  assert.equal(seen, ['GET', 'PATCH']);
});

test('an object that was created reaches the state, even if tfk then throws', async () => {
  const { target, block } = creating(manifest);
  target.reporter.tell = () => assert.unreachable('a bug') as never;
  assert.equal(ManifestResource.in((await applyManifest(request, neverAsked, block)).state)?.manifest, manifest);
  assert.match(target.said[0], 'Thing a was written');
});

test('a refused create is an error without a state, and only a 429 is sent again', async () => {
  const { target, block } = creating(429, 422);
  const { state, diagnostics } = await applyManifest(request, neverAsked, block);
  assert.equal(
    [state, diagnostics.map(({ detail }) => detail), target.requests.length],
    [undefined, ['tfk: scripted'], 3],
  );
});
