import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from '../test/support/servers';

/** Terraform's `http` backend, in memory on loopback. Returns its address. */
export async function startBackend() {
  const states = new Map<string | undefined, Buffer>();
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') states.set(request.url, await buffer(request));
    response
      .writeHead(states.has(request.url) ? 200 : 404)
      .end(request.method === 'GET' ? states.get(request.url) : '');
  });
  return `http://127.0.0.1:${(await listen(server)).port}`;
}
