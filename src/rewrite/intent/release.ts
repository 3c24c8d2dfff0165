import { isSecret, refOf } from '../../identity/id';
import { mapFields, unlessEmpty } from '../../json/build';
import { valueAt, without } from '../../json/path';
import { field, isAbsent, isObject, isZero, textOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import { entriesOf, entryWith, FieldSet, managerOf, withEntries } from '../ownership/fieldset';
import { Owners } from '../ownership/owners';
import { normalize } from '../schema/normalize';
import { unlistedFields, type Shape } from '../schema/shape';
import { looksRespelt } from '../schema/spelling';
import { isDrift, type Finding } from '../view/finding';
import { PEOPLE } from './built-in';
import type { Intent } from './intent';
import { matchesAny, type PathRule } from './rules';
import { foldSecret } from './secret';
import { contentOf } from './subject';

// An object of a Helm release is judged as a manifest is, with Helm in Terraform's place.

export const HELM_MANAGER = 'helm';

/** Helm's field manager is the name of its program. */
export const isHelms = (entry: Json) =>
  /^(helm|terraform-provider-helm.*)$/.test(managerOf(entry)) && !field(entry, 'subresource');

/** The name under which Helm last wrote this object. */
export const helmsManagerIn = (live: Maybe): string => managerOf(entriesOf(live).findLast(isHelms)) || HELM_MANAGER;

/** The object, with all that Helm wrote in one entry of `managedFields`, as if it had applied that. */
export function withHelmAsApplier(live: JsonObject): JsonObject {
  const entries = entriesOf(live);
  const fields = entries.filter(isHelms).reduce((all, entry) => all.union(FieldSet.ofEntry(entry)), FieldSet.EMPTY);
  const own = entryWith({ manager: HELM_MANAGER, operation: 'Apply' }, fields);
  return withEntries(live, [...own, ...entries.filter((entry) => !isHelms(entry))]);
}

export const ownersInRelease = (live: JsonObject): Owners => Owners.of(withHelmAsApplier(live), HELM_MANAGER);

/** What the server keeps of a rendered object. */
export function storedPart(rendered: JsonObject, shape: Shape): JsonObject {
  const content = contentOf(isSecret(refOf(rendered)) ? foldSecret(rendered) : rendered);
  const unlisted = unlistedFields(content, shape).filter(({ isPreserved }) => !isPreserved);
  const known = unlisted.reduce<Json>((rest, { path }) => without(rest, path), content);
  // Helm converts no value, as the kubernetes provider does.
  return normalize(known, shape, known);
}

export function intentOfRendered(
  rendered: JsonObject,
  shape: Shape,
  { ignore, people }: { ignore: readonly PathRule[]; people: readonly string[] },
): Intent {
  const declared = storedPart(rendered, shape);
  const asHelm = { fieldManager: HELM_MANAGER, force: false, computedFields: [] };
  return { ...asHelm, shape, declared, prior: declared, ignore, people };
}

/** Without `""`, `[]` and `{}`, which mean what their absence does. */
export function withoutBlanks(value: Json): Maybe {
  if (Array.isArray(value)) return unlessEmpty(value.map((item) => withoutBlanks(item) ?? item));
  return isObject(value) ? unlessEmpty(mapFields(value, withoutBlanks)) : value === '' ? undefined : value;
}

/** Charts leave these for a controller or the server to fill in. `Cg==` is a line break. */
const isPlaceholder = (value: Maybe) => isAbsent(withoutBlanks(value ?? null)) || value === 'Cg==';

/** The server defaults a `targetPort` of 0 too. */
const isOverride = ({ code, declared }: Finding) =>
  (code === 'overridden' || code === 'pruned') && !isPlaceholder(declared) && declared !== 0;

/** Which of the findings of a manifest's refresh count for a release, where no apply would undo any of them. */
export function releaseFindings(findings: readonly Finding[], live: JsonObject, people: readonly string[]): Finding[] {
  return findings.flatMap((finding): Finding[] => {
    const { code, declared, manager } = finding;
    if (!isDrift(finding)) return code === 'hand-edit' || code === 'ignored' || isOverride(finding) ? [finding] : [];
    const isPerson = manager !== undefined && (PEOPLE.test(manager) || matchesAny(people, manager));
    if (isPerson) return [{ ...finding, code: 'release-drift' }];
    // The server allocates a `nodePort` of 0, and leaves out many a `false`.
    const mayBeServers =
      declared === 0 ? !isAbsent(finding.live) || code === 'unproven' : code === 'unproven' && isZero(declared);
    if (isPlaceholder(declared) || (mayBeServers && !manager)) return [];
    if (isReplicas(finding) && isScaledBy(manager, live)) return [];
    // Without a dry run, a value that nobody but Helm wrote is the server's or a webhook's doing.
    if (code === 'unproven' && !manager && !isAbsent(finding.live))
      return looksRespelt(declared, finding.live) ? [] : [{ ...finding, code: 'overridden' }];
    return [{ ...finding, code: 'release-drift' }];
  });
}

/** Of the findings in what a write would store. A value that another manager holds is drift that the write leaves. */
export const overridesAmong = (findings: readonly Finding[]): Finding[] =>
  findings.filter((finding) => isOverride(finding) && !finding.manager);

const isReplicas = ({ path }: Finding) => path.join('/') === 'spec/replicas';

const isScaledBy = (manager: string | undefined, live: JsonObject) =>
  entriesOf(live).some((entry) => managerOf(entry) === manager && field(entry, 'subresource') === 'scale');

export function hasFinished(live: JsonObject): boolean {
  const conditions = valueAt(live, ['status', 'conditions']);
  const ended =
    Array.isArray(conditions) && conditions.some((each) => /^(Complete|Failed)$/.test(textOf(field(each, 'type'))));
  return live.kind === 'Job' && ended;
}
