import { rmSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { startControlPlane } from '../support/control-plane';
import { execPlugin } from '../support/execs';
import { faultyWorkspace, status } from '../support/faults';
import { configMap, quota, times } from '../support/manifests';
import { isWrite, webhook, type Exchange } from '../support/servers';
import { defer, longTest, oneIn, test } from '../support/test';
import { cluster, workspace } from '../support/workspace';

const stall = () => true;
const htmlPage = ({ response }: Exchange) =>
  response.writeHead(502, { 'content-type': 'text/html' }).end('<html>Bad Gateway</html>');
/** The server does what it was asked, and half of its answer arrives. */
async function resetInMidBody({ response, upstream }: Exchange) {
  const answer = await upstream();
  const body = await buffer(answer);
  response
    .writeHead(answer.statusCode!, answer.headers)
    .write(body.subarray(0, body.length / 2), () => response.destroy());
  return true;
}
const APPLY = ['apply', '-auto-approve'];
/** Only for a stall: on a busy machine, the real server can take seconds to build its schema. */
const timeoutFor = (fault: unknown) => (fault === stall ? ['--request-timeout=10'] : []);

const FAULTS: [string, (exchange: Exchange) => unknown, RegExp][] = [
  ['resets in mid-body', resetInMidBody, /the connection to \S+ broke/],
  ['answers 500', status(500), /injected 500/],
  ['answers with an HTML page', htmlPage, /Bad Gateway/],
  ['stalls', stall, /did not answer within 10 s/],
];
for (const [what, fault, message] of oneIn(4, FAULTS)) {
  test(`the API server ${what} during a refresh and during an update`, async () => {
    const { ws, gate, declare, assertRecovers } = await faultyWorkspace();
    await ws.apply();
    declare('2.5Gi');
    gate.log.length = 0;
    for (const method of ['GET', 'PATCH']) {
      gate.fault = (exchange) => exchange.line.startsWith(`${method} /api/v1/namespaces`) && fault(exchange);
      assert.match((await ws.expect(1, ws.tfk([...timeoutFor(fault), ...APPLY]))).text, message);
      assert.is(ws.state.resources.length, 1);
    }
    await assertRecovers(1);
  });
}

for (const flags of [[], ['--no-speedups']]) {
  test(`a create whose answer is lost still reaches the state ${flags.join()}`, async () => {
    const { ws, gate, assertRecovers } = await faultyWorkspace();
    gate.fault = (exchange) => isWrite(exchange.line) && resetInMidBody(exchange);
    assert.match(
      (await ws.expect(0, ws.tfk([...flags, ...APPLY]))).stderr,
      'was lost, but the object exists and was read back',
    );
    await assertRecovers(1);
  });
}

test('an object whose wait fails still reaches the state', async () => {
  const { ws, gate } = await faultyWorkspace();
  ws.declare({ team: { manifest: quota(), wait: { fields: { 'metadata.name': 'team' } } } });
  gate.fault = (exchange) => exchange.line.startsWith('GET') && gate.log.some(isWrite) && status(500)(exchange);
  assert.match((await ws.failingApply()).text, 'injected 500');
  gate.fault = () => false;
  assert.match((await ws.apply()).text, 'tainted');
  await ws.settled();
});

test('a create that is refused is sent once', async () => {
  const { ws, gate, assertRecovers } = await faultyWorkspace();
  gate.fault = (exchange) => isWrite(exchange.line) && status(500)(exchange);
  assert.match((await ws.failingApply()).text, 'injected 500');
  await assertRecovers(1);
});

test('after a 429 nothing is sent until Retry-After has passed', async () => {
  const { ws, gate, assertRecovers } = await faultyWorkspace();
  const arrivals: number[] = [];
  gate.fault = (exchange) =>
    exchange.line.includes('resourcequotas') &&
    arrivals.push(Date.now()) === 1 &&
    status(429, { 'retry-after': '2' })(exchange);
  await ws.apply();
  assert.ok(arrivals[1] - arrivals[0] >= 1900);
  await assertRecovers(1);
});

longTest('the API server restarts in the middle of an apply', async () => {
  const plane = await startControlPlane(cluster.tools);
  defer(plane.stop);
  const { ws, gate, assertRecovers } = await faultyWorkspace(undefined, plane.access);
  let restarted: Promise<void> | undefined;
  gate.fault = async ({ line, upstream, response }) => {
    if (!isWrite(line)) return false;
    await buffer(await upstream());
    await plane.killApiServer();
    restarted = plane.startApiServer();
    return response.destroy();
  };
  assert.match((await ws.apply()).stderr, 'was read back');
  await restarted;
  await assertRecovers(1);
});

test('when the dry run or the schema is forbidden, fails or times out, differences show', async () => {
  const { ws, gate } = await faultyWorkspace();
  ws.declare({ team: quota(), settings: configMap() });
  await ws.apply();
  await ws.patch('configmap/settings', { data: { added: 'yes' } }, 'controller');
  const targets = [
    ['dryRun', /the dry run of ConfigMap \S+ failed/, '1 to change'],
    ['/openapi/v3', /no schema for v1 ConfigMap/, '2 to change'],
  ] as const;
  for (const [target, message, changes] of targets) {
    for (const [fault, cause] of [
      [status(403), '403 Forbidden'],
      [status(500), '500 Internal'],
      [stall, 'did not answer'],
    ] as const) {
      gate.fault = (exchange) => exchange.line.includes(target) && fault(exchange);
      const { stdout, stderr } = await ws.expect(2, ws.tfk([...timeoutFor(fault), 'plan', '-detailed-exitcode']));
      assert.match(stderr, message);
      assert.match(stderr, cause);
      assert.match(stdout, changes);
    }
  }
  gate.fault = (exchange) => exchange.line.includes('/openapi/v3') && status(403)(exchange);
  ws.declare({ team: quota('2.5Gi'), settings: configMap() });
  await ws.apply();
  gate.fault = () => false;
  await ws.settled();
});

test('a webhook that is down hides nothing, and is named', async () => {
  const ws = await workspace();
  const mutate = (object) => (object.data.mode = 'forced');
  const hook = await webhook(ws, mutate);
  ws.declare({ settings: configMap() });
  await ws.apply();
  hook.close();
  assert.match((await ws.pending()).stderr, 'failed calling webhook "test.example.com"');
  assert.match(
    (await ws.expect(1, ws.tfk(['--ready-wait=2', 'apply', '-auto-approve']))).text,
    'failed calling webhook',
  );
  ws.assertUnlockedAndTidy();
  await webhook(ws, mutate);
  await ws.settled();
});

test('a token that expires in the middle of an apply is renewed once, and a plugin that hangs is stopped', async () => {
  // It runs once for the plan, and once for the apply.
  const plugin = execPlugin(
    "fs.appendFileSync('runs', 'x'); fs.existsSync('hang') ? setInterval(() => {}, 1000) : print({ token: fs.readFileSync('runs', 'utf8') })",
  );
  const { ws, gate } = await faultyWorkspace({ exec: plugin });
  ws.declare(times(10, () => configMap()));
  const accepted: string[] = [];
  gate.fault = (exchange) => {
    if (accepted.length >= 3 && exchange.request.headers.authorization === 'Bearer xx') return status(401)(exchange);
    if (isWrite(exchange.line)) accepted.push(exchange.line);
  };
  await ws.apply();
  assert.equal([ws.read('runs'), accepted.length, new Set(accepted).size], ['xxx', 10, 10]);

  ws.write('hang', '');
  assert.match(
    (await ws.expect(1, ws.tfk(['--exec-timeout=1', 'plan']))).text,
    /the exec plugin \S+ did not answer within 1 s/,
  );
  ws.assertUnlockedAndTidy();
  rmSync(ws.path('hang'));
  await ws.settled();
});
