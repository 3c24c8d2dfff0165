import { pathOf, type ApiRequest, type Send } from '../cluster/api';
import { idAt } from '../identity/api-path';
import { nameIn } from '../proxy/bodies';

/**
 * The link from the bridge to the proxy: while the provider works on a call about an object, its requests for that
 * object are answered with the call's intent. Calls about the same object take turns.
 */
export class Interceptions {
  private readonly handlers = new Map<string, Send>();
  private readonly queues = new Map<string, Promise<unknown>>();

  private arrivals: number[] = [];
  /** How many data sources that list definitions are being read. */
  dataReads = 0;
  /** Goes up when the provider's processes are renewed, to see a new kind. */
  generation = 0;

  /** How many requests the provider has sent in the last second. */
  get recentRequests(): number {
    this.arrivals = this.arrivals.filter((time) => time > Date.now() - 1000);
    return this.arrivals.length;
  }

  countRequest(): void {
    this.arrivals.push(Date.now());
  }

  find(request: ApiRequest): Send | undefined {
    return this.handlers.get(keyOf(request.method, pathOf(request)));
  }

  /** Without a handler, the call only takes its turn, and sees the truth. */
  during<T>(method: 'GET' | 'PATCH', path: string, handler: Send | undefined, call: () => Promise<T>): Promise<T> {
    return this.inTurn(keyOf(method, path), handler, call);
  }

  findTyped(request: ApiRequest): Send | undefined {
    const { method, body } = request;
    const name = method === 'POST' && body ? `/${encodeURIComponent(nameIn(body))}` : '';
    return this.handlers.get(idAt(pathOf(request) + name) ?? '');
  }

  /** A typed resource's object goes by its id. */
  async inTurn<T>(key: string, handler: Send | undefined, call: () => Promise<T>): Promise<T> {
    const turn = (this.queues.get(key) ?? Promise.resolve()).then(() => {
      if (handler) this.handlers.set(key, handler);
      return call().finally(() => this.handlers.delete(key));
    });
    const settled = turn.catch(() => {});
    this.queues.set(key, settled);
    await settled;
    if (this.queues.get(key) === settled) this.queues.delete(key);
    return turn;
  }
}

// Go and JavaScript escape different characters of a name such as `system:node`.
const keyOf = (method: string, path: string) => `${method} ${decodeURIComponent(path)}`;
