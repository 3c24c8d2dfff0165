import { proxyEntries } from '../cluster/kubeconfig';
import { equal, field, fieldsOf, itemsOf, mapFields, unlessEmpty, withField, type JsonObject } from '../json/value';
import { toText } from '../json/text';
import { closedRoute, newToken, type Route } from '../proxy/route';
import type { Proxy } from '../proxy/server';

/** kubectl keeps an entry's extensions when it edits the entry, so one that has lost this was replaced as a whole. */
const MARK = 'tfk-alias';

interface Alias {
  /** The proxy's address for a cluster, and the token for a user. */
  readonly key: string;
  readonly mark: string;
  readonly entry: JsonObject;
  readonly original: JsonObject;
}

/** A request names a cluster, and either a user of the kubeconfig or a token of the caller's own. */
export type RouteFor = (cluster: string, login: { user: string } | { token: string }) => Route;

/** Entries at the proxy for a kubeconfig's clusters and users, under the same names. Any two can be combined. */
export class Aliases {
  private readonly byName = new Map<string, Alias>();
  private readonly users = new Map<string, string>();

  constructor(
    private readonly proxy: Proxy,
    private readonly routeFor: RouteFor,
  ) {
    proxy.unmounted = (token) => this.routeWithoutAddress(token);
  }

  /** The same name gets the same entry each time. */
  entryFor(section: 'cluster' | 'user', name: string, original: JsonObject): JsonObject {
    const id = `${section} ${name}`;
    const alias = this.byName.get(id) ?? this.make(section, name);
    this.byName.set(id, { ...alias, original });
    return alias.entry;
  }

  /** For an alias, or a copy of one, the user's own entry with the edits that were made to it. */
  restore(entry: JsonObject): JsonObject {
    const text = toText(entry);
    const alias = [...this.byName.values()].find(({ key, mark }) => text.includes(key) || text.includes(mark));
    if (!alias) return entry;
    const others = unlessEmpty(itemsOf(entry.extensions).filter((each) => field(each, 'name') !== MARK));
    const [now, before] = [withField(entry, 'extensions', others), withField(alias.entry, 'extensions', undefined)];
    const differs = (key: string) => !equal(field(now, key), field(before, key));
    // A file's path and its `-data` exclude each other.
    const replaced = (key: string) => [key.replace(/-data$/, ''), key.replace(/(-data)?$/, '-data')].some(differs);
    return Object.fromEntries([
      ...fieldsOf(alias.original).filter(([key]) => !replaced(key)),
      ...fieldsOf(mapFields(now, (value, key) => (differs(key) ? value : undefined))),
    ]);
  }

  /** Whether the bytes hold a cluster's address at the proxy. */
  addressIn(bytes: Buffer): boolean {
    return [...this.byName].some(([id, { key }]) => id.startsWith('cluster') && bytes.includes(key));
  }

  private make(section: 'cluster' | 'user', name: string): Omit<Alias, 'original'> {
    const key = section === 'cluster' ? this.proxy.mount((token) => this.route(name, token)) : newToken();
    if (section === 'user') this.users.set(key, name);
    const { cluster, user } = proxyEntries(name, { url: key, token: key, ca: this.proxy.certificate.cert });
    const mark = newToken();
    const extensions = [{ name: MARK, extension: { id: mark } }];
    return { key, mark, entry: { ...(section === 'cluster' ? cluster.cluster : user.user), extensions } };
  }

  /** `kubectl get --raw` drops the path of a server's address, which is what names the cluster. */
  private routeWithoutAddress(token: string): Route | undefined {
    if (!this.users.has(token)) return undefined;
    const [only, other] = [...this.byName.keys()].flatMap((id) => /^cluster (.*)/s.exec(id)?.[1] ?? []);
    if (only !== undefined && other === undefined) return this.route(only, token);
    return closedRoute(
      'kubectl --raw does not say which cluster of the kubeconfig it means. Run tfk with --no-kubeconfig.',
    );
  }

  private route(cluster: string, token: string): Route {
    const user = this.users.get(token);
    return this.routeFor(cluster, user === undefined ? { token } : { user });
  }
}
