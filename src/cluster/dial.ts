import { once } from 'node:events';
import http from 'node:http';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import type { ClientCertificate } from './authentication';
import type { Connection } from './connection';
import { hostOf, portOf } from './proxy-environment';
import { systemRoots } from './roots';

export type Dial = () => Promise<Socket>;

/** Opens sockets to the API server at `url`, for undici and http-proxy alike. */
export function dialer(
  url: URL,
  connection: Connection,
  certificate: ClientCertificate | undefined,
  env: NodeJS.ProcessEnv,
  timeout: number,
): Dial {
  let secureContext: tls.SecureContext | undefined;

  const handshake = (socket: Socket, peer: URL) => {
    secureContext ??= tls.createSecureContext({
      ...certificate,
      ca: connection.ca ?? (connection.insecure ? undefined : systemRoots(env)),
      allowPartialTrustChain: true,
    });
    const name = connection.serverName ?? hostOf(peer);
    const servername = net.isIP(name) ? undefined : name;
    return tls.connect({ socket, secureContext, host: name, servername, rejectUnauthorized: !connection.insecure });
  };

  /** Go has one set of TLS settings, for the server and for an `https://` proxy. */
  const reach = async (peer: URL, signal: AbortSignal, socket = net.connect(portOf(peer), hostOf(peer))) => {
    try {
      if (socket.connecting) await once(socket, 'connect', { signal });
      socket.setNoDelay(true).setKeepAlive(true, 30_000);
      if (peer.protocol === 'https:') await once((socket = handshake(socket, peer)), 'secureConnect', { signal });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };

  return async () => {
    const signal = AbortSignal.timeout(timeout);
    const proxy = connection.proxyUrl ? new URL(connection.proxyUrl) : undefined;
    return reach(url, signal, proxy && (await tunnel(proxy, url, () => reach(proxy, signal), signal)));
  };
}

async function tunnel(proxy: URL, target: URL, reachProxy: Dial, signal: AbortSignal): Promise<Socket> {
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
  const toProxy = await reachProxy();
  const headers = { host: path, ...login };
  const request = http.request({ method: 'CONNECT', path, headers, createConnection: () => toProxy });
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
