import * as assert from 'uvu/assert';
import { forced, quota } from './manifests';
import { behindGateway, isWrite } from './servers';
import { workspace, type Workspace } from './workspace';

/** A folder that declares the quota `team`, with a gateway to inject faults at. */
export async function faultyWorkspace(user?: object, access?: Workspace['access']) {
  const ws = await workspace({ access });
  const gate = await behindGateway(ws, user);
  const declare = (memory?: string) => ws.declare({ team: forced(quota(memory)) });
  declare();

  /** What must hold after every fault. `writes` is how many the faulty run may have sent. */
  async function assertRecovers(writes: number) {
    gate.fault = () => false;
    ws.assertUnlockedAndTidy();
    assert.is(gate.log.filter(isWrite).length, writes, gate.log.join('\n'));
    await ws.apply();
    await ws.settled();
    await ws.patch('resourcequota/team', { spec: { hard: { 'requests.memory': '9Gi' } } });
    await ws.pending();
  }
  return { ws, gate, declare, assertRecovers };
}

export const status =
  (code: number, headers = {}, message = `injected ${code}`) =>
  ({ response }) =>
    response
      .writeHead(code, { 'content-type': 'application/json', ...headers })
      .end(JSON.stringify({ kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message }));
