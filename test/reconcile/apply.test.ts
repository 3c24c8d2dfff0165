import * as assert from 'uvu/assert';
import { ClusterError } from '../../src/cluster/failure';
import { apply } from '../../src/reconcile/apply';
import { intentOf, owned, secretOf, thing } from '../support/intents';
import { scriptedTarget } from '../support/scripted';
import { test } from '../support/test';

const request = { method: 'PATCH', path: '/things/a' };

test("a create whose answer is lost is read back, unless the object is someone else's", async () => {
  const create = (manager: string) => {
    const target = scriptedTarget(
      new ClusterError('lost', true),
      owned(thing({ size: 1 }), { [manager]: ['spec/size'] }),
    );
    return apply(target, request, intentOf(thing({ size: 1 })), undefined).then(({ reply }) => reply.status, String);
  };
  assert.equal([await create('Terraform'), await create('other')], [200, 'Error: lost']);
});

test('a leftover key is deleted only if it still has the value that Terraform gave it', async () => {
  const live = secretOf({ data: { old: btoa('x') } });
  const target = scriptedTarget(live, 422);
  const intent = intentOf(secretOf({}), { prior: secretOf({ stringData: { old: 'x' } }) });
  assert.is((await apply(target, request, intent, live)).reply.status, 200);
  assert.match(target.requests[1], '[{"op":"test","path":"/data/old","value":"eA=="},{"op":"remove"');
});
