import type { ObjectRef } from '../rewrite/intent';
import type { Aliases } from '../rewrite/rules';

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
