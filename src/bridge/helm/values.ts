import type { History } from '../../helm/record';
import { currentOf } from '../../helm/revisions';
import { entryKeeping, givesAll, givesValues, mayHaveMoved } from '../../helm/values';
import { itemsOf, type Json, type JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, plainJson, type Attributes } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import { privateOfRelease, withReleasePrivate } from './private';

// An upgrade that is given no value at all keeps the old ones. One that is given any drops all the others.

export interface ForHelm {
  readonly request: Request<'apply'>;
  /** Why a write-only value may not be the one that is meant. */
  readonly unkept?: string;
}

const revisionIn = ({ set_wo_revision: revision }: Attributes) => Number(plainJson(revision));

/** Only a configuration has them, and without a revision the provider never sends them. */
export const writeOnlyIn = (config: Attributes = {}): Json[] =>
  revisionIn(config) > 0 ? itemsOf(plainJson(config.set_wo)) : [];

/** The request with which Helm gets the values that the configuration means. */
export async function forHelm(given: Request<'apply'>, history: History): Promise<ForHelm> {
  const request = withReleasePrivate(given, {});
  const [prior, planned, config] = [given.prior, given.planned, given.config].map((value) => attributesIn(value));
  if (!prior || !planned || !config) return { request };
  if (planned.reuse_values === true && planned.reset_values !== true) return { request };

  const { applied, upgrade } = privateOfRelease(given);
  const writeOnly = writeOnlyIn(config);
  const gives = givesValues(plainJson(planned));
  const isEmptied = gives === false && givesValues(plainJson(prior)) === true;
  // Only the revision shows in a plan. While that stays, a `set_wo` that is missing has not been seen to go.
  const isMissing = revisionIn(prior) > 0 && writeOnly.length === 0 && (await hasMoreValues(prior, history));
  const isRemoved =
    isMissing && itemsOf(plainJson(config.set_wo)).length === 0 && revisionIn(planned) !== revisionIn(prior);
  if (isMissing && !isRemoved) {
    const isHarmless = gives === false && !isEmptied && planned.reset_values !== true;
    return { request, unkept: isHarmless ? undefined : 'the code gives no set_wo with a revision any more' };
  }
  const resets = upgrade === 'outside' || isEmptied || (isRemoved && gives === false);
  const resetting = resets ? { ...request, planned: dynamicValue({ ...planned, reset_values: true }) } : request;
  const keepsOldValues = gives === false && !resets && planned.reset_values !== true;
  if (writeOnly.length === 0 || revisionIn(planned) > revisionIn(prior)) return { request: resetting };
  const fallen = revisionIn(planned) < revisionIn(prior) ? 'set_wo_revision has fallen' : undefined;
  if (keepsOldValues) return { request, unkept: fallen };

  // The provider sends write-only values only when their revision rises. Their source may have made new ones since.
  const read = await (upgrade === 'outside' && applied ? history.record(applied.revision) : history.latest(currentOf));
  if ('cause' in read) return { request, unkept: read.cause };
  const entries = writeOnly.map((entry) =>
    mayHaveMoved(entry, plainJson(prior), plainJson(planned)) ? undefined : entryKeeping(entry, read.record.config),
  );
  const lacking = entries.flatMap((entry, index) => (entry ? [] : [`set_wo[${index}]`]));
  return {
    request: {
      ...resetting,
      prior: dynamicValue({ ...prior, set_wo_revision: null }),
      config: dynamicValue({ ...config, set_wo: entries.filter((entry) => entry !== undefined) }),
    },
    unkept:
      lacking.length > 0 ? `its record has no value for ${lacking.join(' and ')}, or its list has changed` : fallen,
  };
}

/** Whether Helm may have values that the state's arguments do not give. */
export async function hasMoreValues(state: Attributes, history: History): Promise<boolean> {
  const read = await history.latest(currentOf);
  return 'cause' in read || !givesAll(plainJson(state), read.record.config);
}

/** What Helm reuses, and so may quote in an error. */
export async function recordedValues(history: History): Promise<JsonObject> {
  const read = await history.latest(currentOf);
  return { values: 'record' in read ? (read.record.config ?? null) : null };
}
