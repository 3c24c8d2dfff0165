import type { ObjectRef } from '../rewrite/intent';
import type { Aliases } from '../rewrite/rules';
import { printable } from './safe-text';

/** Something that the user has to know, and that is no difference at a path. Its texts are safe to print. */
export interface Note {
  readonly rule: string;
  /** Whether `--strict` fails on it. */
  readonly warning: boolean;
  readonly summary: string;
  readonly detail: string;
  readonly cluster?: string;
  readonly object?: ObjectRef;
  /** What an `accept` rule must cover. By default the whole object. */
  readonly aliases?: Aliases;
  readonly acceptedBy?: string;
  readonly replacedBy?: string;
  readonly ruleReason?: string;
  /** Terraform's. */
  readonly address?: string;
}

export const dryRunWithheld = (cluster: string, apiVersion: string): Note => ({
  rule: 'no-dry-run',
  warning: false,
  cluster,
  summary: printable(`writes to ${apiVersion} went unchecked`),
  detail:
    'An aggregated API server serves it, and may take a dry run for a real write. So no refusal is foreseen, and differences that only the server can judge show in the plan.',
});
