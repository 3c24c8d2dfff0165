import type { Message } from '../wire/protobuf';
import type { CallContext, Handler } from './context';
import { applyManifest } from './manifest/apply';
import { planManifest } from './manifest/plan';
import { readManifest, readResourceData } from './manifest/read';
import { TYPE_NAME, type Forward } from './protocol';

const HANDLERS = new Map<string, Handler>([
  ['ReadResource kubernetes_manifest', readManifest],
  ['PlanResourceChange kubernetes_manifest', planManifest],
  ['ApplyResourceChange kubernetes_manifest', applyManifest],
  ['ReadDataSource kubernetes_resource', readResourceData],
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
  if (!handler) return forward(request);
  let forwarded: Promise<Message> | undefined;
  try {
    return await handler(request, (changed) => (forwarded = forward(changed)), context);
  } catch (error) {
    const answer = await (forwarded ?? forward(request));
    context.report.notice(
      `a ${method} call was passed on unchanged (${(error as Error).name} inside tfk). Please report this.`,
    );
    return answer;
  }
}
