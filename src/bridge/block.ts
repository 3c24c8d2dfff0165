import type { ProviderClusters } from '../proxy/provider-route';
import type { Interceptions } from '../reconcile/interceptions';
import { locate, type Outcome, type Target } from '../reconcile/target';
import { warningText, type Entry } from '../report/describe';
import type { Note } from '../report/note';
import type { Report } from '../report/report';
import type { IgnoreRule } from '../rewrite/ignore';
import type { ObjectRef } from '../rewrite/intent';
import type { Message } from '../wire/protobuf';
import type { OwnAnswers } from './manifest/answers';
import { withDiagnostics, type Diagnostic, type Forward } from '../plugin/protocol';
import type { StalePlanClues } from './stale-plan';
import type { LossyValue } from './typed/secret/lossy';

/** What all providers of one run share. */
export interface RunContext {
  readonly report: Report;
  readonly ignore: readonly IgnoreRule[];
  readonly clues: StalePlanClues;
  readonly speedups: boolean;
  readonly refreshOnly: boolean;
  readonly appliesSavedPlan: boolean;
  /** The objects that have been planned. Terraform plans each changed one again during the apply. */
  readonly planned: Set<string>;
  /** A plan is being saved, so a typed Secret's bytes are replaced. */
  readonly givesStandIns: boolean;
  /** Those that this run has met. */
  readonly lossyValues: LossyValue[];
}

/** What the calls to one routed provider share. */
export interface CallContext extends RunContext {
  readonly clusters: ProviderClusters;
  readonly interceptions: Interceptions;
  readonly ownAnswers: OwnAnswers;
  /** By path, until the plan that follows. Only that knows the new manifest, which may cure a warning. */
  readonly refreshed: Map<string, Outcome>;
}

/** Stands between Terraform and the provider for one kind of call. */
export type Handler = (request: Message, forward: Forward, context: CallContext) => Promise<Message>;

const MOST_WARNINGS_FOR_AN_OBJECT = 10;

export function withWarnings(answer: Message, field: number, warnings: readonly Entry[], notes: Note[] = []): Message {
  const shown = warnings.slice(0, MOST_WARNINGS_FOR_AN_OBJECT).map(warningText);
  const more = warnings.length - shown.length;
  const diagnostics = shown.map(({ summary, detail }, index): Diagnostic => {
    const rest = more > 0 && index === shown.length - 1 ? `\n\ntfk --explain lists ${more} more for this object.` : '';
    return { severity: 'warning', summary: `tfk: ${summary}`, detail: detail + rest };
  });
  const noted = notes.map(({ summary, detail }): Diagnostic => ({
    severity: 'warning',
    summary: `tfk: ${summary}`,
    detail,
  }));
  return withDiagnostics(answer, field, [...noted, ...diagnostics]);
}

export const locateIn = ({ clusters, report }: CallContext, object: ObjectRef): Promise<Target | undefined> =>
  locate(object, clusters.manifest, report);

export const answersItself = ({ speedups, ownAnswers }: CallContext): boolean => speedups && ownAnswers.possible;
