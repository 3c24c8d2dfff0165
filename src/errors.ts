export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Node's or a library's code for an error, such as `ENOENT`. */
export const codeOf = (error: unknown): string =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : '';

/** Why something could not be read, in words that hold no value. It is never the same as empty. */
export interface Unread {
  readonly cause: string;
}

export type Fact<Value> = { readonly value: Value } | Unread;

/** An error that names the object, the cause and the next step. */
export const cannot = (what: string, cause: unknown, next: string): Error =>
  new Error(`cannot ${what} (${codeOf(cause) || messageOf(cause)}). ${next}`, { cause });
