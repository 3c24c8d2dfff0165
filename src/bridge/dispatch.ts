import type { Answer } from '../plugin/grpc';
import { answerWith, callAt, requestIn, type Call, type Request, type Response } from '../plugin/protocol';
import type { Block, Forward, Handler } from './block';
import { withSafeMessages } from './errors';
import { learnIdentities } from './manifest/answers';
import { applyManifest } from './manifest/apply';
import { readResourceData, readResourcesData } from './manifest/data';
import { moveFromKubectl } from './manifest/move';
import { applyTyped } from './typed/apply';
import { PARTIAL } from '../rewrite/typed/key';
import { planPartial } from './typed/partial';
import { planTyped } from './typed/plan';
import { readTyped } from './typed/read';
import { moveToSuccessor } from './typed/move';
import { hideObject, sizingApply, sizingPlan, sizingRead } from './manifest/object-mode';
import { planWithoutCluster } from './manifest/open-plan';
import { planManifest } from './manifest/plan';
import { readManifest } from './manifest/read';
import { repeatingFirstPlan } from './manifest/second-plan';
import { upgradeManifest } from './manifest/upgrade';
import { validateManifest } from './manifest/validate';
import { missManifest, validateBlock } from './routing';
import { TYPED_SECRETS } from './typed/secret/lossy';
import { planTypedSecret } from './typed/secret/plan';
import { readSecretData, readTypedSecret } from './typed/secret/read';
import { keepingStateIfRefused, keepState } from './unknown-cluster';

interface Row {
  readonly state: Block['state'] | 'any';
  readonly call: Call;
  readonly matches: (typeName: string) => boolean;
  /** Spares decoding a large call. */
  readonly when?: (block: Block) => boolean;
  readonly handler: Handler<Call, Block['state']>;
}

const row = <S extends Block['state'], C extends Call>(
  state: S | (Block['state'] extends S ? 'any' : never),
  call: C,
  matches: Row['matches'],
  handler: Handler<C, S>,
): Row => ({ state, call, matches, handler }) as unknown as Row;

const around =
  <C extends Call>(outer: Handler<C>, inner: Handler<C>): Handler<C> =>
  (request, forward, block) =>
    outer(request, (changed) => inner(changed, forward, block), block);

const named =
  (...names: string[]) =>
  (typeName: string) =>
    names.includes(typeName);
const [ANY, MANIFEST, SECRET] = [() => true, named('kubernetes_manifest'), named(...TYPED_SECRETS)];
const TYPED = (typeName: string) => typeName.startsWith('kubernetes_') && !MANIFEST(typeName);

/** The first row that matches handles a call. Without one, the call is the provider's alone. */
const ROWS: readonly Row[] = [
  {
    ...row<Block['state'], 'schemas'>('any', 'schemas', ANY, hideObject),
    when: ({ config }) => config.object === 'hidden',
  },
  row<Block['state'], 'move'>('any', 'move', MANIFEST, moveFromKubectl),
  row<Block['state'], 'move'>('any', 'move', TYPED, moveToSuccessor),

  row('unconfigured', 'identitySchemas', ANY, learnIdentities),
  row('unconfigured', 'validateBlock', ANY, validateBlock),
  row('unconfigured', 'validate', MANIFEST, validateManifest),

  row('unknown', 'validate', MANIFEST, validateManifest),
  row('unknown', 'upgrade', MANIFEST, upgradeManifest),
  row('unknown', 'read', ANY, keepState),
  row('unknown', 'plan', MANIFEST, repeatingFirstPlan(planWithoutCluster)),

  row('unroutable', 'read', MANIFEST, missManifest<'read'>),
  row('unroutable', 'plan', MANIFEST, missManifest<'plan'>),

  row('routed', 'validate', MANIFEST, validateManifest),
  row('routed', 'upgrade', MANIFEST, upgradeManifest),
  row('routed', 'read', MANIFEST, keepingStateIfRefused(sizingRead(readManifest))),
  row('routed', 'plan', MANIFEST, repeatingFirstPlan(sizingPlan(planManifest))),
  row('routed', 'apply', MANIFEST, sizingApply(applyManifest)),
  row('routed', 'readData', named('kubernetes_resource'), readResourceData),
  row('routed', 'readData', named('kubernetes_resources'), readResourcesData),

  row('routed', 'read', SECRET, keepingStateIfRefused(around(readTyped, readTypedSecret))),
  row('routed', 'plan', SECRET, around(planTyped, planTypedSecret)),
  row('routed', 'readData', SECRET, readSecretData),
  row('routed', 'plan', named(...Object.keys(PARTIAL)), planPartial),
  row('routed', 'read', TYPED, keepingStateIfRefused(readTyped)),
  row('routed', 'plan', TYPED, planTyped),
  row('routed', 'apply', TYPED, applyTyped),
];

export async function dispatch(block: Block, path: string, body: Buffer): Promise<Answer> {
  const call = callAt(path);
  const rows = ROWS.filter(
    (each) => [block.state, 'any'].includes(each.state) && each.call === call && (each.when?.(block) ?? true),
  );
  if (!call || rows.length === 0) return block.provider.transport(path, body);
  const request = requestIn(call, body);
  if (block.state === 'routed') block.clues.observe(request, block.clusters.typed.connection.server);
  const found = rows.find(({ matches }) => matches('typeName' in request ? request.typeName : ''));
  if (!found) return block.provider.transport(path, body);
  const answer = handle(found, request, block);
  if (call !== 'read' && call !== 'plan' && call !== 'apply') return answerWith<Call>(call, await answer);
  return answerWith(
    call,
    await withSafeMessages(answer as Promise<Response<typeof call>>, request as Request<typeof call>, block),
  );
}

/** A bug in a handler may never cost a write or the state: Terraform then gets the provider's own answer. */
async function handle({ call, handler }: Row, request: Request<Call>, block: Block): Promise<Response<Call>> {
  let forwarded: Promise<Response<Call>> | undefined;
  const forward: Forward<Call> = (changed) => (forwarded = block.provider.call(call, changed));
  try {
    return await handler(request, forward, block);
  } catch (error) {
    const response = await (forwarded ?? forward(request));
    block.report.unchecked(
      `a ${call} call was passed on unchanged (${(error as Error).name} inside tfk). Please report this.`,
    );
    return response;
  }
}
