import type { Request, Response } from '../plugin/protocol';
import { isSecret, refOf } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { field } from '../json/value';
import { jsonIn } from '../plugin/cty';
import type { Diagnostic } from '../plugin/diagnostics';
import { GrpcFailure } from '../plugin/grpc';
import { secretsIn } from '../report/evidence';
import type { Needs } from './block';
import { disclosureOf } from './warnings';

// The provider passes on the server's messages and Helm's, and those quote values that Terraform masks.

export type AboutResource = 'read' | 'plan' | 'apply';

/** tfk's own words have been through the same judge. */
function outsideOwnWords(text: string, redact: (text: string) => string): string {
  const own = text.search(/(^|\s)tfk: /);
  return own < 0 ? redact(text) : redact(text.slice(0, own)) + text.slice(own);
}

/** The answer to a call about a resource, without the values that may not be printed. */
export async function withSafeMessages(
  answer: Promise<Response<AboutResource>>,
  request: Request<AboutResource>,
  block: Needs<'config' | 'provenance' | 'surroundings'>,
): Promise<Response<AboutResource>> {
  async function redactor(): Promise<(text: string) => string> {
    const held = jsonIn(request.$typeName === 'tfplugin.ReadRequest' ? request.state : request.prior);
    const object = objectOfResource(request.typeName, held ?? block.provenance.config()) ?? refOf(null);
    // The state has a Secret's values as they were read.
    if (isSecret(object)) block.provenance.secrets.push(...secretsIn(field(held, 'object')), field(held, 'data'));
    const disclosure = await disclosureOf(block, object);
    return (text) => outsideOwnWords(text, (part) => disclosure.error(part, object));
  }
  const response = await answer.catch(async (cause: unknown) => {
    throw cause instanceof GrpcFailure ? GrpcFailure.of(cause.answer.status, (await redactor())(cause.message)) : cause;
  });
  const isOwn = ({ summary }: Diagnostic) => summary.startsWith('tfk: ');
  if (response.diagnostics.every(isOwn)) return response;
  const safe = await redactor();
  const diagnostics = response.diagnostics.map((each) =>
    isOwn(each) ? each : { ...each, summary: safe(each.summary), detail: safe(each.detail) },
  );
  return { ...response, diagnostics };
}
