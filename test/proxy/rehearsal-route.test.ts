import * as assert from 'uvu/assert';
import { jsonReply } from '../../src/cluster/api';
import { releaseRef } from '../../src/identity/resource';
import { collectingDefinitions } from '../../src/proxy/collected-definitions';
import { dryOnly, rehearsalRoute } from '../../src/proxy/rehearsal-route';
import { ReleaseStage } from '../../src/proxy/release-stage';
import { Interceptions } from '../../src/reconcile/interceptions';
import { test } from '../support/test';

const PODS = '/api/v1/namespaces/a/pods';
const PATHS = [
  PODS,
  `${PODS}/b?dryRun=`,
  `${PODS}/b/proxy`,
  `${PODS}/b/eviction`,
  `${PODS}/b%2Fproxy`,
  '/api/v1/namespaces/a/finalize',
  '/api/v1/nodes/a/proxy',
  '/api/v1/namespaces/a/secrets/sh.helm.release.v1.app.v1',
];

test('whatever a rehearsing provider sends, only reads and dry runs of an object get through', async () => {
  const passed: string[] = [];
  const upstream = async ({ method, path }) => (
    method === 'GET' || passed.push(`${method} ${path}`),
    jsonReply(method === 'GET' ? 404 : 200, {})
  );
  const stage = new ReleaseStage(releaseRef('a', 'app'), upstream);
  async function writesThrough(send) {
    const body = Buffer.from('{"metadata":{"name":"b"}}');
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE'])
      for (const path of PATHS) await send({ method, path, body });
    await stage.settled();
    return passed.splice(0).filter((line) => (send === dry ? !line.includes('sh.helm') : true));
  }
  const [route, dry] = [rehearsalRoute(upstream, new Interceptions()), dryOnly(upstream)];
  const dryRuns = [`POST ${PODS}?dryRun=All`, `PUT ${PODS}/b?dryRun=All`, `PATCH ${PODS}/b?dryRun=All`];
  assert.equal(await writesThrough(dry), dryRuns);
  assert.equal(await writesThrough(stage.send), dryRuns);
  assert.equal(await writesThrough(route.send), []);
  assert.equal(await writesThrough(collectingDefinitions(upstream, [])), []);
  assert.throws(() => route.cluster({}), /rehearsal/);
});
