import { objectOfResource } from '../identity/resource';
import { attributesIn, plainJson } from '../plugin/cty';
import type { Answer } from '../plugin/grpc';
import { callAt, requestIn, type Request } from '../plugin/protocol';
import { nameOf } from '../report/describe';
import { trace } from '../report/trace';
import type { Block, Decision } from './block';

/** The decisions of a handler, as `TFK_LOG` explains them. */
const WHY: Record<Decision['kind'], string> = {
  own: 'the provider would say just the same, or cannot do it',
  provider: 'the usual way',
  empty: 'nothing has changed',
  first: 'a first plan, which is checked against the cluster',
  repeat: "the apply's plan repeats the first",
  create: "the provider's plan of a create, which is checked against the cluster",
  delete: "the provider's plan of a delete",
  drafted: 'a plan that is corrected, and not checked',
  open: 'the provider cannot plan it',
  trace: 'the object is not at its path, and is searched for',
  unchecked: 'there is no schema',
  refuse: 'it cannot work',
};

const BLOCKS = {
  unknown: 'its cluster is not known yet',
  unroutable: 'its provider block names no cluster, or one that tfk cannot reach alike',
};

/** Logs one of Terraform's calls: what it is about, who has answered it, and why. */
export async function traced(
  path: string,
  body: Buffer,
  block: Block,
  serve: (block: Block) => Promise<Answer>,
): Promise<Answer> {
  const started = performance.now();
  let wasAsked = false;
  let why = block.state === 'unknown' || block.state === 'unroutable' ? BLOCKS[block.state] : undefined;
  const noteDecision = (decision: Decision) => {
    why = WHY[decision.kind] + (decision.kind === 'open' ? ` (${decision.why})` : '');
  };
  try {
    return await serve({ ...block, noteDecision, noteForwarded: () => (wasAsked = true) });
  } finally {
    const answerer = wasAsked ? 'the provider' : 'tfk';
    why ??= wasAsked ? WHY.provider : WHY.own;
    trace(
      () => `call ${path.slice(path.lastIndexOf('/') + 1)}${subjectOf(path, body)}: answered by ${answerer}: ${why}`,
      started,
    );
  }
}

function subjectOf(path: string, body: Buffer): string {
  const call = callAt(path);
  const request = call && requestIn(call, body);
  if (!request || !('typeName' in request)) return '';
  const values = [
    'config' in request && request.config,
    'prior' in request && request.prior,
    call === 'read' && (request as Request<'read'>).state,
  ];
  const attributes = values.map((value) => attributesIn(value || undefined)).find(Boolean);
  const object = attributes && objectOfResource(request.typeName, plainJson(attributes));
  return ` of ${request.typeName}${object?.name ? ` (${nameOf(object)})` : ''}`;
}
