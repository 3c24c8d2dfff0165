import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import type { ClientCertificate, Connection } from './connection';
import { hostOf, portOf } from './proxy-environment';

export type Dial = () => Promise<Socket>;

const SYSTEM_ROOTS = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];

/** Go trusts what the system trusts, a company's own authority included. Node does not look there by itself. */
function systemRoots(env: NodeJS.ProcessEnv): string[] {
  const files = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS, SYSTEM_ROOTS.find(existsSync)];
  const read = files.flatMap((path) => (path && existsSync(path) ? [readFileSync(path, 'utf8')] : []));
  return [...tls.rootCertificates, ...read];
}

/** Opens sockets to the API server, for undici and http-proxy alike. */
export function dialer(
  connection: Connection,
  certificate: ClientCertificate | undefined,
  env: NodeJS.ProcessEnv,
  timeout: number,
): Dial {
  const url = new URL(connection.server);
  const name = connection.serverName ?? hostOf(url);
  let secureContext: tls.SecureContext | undefined;

  const handshake = (socket: Socket) => {
    const ca = connection.ca ?? (connection.insecure ? undefined : systemRoots(env));
    secureContext ??= tls.createSecureContext({ ...certificate, ca, allowPartialTrustChain: true });
    const servername = net.isIP(name) ? undefined : name;
    return tls.connect({ socket, secureContext, host: name, servername, rejectUnauthorized: !connection.insecure });
  };

  return async () => {
    const signal = AbortSignal.timeout(timeout);
    const { proxyUrl } = connection;
    let socket = proxyUrl ? await tunnel(new URL(proxyUrl), url, env, signal) : net.connect(portOf(url), hostOf(url));
    try {
      if (socket.connecting) await once(socket, 'connect', { signal });
      socket.setNoDelay(true).setKeepAlive(true, 30_000);
      if (url.protocol === 'https:') await once((socket = handshake(socket)), 'secureConnect', { signal });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };
}

async function tunnel(proxy: URL, target: URL, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Socket> {
  const [user, password] = [decodeURIComponent(proxy.username), decodeURIComponent(proxy.password)];
  if (proxy.protocol.startsWith('socks')) {
    const { SocksClient } = await import('socks');
    const { socket } = await SocksClient.createConnection({
      command: 'connect',
      proxy: { type: 5, host: hostOf(proxy), port: Number(proxy.port) || 1080, userId: user, password },
      destination: { host: hostOf(target), port: portOf(target) },
    }).catch(() => Promise.reject(new Error(`the SOCKS proxy ${proxy.host} made no connection`)));
    return socket;
  }
  const path = `${target.hostname}:${portOf(target)}`;
  const login = user ? { 'proxy-authorization': `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}` } : {};
  const options = { host: hostOf(proxy), port: portOf(proxy), method: 'CONNECT', path, agent: false };
  const headers = { host: path, ...login };
  const request =
    proxy.protocol === 'https:'
      ? https.request({
          ...options,
          headers,
          ca: systemRoots(env),
          servername: net.isIP(options.host) ? '' : options.host,
        })
      : http.request({ ...options, headers });
  try {
    const [response, socket] = (await once(request.end(), 'connect', { signal })) as [http.IncomingMessage, Socket];
    if (response.statusCode === 200) return socket;
    socket.destroy();
    throw new Error(`the proxy ${proxy.host} answered ${response.statusCode}`);
  } catch (error) {
    request.on('error', () => {}).destroy();
    throw error;
  }
}
