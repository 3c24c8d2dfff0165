import type { IncomingMessage } from 'node:http';

/** An API server accepts 3 MiB, and 10,000 levels. */
const LARGEST_BODY_MIB = 16;
const DEEPEST_NESTING = 10_000;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export async function readBody(request: IncomingMessage): Promise<Buffer> {
  const check = (size: number) => {
    if (size <= LARGEST_BODY_MIB * 2 ** 20) return;
    throw new Refusal(413, `the request for ${request.url} is larger than ${LARGEST_BODY_MIB} MiB. Split the object.`);
  };
  check(Number(request.headers['content-length'] ?? 0));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    check((size += chunk.length));
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  if (isTooDeep(body)) {
    throw new Refusal(400, `the request for ${request.url} is nested over ${DEEPEST_NESTING} levels deep. Flatten it.`);
  }
  return body;
}

function isTooDeep(body: Buffer): boolean {
  if (body.length <= DEEPEST_NESTING || body.toString('latin1', 0, 1) !== '{') return false;
  const text = body.toString('latin1');
  let [depth, quoted] = [0, false];
  for (let at = 0; at < text.length && depth <= DEEPEST_NESTING; at++) {
    const character = text[at];
    if (character === '\\') at++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && (character === '{' || character === '[')) depth++;
    else if (!quoted && (character === '}' || character === ']')) depth--;
  }
  return depth > DEEPEST_NESTING;
}
