import { labelsOf, type LocalChart } from '../../helm/chart';
import { textOf } from '../../json/value';
import { isAttributes, isUnknown, plainJson, UNKNOWN, type Attributes } from '../../plugin/cty';
import { filledFrom } from '../../plugin/cty-repeat';
import { metadataOf, withMetadata } from './resource';

// The provider plans `metadata` to stay unless an argument changes, and provider 3 then fails on the new revision.
// Only what changes is made unknown, for an unknown could replace what reads it, or print the old notes.

const EACH_TIME = ['revision', 'last_deployed'];
const OF_THE_CHART = ['chart', 'version', 'app_version'];

/** The members of `metadata` that an upgrade changes, by the state that its rehearsal left, or else by the chart. */
export function changingIn(prior: Attributes, rehearsed: Attributes | undefined, edited?: LocalChart): string[] {
  const before = metadataOf(prior) ?? {};
  const after = rehearsed ? metadataOf(rehearsed) : edited && labelsOf(edited.own);
  const candidates = edited && !mayHoldSecret(prior, edited) ? [...OF_THE_CHART, 'notes'] : OF_THE_CHART;
  return after ? candidates.filter((name) => after[name] !== before[name]) : [];
}

/** Terraform prints the old notes beside an unknown. A word that the chart does not have may be a password. */
function mayHoldSecret(state: Attributes, { files }: LocalChart): boolean {
  const text = (name: string) => textOf(plainJson(metadataOf(state)?.[name]));
  const known = [...files.values(), ...[...OF_THE_CHART, 'name', 'namespace'].map(text)].join(' ');
  const words = new Set(known.split(/\W+/));
  return text('notes')
    .split(/\W+/)
    .some((word) => word && !words.has(word));
}

/** The members of `metadata` that a first plan has left unknown. */
export function unknownIn(promised: Attributes): string[] {
  const metadata = metadataOf(promised);
  return [...OF_THE_CHART, 'notes'].filter((name) => !metadata || isUnknown(metadata[name]));
}

/** The plan of an upgrade that changes these. */
export function withChanging(planned: Attributes, names: readonly string[]): Attributes {
  const metadata = metadataOf(planned);
  if (!metadata) return planned;
  const changing = [...EACH_TIME, ...names];
  const opened = Object.entries(metadata).map(([name, value]) => [name, changing.includes(name) ? UNKNOWN : value]);
  return withMetadata(planned, Object.fromEntries(opened) as Attributes);
}

/** Terraform refuses a state that differs from the plan. What has changed since then, the next refresh brings up to date. */
export function withPlannedMetadata(state: Attributes, planned: Attributes): Attributes {
  const [promised, metadata] = [metadataOf(planned), metadataOf(state)];
  return promised && metadata ? withMetadata(state, filledFrom(promised, metadata) as Attributes) : state;
}

/** Terraform masks no member of an object that is unknown as a whole, and warns that it will no longer be sensitive. */
export function withUnknownMembers(planned: Attributes, prior: Attributes): Attributes {
  if (!isUnknown(planned.metadata) || !isAttributes(prior.metadata)) return planned;
  return { ...planned, metadata: Object.fromEntries(Object.keys(prior.metadata).map((name) => [name, UNKNOWN])) };
}
