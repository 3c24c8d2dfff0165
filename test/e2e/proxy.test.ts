import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { Cluster } from '../../src/cluster/cluster';
import { Proxy } from '../../src/proxy/server';
import { execPlugin } from '../support/execs';
import { gateway, listen } from '../support/servers';
import { defer, scratchFolder, test, until } from '../support/test';
import { cluster } from '../support/workspace';

const WHO_AM_I = '/apis/authentication.k8s.io/v1/selfsubjectreviews';

async function proxyTo(connection: object, timeouts = {}) {
  const upstream = new Cluster(
    { server: cluster.host, ca: cluster.ca.cert, insecure: false, impersonation: {}, ...connection },
    { env: process.env, cwd: '.', requestTimeout: 60, execTimeout: 60, ...timeouts },
  );
  const proxy = await Proxy.start({ notice() {} });
  defer(() => (proxy.close(), upstream.close()));
  const { url, ca, token } = proxy.open({ cluster: () => upstream, send: (request) => upstream.send(request) });
  const open = (path: string, { headers = {}, ...options }: any = {}) =>
    https.request(url, {
      path,
      ca,
      agent: false,
      headers: { authorization: `Bearer ${token}`, 'user-agent': 'test', ...headers },
      ...options,
    });
  const send = async (path: string, options?: https.RequestOptions, body?: string | Buffer) =>
    (await once(open(path, options).end(body), 'response'))[0] as IncomingMessage;
  const whoAmI = async (headers = {}) => {
    const body = JSON.stringify({ apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' });
    const answer: any = await json(
      await send(WHO_AM_I, { method: 'POST', headers: { 'content-type': 'application/json', ...headers } }, body),
    );
    return answer.status.userInfo ?? answer;
  };
  return { open, send, whoAmI, url };
}

const plugin = (script: string) => ({ exec: { ...execPlugin(script), env: {} } });
const asAdmin = { token: cluster.tokens.admin };

test("a caller needs the route's token, and the cluster's own is no substitute", async () => {
  const { send, url } = await proxyTo(asAdmin);
  assert.match(url, 'https://127.0.0.1:');
  for (const authorization of ['', `Bearer ${cluster.tokens.admin}`]) {
    for (const path of ['/api/v1/secrets', '/api/v1/secrets?watch=1'])
      assert.is((await send(path, { headers: { authorization } })).statusCode, 401);
  }
});

test('impersonation keeps its groups apart', async () => {
  const { whoAmI } = await proxyTo({
    ...asAdmin,
    impersonation: { 'impersonate-user': ['ada'], 'impersonate-group': ['a', 'b'] },
  });
  assert.equal(await whoAmI(), { username: 'ada', groups: ['a', 'b', 'system:authenticated'] });
  assert.equal((await whoAmI({ 'impersonate-user': 'grace', 'impersonate-group': ['c', 'd'] })).groups, [
    'c',
    'd',
    'system:authenticated',
  ]);
});

test("a plugin's client certificate is used, and ten requests at once start it once", async () => {
  const log = join(scratchFolder(), 'runs');
  const status = { clientCertificateData: cluster.admin.cert, clientKeyData: cluster.admin.key };
  const { whoAmI } = await proxyTo(
    plugin(`fs.appendFileSync(${JSON.stringify(log)}, 'x'); print(${JSON.stringify(status)})`),
  );
  const users = await Promise.all(Array.from({ length: 10 }, () => whoAmI()));
  assert.equal([...new Set(users.map(({ username }) => username))], ['admin']);
  assert.is(readFileSync(log, 'utf8'), 'x');
});

test('a credential is renewed when it expires, and when it is rejected', async () => {
  const file = join(scratchFolder(), 'token');
  const expired = plugin(
    `print({ token: fs.readFileSync(${JSON.stringify(file)}, 'utf8'), expirationTimestamp: '2001-01-01T00:00:00Z' })`,
  );
  const { whoAmI } = await proxyTo(expired);
  for (const [token, user] of [
    [cluster.tokens.limited, 'limited'],
    [cluster.tokens.admin, 'token-admin'],
  ]) {
    writeFileSync(file, token);
    assert.is((await whoAmI()).username, user);
  }
  const rotated = await proxyTo({ tokenFile: file });
  writeFileSync(file, 'revoked');
  assert.is((await rotated.whoAmI()).code, 401);
  writeFileSync(file, cluster.tokens.limited);
  assert.is((await rotated.whoAmI()).username, 'limited');
});

test('the server name is checked', async () => {
  assert.is((await (await proxyTo({ ...asAdmin, serverName: 'cluster.test' })).whoAmI()).username, 'token-admin');
  assert.match((await (await proxyTo({ ...asAdmin, serverName: 'other.test' })).whoAmI()).message, 'is not trusted');
});

test('an HTTP and a SOCKS proxy are tunnelled through', async () => {
  const seen: string[] = [];
  const splice = (socket) =>
    socket
      .on('error', () => {})
      .pipe(net.connect(Number(new URL(cluster.host).port), '127.0.0.1').on('error', () => {}))
      .pipe(socket);
  const web = http.createServer().on('connect', ({ url, headers }, socket) => {
    seen.push(`${url} ${headers['proxy-authorization']}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(socket);
  });
  const socks = net.createServer(async (socket) => {
    for (const answer of [
      [5, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ]) {
      await once(socket, 'data');
      socket.write(Buffer.from(answer));
    }
    seen.push('socks');
    splice(socket);
  });
  for (const proxyUrl of [
    `http://ada:a%40b@127.0.0.1:${(await listen(web)).port}`,
    `socks5://127.0.0.1:${(await listen(socks)).port}`,
  ]) {
    assert.is((await (await proxyTo({ ...asAdmin, proxyUrl })).whoAmI()).username, 'token-admin');
  }
  assert.equal(seen, [`${new URL(cluster.host).host} Basic ${btoa('ada:a@b')}`, 'socks']);
});

test('a watch streams, and ends with either side', async () => {
  const gate = await gateway(cluster);
  const { send } = await proxyTo({ server: gate.url });
  const abandoned = await send('/api/v1/namespaces?watch=true&resourceVersion=0');
  assert.match(
    String(
      (
        await once(
          createInterface(abandoned).on('error', () => {}),
          'line',
        )
      )[0],
    ),
    /ADDED/,
  );
  abandoned.destroy();
  await until('the upstream watch to end', () => gate.sockets.size === 0);

  const quiet = await send('/api/v1/namespaces?watch=true&resourceVersion=0&fieldSelector=metadata.name%3Dnone');
  gate.close();
  assert.match(await text(quiet).catch(String), 'aborted');
});

// Without a kubelet the API server cannot serve these, so a stand-in echoes them.
test("a stream's path, headers and body arrive as they were sent", async () => {
  const echo = https.createServer(cluster.server, async (request, response) => {
    const { url, method, headersDistinct } = request;
    response.end(
      JSON.stringify([
        method,
        url,
        headersDistinct['impersonate-group'],
        headersDistinct.authorization,
        await text(request),
      ]),
    );
  });
  const { send } = await proxyTo({
    server: `https://127.0.0.1:${(await listen(echo)).port}/prefix`,
    basic: 'ada:secret',
  });
  const headers = { 'impersonate-group': ['a', 'b'], 'transfer-encoding': 'chunked' };
  for (const path of ['/api/v1/namespaces/a/services/b/proxy/x//y?to=http://z', '/apis/x//y']) {
    assert.equal(await json(await send(path, { method: 'DELETE', headers }, 'body')), [
      'DELETE',
      `/prefix${path}`,
      ['a', 'b'],
      [`Basic ${btoa('ada:secret')}`],
      'body',
    ]);
  }
});

test('WebSocket and SPDY upgrades pass, and so does a refusal', async () => {
  const echo = https.createServer(cluster.server).on('upgrade', ({ method, headers }, socket) => {
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${headers.upgrade}\r\nX-Seen: ${method} ${headers.authorization}\r\n\r\n`,
    );
    socket.on('error', () => {}).pipe(socket);
  });
  const { open } = await proxyTo({ server: `https://127.0.0.1:${(await listen(echo)).port}`, token: 'real' });
  const path = '/api/v1/namespaces/default/pods/none/exec?command=sh&stdout=true';
  for (const [method, upgrade] of [
    ['GET', 'websocket'],
    ['POST', 'SPDY/3.1'],
  ]) {
    const [response, socket] = await once(
      open(path, { method, headers: { connection: 'Upgrade', upgrade } }).end(),
      'upgrade',
    );
    assert.equal([response.headers.upgrade, response.headers['x-seen']], [upgrade, `${method} Bearer real`]);
    socket.write('ping');
    assert.is(String((await once(socket, 'data'))[0]), 'ping');
    socket.destroy();
  }
  const refusal = await (
    await proxyTo(asAdmin)
  ).send(path, { method: 'POST', headers: { connection: 'Upgrade', upgrade: 'SPDY/3.1' } });
  assert.match(await text(refusal), 'pods \\"none\\" not found');
});

test('past the limits of size and nesting a request is refused, and never sent', async () => {
  const gate = await gateway(cluster);
  const { open } = await proxyTo({ server: gate.url });
  const post = async (body) => {
    const request = open('/api/v1/namespaces/default/configmaps', {
      method: 'POST',
      headers: { connection: 'keep-alive' },
    }).end(body);
    // The refusal comes before the upload ends, and closing the proxy would reset an upload that is still going.
    const [answer] = await Promise.all([
      once(request, 'response').then(([response]) => text(response)),
      once(request, 'close'),
    ]);
    return answer;
  };
  assert.match(await post(Buffer.alloc(17 * 2 ** 20)), 'larger than 16 MiB. Split the object');
  assert.match(await post('{"a":'.repeat(10_001)), 'nested over 10000 levels deep');
  assert.equal(gate.log, []);
  await post(JSON.stringify({ text: '{'.repeat(20_000) }));
  assert.is(gate.log.length, 1);
});

test('writes that are held keep no read waiting', async () => {
  const gate = await gateway(cluster);
  gate.fault = ({ line }) => line.startsWith('POST');
  const { open, send } = await proxyTo({ server: gate.url });
  for (let index = 0; index < 40; index++)
    open(WHO_AM_I, { method: 'POST' })
      .on('error', () => {})
      .end('{}');
  await until('the writes', () => gate.log.length === 40);
  assert.is((await send('/version')).statusCode, 200);
});
