import { messageOf } from '../errors';

export interface Check {
  readonly name: string;
  /** After a `warn`, tfk works but does less. After a `fail`, it does not work. */
  readonly status: 'ok' | 'warn' | 'fail';
  readonly detail: string;
  readonly fix?: string;
}

export const passed = (name: string, detail: string): Check => ({ name, status: 'ok', detail });
export const warned = (name: string, detail: string, fix: string): Check => ({ name, status: 'warn', detail, fix });
export const failed = (name: string, detail: string, fix: string): Check => ({ name, status: 'fail', detail, fix });

/** The last sentence of each of tfk's errors is the next step. */
export function failedWith(name: string, error: unknown): Check {
  const message = messageOf(error);
  const [, detail = message, fix = 'Run tfk plan for more.'] = /^(.*\.) ([A-Z].*)$/s.exec(message) ?? [];
  return failed(name, detail, fix);
}
