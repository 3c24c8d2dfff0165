import { responseOf } from '../plugin/protocol';
import type { Handler } from './block';
import { recordNote } from './warnings';

export const UNKNOWN_CLUSTER =
  "this provider block's cluster is not known until the apply. Give a data source a depends_on for the cluster, and import once it exists.";

const NOT_REFRESHED = {
  rule: 'not-refreshed',
  warning: false,
  summary: 'resources were not refreshed, because their cluster is not known until the apply',
  detail: 'They keep their state. This plan shows your edits to them, and the next plan shows any drift.',
};

export const keepState: Handler<'read', 'unknown'> = ({ state, identity, private: own }, _, block) =>
  Promise.resolve(responseOf('read', { state, identity, private: own, diagnostics: recordNote(block, NOT_REFRESHED) }));
