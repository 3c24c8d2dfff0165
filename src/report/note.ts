import type { ObjectRef } from '../identity/id';
import type { Aliases } from '../rewrite/intent/rules';

/** Two resources of the configuration get in each other's way. */
export const CLASHES = ['two-addresses', 'changes-addresses', 'shared-manager'] as const;
export type Clash = (typeof CLASHES)[number];

/** The JSON report gives it as `rule`. */
export type NoteCode =
  | Clash
  | 'exists'
  | 'refused'
  | 'immutable'
  | 'conflict'
  | 'creates-first'
  | 'may-replace'
  | 'replaced'
  | 'controller-field'
  | 'takes'
  | 'changes-ignored'
  | 'missing-kind'
  | 'not-refreshed'
  | 'no-dry-run'
  | 'token-expired'
  | 'waiting'
  | 'not-checked'
  | 'unread'
  | 'server-warning'
  | 'deleted'
  | 'changed-outside'
  | 'chart-edited'
  | 'chart-held-back'
  | 'finishes'
  | 'tainted'
  | 'write-only'
  | 'deletes'
  | 'generated'
  | 'absent'
  | 'stuck'
  | 'crd-not-upgraded'
  | 'takes-along'
  | 'removes-former'
  | 'unchecked';

/** What a finding's entry and a note have in common. */
export interface Remark {
  /** Whether `--strict` fails on it. */
  readonly warning: boolean;
  readonly cluster?: string;
  readonly object?: ObjectRef;
  /** The release that the object belongs to. */
  readonly release?: ObjectRef;
  readonly acceptedBy?: string;
  readonly ruleReason?: string;
  /** The resource's address in Terraform. */
  readonly address?: string;
}

/** Something that the user has to know, and that is no difference at a path. Its texts are safe to print. */
export interface Note extends Remark {
  readonly code: NoteCode;
  readonly summary: string;
  readonly detail: string;
  /** What an `accept` rule must cover. By default the whole object. */
  readonly aliases?: Aliases;
  readonly replacedBy?: string;
}
