import https from 'node:https';
import { json } from 'node:stream/consumers';
import type { Access } from './control-plane';

/** A client that shares no code with tfk. It is the cluster's admin unless it is given another endpoint. */
export function apiClient(
  access: Access,
  endpoint = { url: access.host, ca: access.ca.cert, token: access.tokens.admin },
  userAgent = 'test',
) {
  const agent = new https.Agent({ keepAlive: true, ca: endpoint.ca });
  return (method: string, path: string, body?: object) => {
    const type = method === 'PATCH' ? 'application/apply-patch+yaml' : 'application/json';
    const headers = {
      ...(endpoint.token && { authorization: `Bearer ${endpoint.token}` }),
      'content-type': type,
      'user-agent': userAgent,
    };
    return new Promise<{ ok: boolean; status?: number; body: any }>((resolve, reject) => {
      const sent = https.request(endpoint.url + path, { method, headers, agent }, (response) => {
        const status = response.statusCode;
        json(response).then((answer) => resolve({ ok: status! < 300, status, body: answer }), reject);
      });
      sent.on('error', reject).end(body && JSON.stringify(body));
    });
  };
}

export function pathOf({ apiVersion, kind }, namespace: string, name: string) {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${namespace}/${plural}/${name}`;
}
