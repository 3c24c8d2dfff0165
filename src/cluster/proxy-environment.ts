import { BlockList, isIP } from 'node:net';

export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
export const portOf = (url: URL): number => Number(url.port) || (url.protocol === 'https:' ? 443 : 80);

/** `HTTPS_PROXY` and `NO_PROXY` as Go reads them, address ranges included: clusters are often exempted by one. */
export function proxyFromEnvironment(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string) => env[name] || env[name.toLowerCase()];
  const proxy = variable(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const exempt = ['127.0.0.0/8', '::1', ...(variable('NO_PROXY') ?? '').toLowerCase().split(',')];
  if (!proxy || url.hostname === 'localhost' || exempt.some((entry) => exempts(entry.trim(), url))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function exempts(entry: string, url: URL): boolean {
  const host = hostOf(url);
  const [, name = entry, port] = /^\[?([^:]+|.+(?=\]))\]?:(\d+)$/.exec(entry) ?? [];
  if (entry === '*') return true;
  if (!name || (port && Number(port) !== portOf(url))) return false;

  const [address = '', prefix] = name.split('/');
  if (isIP(address)) {
    const [family, bits] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
    const range = new BlockList();
    range.addSubnet(address, /^\d+$/.test(prefix ?? '') ? Math.min(Number(prefix), bits) : bits, family);
    return isIP(host) === isIP(address) && range.check(host, family);
  }
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}
