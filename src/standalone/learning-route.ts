import { LRUCache } from 'lru-cache';
import { isApply, isDryRun, pathOf, queryOf, succeeded, type ApiRequest, type Reply } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import type { Config } from '../config/config';
import { refOf, type ObjectRef } from '../identity/id';
import { parseObject, toBytes } from '../json/text';
import type { JsonObject } from '../json/value';
import { isManifestClient, type Route } from '../proxy/route';
import { apply, readBeforeWrite } from '../reconcile/apply';
import { refresh } from '../reconcile/refresh';
import { locate, unlessItThrows, type Outcome, type Target } from '../reconcile/target';
import type { Log } from '../report/log';
import type { Intent } from '../rewrite/intent/intent';
import { normalize } from '../rewrite/schema/normalize';
import { uidOf } from '../rewrite/ownership/owners';
import type { Shape } from '../rewrite/schema/shape';
import { view } from '../rewrite/view/view';
import { conformToWrite, learnIntent } from './learn';
import type { Memory, Remembered } from './memory';
import { unseal } from './seal';

/** The standalone proxy's route. It has no bridge, so it learns each intent from the apply that passes through. */
export class LearningRoute implements Route {
  /** What the provider last read of each object, and will repeat in an update. */
  private readonly served = new LRUCache<string, Buffer>({
    maxSize: 32 * 2 ** 20,
    sizeCalculation: (body) => body.length + 512,
  });

  constructor(
    private readonly upstream: Cluster,
    private readonly memory: Memory,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  readonly cluster = (): Cluster => this.upstream;

  readonly send = async (request: ApiRequest): Promise<Reply> => {
    const path = pathOf(request);
    const fromProvider = isManifestClient(request.headers);
    if (fromProvider && isApply(request)) return this.write(request, path);
    const remembered = fromProvider && request.method === 'GET' ? await this.memory.recall(path) : undefined;
    const reply = await (remembered ? this.read(request, path, remembered) : this.upstream.send(request));
    const deleted =
      request.method === 'DELETE' && succeeded(reply) && !isDryRun(request) && !request.body?.includes('dryRun');
    if (deleted || (remembered && reply.status === 404 && reply.body.includes('"NotFound"'))) {
      this.served.delete(path);
      await this.memory.forget(path);
    }
    return reply;
  };

  private async read(request: ApiRequest, path: string, remembered: Remembered): Promise<Reply> {
    const target = await this.targetOf(refOf(remembered.sealed), path);
    if (!target) return this.upstream.send(request);
    const intentFor = (live: JsonObject) => this.intentOf(remembered, live, target.shape);
    return this.finish(path, await refresh(target, () => this.upstream.send(request), intentFor));
  }

  private async write(request: ApiRequest, path: string): Promise<Reply> {
    const body = request.body && parseObject(request.body);
    const object = refOf(body);
    const target = await this.targetOf(object, path);
    if (!body || !target) return this.upstream.send(request);
    const [{ live, refused }, remembered] = await Promise.all([readBeforeWrite(target), this.memory.recall(path)]);
    if (refused) return refused;

    const query = queryOf(request);
    const manager = { fieldManager: query.get('fieldManager') ?? '', force: query.get('force') === 'true' };
    const learnt = unlessItThrows(this.log, object, () => {
      const known = live && remembered && this.intentOf(remembered, live, target.shape);
      const lastRead = live && this.served.get(path);
      const served = lastRead ? parseObject(lastRead) : known ? view(known, live).object : live;
      const declared = normalize(body, target.shape, body);
      const sent = { ...this.intent(declared, target.shape, manager), prior: known?.declared };
      return { write: { sent, live, served }, intent: learnIntent({ sent, live, served }) };
    });
    if (!learnt) return this.upstream.send(request);

    const { reply, view: shown } = await apply(target, request, learnt.intent, live);
    if (!shown) return reply;
    await this.memory.remember(path, uidOf(shown.object), learnt.intent);
    const conformed = unlessItThrows(this.log, object, () => toBytes(conformToWrite(learnt.write, shown.object)));
    return this.finish(path, { view: shown, reply: { ...reply, body: conformed ?? reply.body } });
  }

  /** A path that goes on after the object's name is a subresource, which has no intent. */
  private async targetOf(object: ObjectRef, path: string): Promise<Target | undefined> {
    const target = decodeURIComponent(path).endsWith(`/${object.name}`)
      ? await locate(object, this.upstream, this.log)
      : undefined;
    return target && { ...target, path };
  }

  private finish(path: string, { reply, view: shown }: Outcome): Reply {
    if (!shown) return reply;
    this.served.set(path, reply.body);
    this.log.findings(this.upstream.connection.server, shown.findings);
    return reply;
  }

  private intentOf(
    { uid, sealed, unsealed, salt, fieldManager, force }: Remembered,
    live: JsonObject,
    shape: Shape,
  ): Intent | undefined {
    return uid === uidOf(live)
      ? this.intent(unsealed ?? unseal(sealed, salt, live), shape, { fieldManager, force })
      : undefined;
  }

  /** `computed_fields` is not to be seen from here. Assuming none is right whatever it is. */
  private intent(declared: JsonObject, shape: Shape, manager: Pick<Intent, 'fieldManager' | 'force'>): Intent {
    const { ignore, people } = this.config;
    return { shape, declared, ...manager, computedFields: [], mayBeCopied: true, ignore, people };
  }
}
