import { refOf } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { field, type Maybe } from '../json/value';
import { attributesIn, plainJson } from '../plugin/cty';
import type { Diagnostic } from '../plugin/diagnostics';
import { GrpcFailure } from '../plugin/grpc';
import type { Request, Response } from '../plugin/protocol';
import { withoutValues, type Quotable } from '../report/redact';
import type { Needs } from './block';
import { manifestExposure, typedExposure } from './warnings';

// The provider passes on the server's messages, and those quote values that Terraform masks.

type AboutResource = 'read' | 'plan' | 'apply';

function quotableIn(request: Request<AboutResource>, block: Needs<'config'>): Quotable {
  const values = request.$typeName === 'tfplugin.ReadRequest' ? [request.state] : [request.config, request.prior];
  const resources = values.map((value) => plainJson(attributesIn(value))).filter((each) => each !== null);
  if (request.typeName === 'kubernetes_manifest') {
    const forms: Maybe[] = resources.flatMap((each) => [field(each, 'manifest'), field(each, 'object')]);
    return { object: refOf(forms.find((form) => form)), exposure: manifestExposure(block), forms };
  }
  const object = objectOfResource(request.typeName, resources[0]) ?? refOf(null);
  return { object, exposure: typedExposure(block), forms: resources };
}

/** tfk's own words have been through the same judge. */
function outsideOwnWords(text: string, redact: (text: string) => string): string {
  const own = text.search(/(^|\s)tfk: /);
  return own < 0 ? redact(text) : redact(text.slice(0, own)) + text.slice(own);
}

/** The answer to a call about a resource, without the values that may not be printed. */
export async function withSafeMessages<C extends AboutResource>(
  answer: Promise<Response<C>>,
  request: Request<AboutResource>,
  block: Needs<'config'>,
): Promise<Response<C>> {
  let quotable: Quotable | undefined;
  const safe = (text: string) =>
    outsideOwnWords(text, (part) => withoutValues(part, (quotable ??= quotableIn(request, block))));
  const response: Response<AboutResource> = await answer.catch((cause: unknown) => {
    throw cause instanceof GrpcFailure ? GrpcFailure.of(cause.answer.status, safe(cause.message)) : cause;
  });
  const diagnostics = response.diagnostics.map((each): Diagnostic => {
    return each.summary.startsWith('tfk: ')
      ? each
      : { ...each, summary: safe(each.summary), detail: safe(each.detail) };
  });
  return { ...response, diagnostics } as Response<C>;
}
