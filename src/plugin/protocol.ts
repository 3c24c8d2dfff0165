import { Message } from '../wire/protobuf';

// Field numbers of Terraform's plugin protocol. They are the same in versions 5 and 6.

export const TYPE_NAME = 1;
export const VALIDATE_BLOCK = { config: 1 } as const;
export const CONFIGURE = { config: 2, diagnostics: 1 } as const;
export const READ = { state: 2, private: 3, identity: 6 } as const;
export const READ_ANSWER = { state: 1, diagnostics: 2, private: 3, identity: 5 } as const;
export const PLAN = { prior: 2, proposed: 3, config: 4 } as const;
export const PLAN_ANSWER = { state: 1, diagnostics: 4 } as const;
export const APPLY = { prior: 2, planned: 3 } as const;
export const APPLY_ANSWER = { state: 1, diagnostics: 3, identity: 5 } as const;
export const READ_DATA = { config: 2 } as const;

/** Sends a request on to the provider. */
export type Forward = (request: Message) => Promise<Message>;

/** A `DynamicValue` holds its msgpack in field 1. */
export const valueBytes = (message: Message, field: number): Uint8Array | undefined => message.message(field).bytes(1);
export const withValueBytes = (message: Message, field: number, bytes: Uint8Array): Message =>
  message.with(field, new Message().with(1, bytes));

const DIAGNOSTIC = { severity: 1, summary: 2, detail: 3 } as const;
const SEVERITY = { error: 1, warning: 2 } as const;

export interface Diagnostic {
  readonly severity: keyof typeof SEVERITY;
  readonly summary: string;
  readonly detail: string;
}

export function withDiagnostics(answer: Message, field: number, diagnostics: readonly Diagnostic[]): Message {
  const added = diagnostics.map(({ severity, summary, detail }) =>
    new Message()
      .with(DIAGNOSTIC.severity, SEVERITY[severity])
      .with(DIAGNOSTIC.summary, summary)
      .with(DIAGNOSTIC.detail, detail),
  );
  return added.length > 0 ? answer.with(field, ...answer.messages(field), ...added) : answer;
}

export function hasErrors(answer: Message, field: number): boolean {
  return answer.messages(field).some((diagnostic) => diagnostic.integer(DIAGNOSTIC.severity) === SEVERITY.error);
}

export function withSummaries(answer: Message, field: number, change: (summary: string) => string): Message {
  const changed = answer
    .messages(field)
    .map((each) => each.with(DIAGNOSTIC.summary, change(each.text(DIAGNOSTIC.summary))));
  return answer.with(field, ...changed);
}
