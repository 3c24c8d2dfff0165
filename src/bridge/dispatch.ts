import type { Message } from '../wire/protobuf';
import type { CallContext, Handler } from './block';
import { applyManifest } from './manifest/apply';
import { planManifest } from './manifest/plan';
import { readManifest, readResourceData, readResourcesData } from './manifest/read';
import { TYPE_NAME, type Forward } from '../plugin/protocol';
import { TYPED_SECRETS } from './typed/secret/lossy';
import { planTypedSecret } from './typed/secret/plan';
import { readSecretData, readTypedSecret } from './typed/secret/read';

const HANDLERS = new Map<string, Handler>([
  ['ReadResource kubernetes_manifest', readManifest],
  ['PlanResourceChange kubernetes_manifest', planManifest],
  ['ApplyResourceChange kubernetes_manifest', applyManifest],
  ['ReadDataSource kubernetes_resource', readResourceData],
  ['ReadDataSource kubernetes_resources', readResourcesData],
  ...TYPED_SECRETS.flatMap((type): [string, Handler][] => [
    [`ReadResource ${type}`, readTypedSecret],
    [`ReadDataSource ${type}`, readSecretData],
    [`PlanResourceChange ${type}`, planTypedSecret],
  ]),
]);

export const isResourceCall = (method: string): boolean =>
  /^(ReadResource|ReadDataSource|\w+ResourceChange)$/.test(method);

/** A bug in a handler may never cost a write or the state: Terraform then gets the provider's own answer. */
export async function handle(
  method: string,
  request: Message,
  forward: Forward,
  context: CallContext,
): Promise<Message> {
  const handler = HANDLERS.get(`${method} ${request.text(TYPE_NAME)}`);
  let forwarded: Promise<Message> | undefined;
  const forwardOnce: Forward = (changed) => (forwarded = forward(changed));
  try {
    context.clues.observe(method, request, context.clusters.typed.connection.server);
    return await (handler ? handler(request, forwardOnce, context) : forwardOnce(request));
  } catch (error) {
    const answer = await (forwarded ?? forward(request));
    context.report.unchecked(
      `a ${method} call was passed on unchanged (${(error as Error).name} inside tfk). Please report this.`,
    );
    return answer;
  }
}
