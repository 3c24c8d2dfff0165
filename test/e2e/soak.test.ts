import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import https from 'node:https';
import * as assert from 'uvu/assert';
import { pathOf } from '../support/api';
import { quota } from '../support/manifests';
import { readProc } from '../support/process';
import { startProxy } from '../support/standalone';
import { test, until } from '../support/test';
import { workspace } from '../support/workspace';

test("the proxy's memory and sockets stay flat over 100,000 requests and 1,000 abandoned watches", async () => {
  const ws = await workspace();
  const { asProvider, asOther, endpoint, child } = await startProxy(ws);
  const path = pathOf(quota(), ws.ns, 'team');
  const write = () => asProvider('PATCH', `${path}?fieldManager=Terraform`, { ...quota(), metadata: { name: 'team' } });
  const abandonWatch = async () => {
    const headers = { authorization: `Bearer ${endpoint.token}` };
    const request = https.get(`${endpoint.url}/api/v1/namespaces/${ws.ns}/resourcequotas?watch=1&resourceVersion=0`, {
      ca: endpoint.ca,
      headers,
      agent: false,
    });
    const [response] = await once(request, 'response');
    response.on('error', () => {}).destroy();
  };
  const lane = async (requests: number) => {
    for (let sent = 0; sent < requests; sent++) {
      if (sent % 100 === 0) await abandonWatch();
      const answer = await (sent % 100 === 0
        ? write()
        : sent % 10 === 1
          ? asProvider('GET', path)
          : asOther('GET', '/version'));
      assert.ok(answer.ok);
    }
  };
  const usage = async (requests: number) => {
    await Promise.all(Array.from({ length: 10 }, () => lane(requests / 10)));
    return Number(/VmRSS:\s*(\d+)/.exec(readProc(child.pid!, 'status'))![1]) / 1024;
  };
  const files = () => readdirSync(`/proc/${child.pid}/fd`).length;

  await write();
  const [warm, filesWhenWarm] = [await usage(30_000), files()];
  const after = await usage(70_000);
  console.log(
    `${Math.round(warm)} MiB and ${filesWhenWarm} descriptors after 30,000 requests; ${Math.round(after)} MiB and ${files()} after 100,000`,
  );
  // A leak of 1 KiB a request, or of one socket in ten watches, would exceed these bounds.
  assert.ok(after - warm < 50, `memory grew from ${warm} to ${after} MiB`);
  await until('the sockets to close', () => files() < filesWhenWarm + 30);
});
