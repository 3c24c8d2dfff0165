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
  | 'gone'
  | 'changed-outside'
  | 'chart-edited'
  | 'chart-held-back'
  | 'finishes'
  | 'tainted'
  | 'write-only'
  | 'deletes'
  | 'deletes-data'
  | 'undone'
  | 'generated'
  | 'absent'
  | 'stuck'
  | 'crd-not-upgraded'
  | 'takes-along'
  | 'removes-former'
  | 'unchecked';
