import { encodedValue, jsonIn } from '../plugin/cty';
import { withDiagnostics } from '../plugin/diagnostics';
import type { Answer } from '../plugin/grpc';
import { answerWith, callAt, requestIn, type Call, type Request, type Response } from '../plugin/protocol';
import { provenanceOf, type Provenance } from '../report/evidence';
import type { Block, Forward, Handler } from './block';
import { withSafeMessages, type AboutResource } from './errors';
import { observed } from './review/observe';
import { warningsOf } from './warnings';

export interface Row {
  readonly states: readonly Block['state'][];
  readonly call: Call;
  readonly matches: (typeName: string) => boolean;
  /** Spares decoding a large call. */
  readonly when?: (block: Block) => boolean;
  readonly handler: Handler<Call, Block>;
}

/** The compiler checks that a block in each of these states has what the handler needs. */
export function row<State extends Block['state'], C extends Call>(
  states: readonly State[],
  call: C,
  matches: Row['matches'],
  handler: Handler<C, Block & { state: NoInfer<State> }>,
): Row {
  return { states, call, matches, handler } as unknown as Row;
}

/** The first row that matches handles a call. Without one, the call is the provider's alone. */
export async function dispatch(all: readonly Row[], block: Block, path: string, body: Buffer): Promise<Answer> {
  const call = callAt(path);
  function passOn(): Promise<Answer> {
    block.noteForwarded();
    return block.provider.transport(path, body);
  }
  const rows = all.filter(
    (each) => each.states.includes(block.state) && each.call === call && (each.when?.(block) ?? true),
  );
  const isObserved = call === 'plan' || (call === 'apply' && block.ledger.isRead);
  if (!call || (rows.length === 0 && !isObserved)) return passOn();
  const request = requestIn(call, body);
  if (block.state === 'routed') block.clues.observe(request, block.clusters.typed.connection.server);
  const found = rows.find(({ matches }) => matches('typeName' in request ? request.typeName : ''));
  if (!found && !isObserved) return passOn();
  const respond = (asked: Block) => (found ? handleSafely(found, request, asked) : forwardTo(asked, call)(request));
  return answerWith<Call>(
    call,
    await observed(request, respond, {
      ...block,
      isApplying: call === 'apply',
      provenance: provenanceIn(request),
      untold: [],
    }),
  );
}

function provenanceIn(request: Request<Call>): Provenance {
  // A copy, for the whole request would otherwise stay in memory until the end of the run.
  const config =
    'config' in request && request.config ? encodedValue(new Uint8Array(request.config.msgpack)) : undefined;
  return provenanceOf('typeName' in request ? request.typeName : '', () => jsonIn(config));
}

function forwardTo(block: Block, call: Call): Forward<Call> {
  return (request) => {
    block.noteForwarded();
    return block.provider.call(call, request);
  };
}

async function handleSafely(found: Row, request: Request<Call>, block: Block): Promise<Response<Call>> {
  const answer = handle(found, request, block);
  const response = await (/^(read|plan|apply)$/.test(found.call)
    ? withSafeMessages(answer as Promise<Response<AboutResource>>, request as Request<AboutResource>, block)
    : answer);
  return 'diagnostics' in response ? withDiagnostics(response, await warningsOf(block)) : response;
}

/** A bug in a handler may never cost a write or the state: Terraform then gets the provider's own answer. */
async function handle({ call, handler }: Row, request: Request<Call>, block: Block): Promise<Response<Call>> {
  let forwarded: Promise<Response<Call>> | undefined;
  const forward: Forward<Call> = (changed) => (forwarded = forwardTo(block, call)(changed));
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
