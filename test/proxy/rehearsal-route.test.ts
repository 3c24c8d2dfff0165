import * as assert from 'uvu/assert';
import { jsonReply } from '../../src/cluster/api';
import { dryOnly, rehearsalRoute } from '../../src/proxy/rehearsal-route';
import { Interceptions } from '../../src/reconcile/interceptions';
import { test } from '../support/test';

const POD = '/api/v1/namespaces/a/pods/b';

test('whatever a rehearsing provider sends, only reads and dry runs of an object get through', async () => {
  const passed: string[] = [];
  const upstream = async ({ method, path }) => (passed.push(`${method} ${path}`), jsonReply(200, {}));
  const route = rehearsalRoute(upstream, new Interceptions());
  const paths = [
    `${POD}?dryRun=`,
    `${POD}/proxy`,
    `${POD}%2Fproxy`,
    '/api/v1/namespaces/a/finalize',
    '/api/v1/nodes/a/proxy',
  ];
  for (const send of [route.send, dryOnly(upstream)])
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE']) for (const path of paths) await send({ method, path });
  assert.equal(passed, [`PUT ${POD}?dryRun=All`, `PATCH ${POD}?dryRun=All`]);
  assert.throws(() => route.cluster({}), /rehearsal/);
});
