import { isDeepStrictEqual } from 'node:util';
import { field, fieldsOf, fingerprint, isZero, itemsOf, textOf } from '../../json/value';
import { holdsUnknown, isAttributes, isUnknown, plainJson, type Attributes, type Raw } from '../../plugin/cty';
import { repairsIn } from './repair';
import { metadataOf } from './resource';

// The provider upgrades for any change of its state. These changes give Helm the same chart, values and options.

/** `chartPathOptions` and `OCIRegistryLogin` are their only readers. They open the repository, and do not choose the chart. */
const CREDENTIALS = [
  'repository_username',
  'repository_password',
  'repository_ca_file',
  'repository_cert_file',
  'repository_key_file',
];

/** Provider 3 reads each by `ValueString`, `ValueBool` or `Elements`, which give the same for null as for an empty value. */
const EMPTY_AS_NULL = ['description', 'repository', 'values', 'upgrade_install', 'take_ownership'];
const SETS = ['set', 'set_list', 'set_sensitive'];

/** What the provider makes unknown for any update, and works out anew. */
const COMPUTED = ['id', 'metadata', 'resources'];

const orNull = (value: Raw | undefined) => (isEmpty(value) ? null : value);
const isEmpty = (value: Raw | undefined) => !holdsUnknown(value) && isZero(plainJson(value));

/** Helm reads any other spelling, such as `a[00]`, as one of these. */
const PLAIN_NAME = /^([\w/-]|\\\.)+(\.([\w/-]|\\\.)+|\[(0|[1-9]\d*)\])*$/;

/** Whether one entry may overwrite another, so that their order counts. */
function mayOverlap(entries: Raw | undefined): boolean {
  const all = itemsOf(plainJson(entries));
  const names = all.map((entry) => textOf(field(entry, 'name')));
  const leadsInto = (a: string, b: string) => b === a || b.startsWith(`${a}.`) || b.startsWith(`${a}[`);
  // A value with a comma that is not escaped sets more names.
  const setsMore = all.some((entry) => /,.*=/s.test(textOf(field(entry, 'value')).replace(/\\./gs, '')));
  const isUnclear = setsMore || !names.every((name) => PLAIN_NAME.test(name));
  return (
    names.length > 1 && (isUnclear || names.some((a, at) => names.some((b, other) => at !== other && leadsInto(a, b))))
  );
}

/** Provider 2 keeps these as sets, in an order of its own. */
function entriesIn(entries: Raw | undefined): Raw | undefined {
  if (!Array.isArray(entries) || holdsUnknown(entries) || entries.length === 0) return orNull(entries);
  const keys = entries
    .filter(isAttributes)
    .map((entry) => fingerprint(plainJson({ ...entry, type: orNull(entry.type) ?? null })));
  return mayOverlap(entries) ? keys : keys.toSorted();
}

/** The state's upgrade to provider 3 gives each release a post-renderer without a program, which `Update` skips. */
const postRendererIn = (postrender: Raw | undefined) =>
  isAttributes(postrender) && postrender.binary_path === '' ? null : postrender;

function forHelm(state: Attributes): Partial<Attributes> {
  const entries = Object.entries(state).flatMap(([name, value]): [string, Raw | undefined][] => {
    if (CREDENTIALS.includes(name) || COMPUTED.includes(name)) return [];
    if (SETS.includes(name)) return [[name, entriesIn(value)]];
    if (name === 'postrender') return [[name, postRendererIn(value)]];
    return [[name, EMPTY_AS_NULL.includes(name) ? orNull(value) : value]];
  });
  return Object.fromEntries(entries);
}

/** It also gives each a `set_wo_revision` of 1. Only Helm's record tells that from one whose values are to go. */
export const dropsRevision = (prior: Attributes, planned: Attributes): boolean =>
  plainJson(prior.set_wo_revision) === 1 && planned.set_wo_revision === null;

/** Whether an upgrade would get the same arguments. `manifest` may list repairs. */
export function haveSameArguments(planned: Attributes, prior: Attributes): boolean {
  // The order in provider 2's state is not the one in which it has set them.
  if (dropsRevision(prior, planned) && SETS.some((name) => mayOverlap(prior[name]))) return false;
  const revision: Attributes = dropsRevision(prior, planned) ? { set_wo_revision: null } : {};
  return isDeepStrictEqual(forHelm({ ...planned, manifest: null }), forHelm({ ...prior, ...revision, manifest: null }));
}

/** With the provider's `manifest` experiment, the plan has rendered the chart and compared the cluster. */
const rendersAlike = (planned: Attributes, prior: Attributes): boolean =>
  ['manifest', 'resources'].every((name) => isEmpty(planned.manifest) || isDeepStrictEqual(planned[name], prior[name]));

/** The plan of an update that upgrades nothing. Undefined if this one has to. */
export function asStateOnly(planned: Attributes, prior: Attributes): Attributes | undefined {
  if (!haveSameArguments(planned, prior) || !rendersAlike(planned, prior)) return undefined;
  const kept = COMPUTED.filter((name) => name in prior && (name === 'metadata' || holdsUnknown(planned[name])));
  return { ...planned, ...Object.fromEntries(kept.map((name) => [name, prior[name] ?? null])) };
}

/** tfk leaves the revision unknown in the plan of each upgrade. */
export function plansUpgrade(planned: Attributes, prior: Attributes): boolean {
  const metadata = metadataOf(planned);
  if (!metadata || isUnknown(metadata.revision) || !haveSameArguments(planned, prior)) return true;
  return fieldsOf(repairsIn(planned)).length === 0 && !rendersAlike(planned, prior);
}
