import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo, Server, Socket } from 'node:net';
import { buffer, json } from 'node:stream/consumers';
import { kubeconfigOf, type Access } from './control-plane';
import { defer, until } from './test';
import type { Workspace } from './workspace';

/** Listens on loopback until the test ends. */
export async function listen(server: Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  defer(close);
  return { port: (server.address() as AddressInfo).port, sockets, close };
}

export const DENIED = 'changes are frozen';

/** A mutating admission webhook for the workspace's namespace. It denies a write for which `mutate` returns `DENIED`. */
export async function webhook(ws: Workspace, mutate: (object: any, operation: string) => unknown) {
  const review = async (request: IncomingMessage, response: ServerResponse) => {
    const { request: asked, ...head } = (await json(request)) as any;
    if (asked.name === 'probe') asked.object.data = { seen: 'yes' };
    const denied = asked.name !== 'probe' && mutate(asked.object, asked.operation) === DENIED;
    const patch = JSON.stringify(
      Object.entries(asked.object).map(([key, value]) => ({ op: 'add', path: `/${key}`, value })),
    );
    const verdict = {
      uid: asked.uid,
      allowed: true,
      patchType: 'JSONPatch',
      patch: Buffer.from(patch).toString('base64'),
    };
    // Operators' webhooks answer as the server's own validation does.
    const details = { causes: [{ reason: 'FieldValueForbidden', field: 'data', message: DENIED }] };
    const denial = {
      uid: asked.uid,
      allowed: false,
      status: { code: 422, reason: 'Invalid', message: DENIED, details },
    };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ ...head, response: denied ? denial : verdict }));
  };
  const { port, close } = await listen(
    https.createServer(ws.access.server, (request, response) => void review(request, response)),
  );
  const hook = {
    name: 'test.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: btoa(ws.access.ca.cert) },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ws.ns } },
    matchConditions: [{ name: 'ours', expression: "!request.name.startsWith('kube-root')" }],
    rules: [
      {
        operations: ['CREATE', 'UPDATE'],
        apiGroups: ['*'],
        apiVersions: ['*'],
        resources: ['configmaps', 'deployments', 'widgets', 'things', 'cronjobs', 'jobs', 'ingresses'],
      },
    ],
  };
  const head = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration' };
  await ws.kubectlWith({ ...head, metadata: { name: ws.ns }, webhooks: [hook] }, 'apply', '-f', '-');
  const probe = () => ws.kubectl('create', 'configmap', 'probe', '--dry-run=server', '-o', 'yaml').catch(() => '');
  await until('the webhook', async () => (await probe()).includes('seen'));
  return { close };
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** `METHOD path?query` */
  line: string;
  /** Gets the real server's answer, without sending it on. */
  upstream: () => Promise<IncomingMessage>;
}

/** Stands in front of the real API server, as its admin. `fault` returns true for a request that it deals with. */
export async function gateway(access: Access, prefix = '') {
  const agent = new https.Agent({ keepAlive: true, ca: access.ca.cert });
  const gate = { log: [] as string[], fault: (_: Exchange): unknown => false };
  const serve = async (request: IncomingMessage, response: ServerResponse) => {
    const body = await buffer(request);
    if (!request.url!.startsWith(prefix)) return void response.writeHead(404).end();
    const path = request.url!.slice(prefix.length);
    const upstream = async () => {
      const headers = { ...request.headersDistinct, host: '127.0.0.1', authorization: `Bearer ${access.tokens.admin}` };
      const sent = https.request(access.host, { path, method: request.method, headers, agent }).end(body);
      response.once('close', () => response.writableFinished || sent.on('error', () => {}).destroy());
      return (await once(sent, 'response'))[0] as IncomingMessage;
    };
    const line = `${request.method} ${path}`;
    gate.log.push(line);
    if (await gate.fault({ request, response, line, upstream })) return;
    const answer = await upstream();
    response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
    answer.on('error', () => response.destroy()).pipe(response);
  };
  const server = https.createServer(
    access.server,
    (request, response) => void serve(request, response).catch(() => response.destroy()),
  );
  const { port, sockets, close } = await listen(server);
  defer(() => agent.destroy());
  const url = `https://127.0.0.1:${port}${prefix}`;
  const kubeconfig = (user: object = { token: 'any' }) =>
    kubeconfigOf({ server: url, 'certificate-authority-data': btoa(access.ca.cert) }, user);
  return Object.assign(gate, { url, sockets, kubeconfig, close: () => (close(), agent.destroy()) });
}

/** Puts a gateway between a workspace and its cluster. */
export async function behindGateway(ws: Workspace, user?: object) {
  const gate = await gateway(ws.access);
  ws.env.KUBECONFIG = ws.env.KUBE_CONFIG_PATH = ws.write('../gateway.json', gate.kubeconfig(user));
  return gate;
}

export const isWrite = (line: string) => !line.startsWith('GET') && !line.includes('dryRun');
