import { groupOf, idOf, refOf } from '../identity/id';
import { valueAt, type Path } from '../json/path';
import { parseObject, toText } from '../json/text';
import { equal, field, fieldsOf, itemsOf, textOf, type Json, type JsonObject } from '../json/value';
import { foldSecret } from '../rewrite/intent/secret';
import { Owners } from '../rewrite/ownership/owners';
import { FREE } from '../rewrite/schema/shape';
import { differencesIn, type Difference } from '../rewrite/walk/differences';
import { placeAtRoot } from '../rewrite/walk/place';
import { templatesIn } from './revisions';
import { valueOfEntry } from './values';
import { objectsIn, splitDocuments } from './yaml';

// What an upgrade costs that no argument has asked for, by Helm's records. Each answer completes "that would …".

/** The record that an upgrade replaces, and the records of two rehearsals of it. They differ in what the chart draws. */
export interface Trial {
  readonly before: JsonObject;
  readonly after: JsonObject;
  readonly again: JsonObject;
  /** The objects that the upgrade writes, as they are now. Without `sent`, one is deleted. `result` is a dry run's. */
  readonly writes: readonly { readonly live?: JsonObject; readonly sent?: Buffer; readonly result?: JsonObject }[];
}

const HOLDS_DATA = /^(PersistentVolume(Claim)?|Secret|Namespace|CustomResourceDefinition)$/;
const BUILT_IN = /^[^.]*$|\.k8s\.io$/;
const TELLS_INSTALL = /\.Release\.Is(Install|Upgrade)|\b(eq|ne|gt|ge|lt|le) [^}]*\.Release\.Revision/;
const FREE_ROOT = placeAtRoot(FREE, Owners.NOBODY);
const SOURCE = /^# Source: [^/]+\/(templates\/.*)$/m;

const nameOf = (object: Json) => `${refOf(object).kind} ${refOf(object).name}`;
const objectsOfHook = (hook: Json) => objectsIn(textOf(field(hook, 'manifest'))) ?? [];
const eventsOf = (hook: Json) => itemsOf(field(hook, 'events')).map(textOf);
const isUpgradeHook = (hook: Json) => eventsOf(hook).some((event) => event.endsWith('-upgrade'));

/** A rendered object may leave its namespace to the release. */
const keyOf = (object: Json, record: JsonObject) =>
  idOf({ ...refOf(object), namespace: refOf(object).namespace || textOf(record.namespace) });

function objectsOf(record: JsonObject): Map<string, JsonObject> {
  const objects = splitDocuments(textOf(record.manifest)).flatMap((text) => objectsIn(text) ?? []);
  const ofHooks = itemsOf(record.hooks).filter(isUpgradeHook).flatMap(objectsOfHook);
  return new Map(
    [...objects, ...ofHooks].map((each) => [keyOf(each, record), each.kind === 'Secret' ? foldSecret(each) : each]),
  );
}

/** By key, the code that now stands where each object of `before` came from, with the helpers. A record has no subcharts. */
function codeByObject({ before, after }: Trial): Map<string, string | undefined> {
  const templates = templatesIn(after);
  const helpers = [...templates].flatMap(([name, text]) => (name.includes('/_') ? text : [])).join();
  const entries = splitDocuments(textOf(before.manifest)).flatMap((text) => {
    const source = SOURCE.exec(text)?.[1];
    const own = source ? templates.get(source) : '';
    const code = own === undefined ? undefined : own + helpers;
    return (objectsIn(text) ?? []).map((object) => [keyOf(object, before), code] as const);
  });
  return new Map(entries);
}

/** Whoever deletes a template has asked for its objects to go. That is too little proof for a claim or a Secret. */
export function deletedData(trial: Trial): string[] {
  const code = codeByObject(trial);
  return trial.writes.flatMap(({ live, sent }) => {
    if (live && losesClaims(live, sent)) return [`delete claims of ${nameOf(live)}`];
    if (!live || sent) return [];
    const hasWorkLeft = live.kind === 'Job' && !valueAt(live, ['status', 'completionTime']);
    const isCustom = !BUILT_IN.test(groupOf(refOf(live)));
    const mayHoldData = hasWorkLeft || isCustom || live.kind === 'ConfigMap';
    const isUnasked = mayHoldData && code.get(keyOf(live, trial.before)) !== undefined;
    return isUnasked || HOLDS_DATA.test(refOf(live).kind) ? [`delete ${nameOf(live)}`] : [];
  });
}

/** A template may render one thing for an install and another for an upgrade, whatever the edit. */
export function lostWithInstall(trial: Trial): string[] {
  const [code, later] = [codeByObject(trial), objectsOf(trial.after)];
  return [...objectsOf(trial.before)].flatMap(([key, was]) => {
    const [text = '', is] = [code.get(key), later.get(key)];
    const tellsInstall = TELLS_INSTALL.test(text);
    if (!is) return tellsInstall || /\blookup\s/.test(text) ? [`leave out ${nameOf(was)}`] : [];
    const isLost = ([name, value]: [string, Json]) =>
      value !== '' && (tellsInstall ? field(is.data, name) !== value : field(is.data, name) === '');
    return was.kind === 'Secret' && fieldsOf(was.data).some(isLost) ? [`change a value of ${nameOf(was)}`] : [];
  });
}

/** A controller fills what the chart leaves empty, such as a webhook's `caBundle`, and Helm empties it again. The server keeps some, such as a `clusterIP`. */
export function emptiedValues({ before, writes }: Trial): string[] {
  const earlier = objectsOf(before);
  return writes.flatMap(({ live, sent, result }) => {
    const was = live && earlier.get(keyOf(live, before));
    if (!was || !sent?.includes(':""')) return [];
    const isEmptied = ({ before: rendered, after: filled, place }: Difference) =>
      rendered === '' &&
      filled &&
      sent.includes(`${toText(place.path.at(-1) ?? '')}:""`) &&
      !valueAt(result, place.path);
    return differencesIn(was, live, FREE_ROOT).some(isEmptied)
      ? [`empty a value that was filled into ${nameOf(live)}`]
      : [];
  });
}

/** By a StatefulSet's retention policy. */
function losesClaims(live: JsonObject, sent: Buffer | undefined): boolean {
  const body = sent && parseObject(sent);
  const policy = ['spec', 'persistentVolumeClaimRetentionPolicy', sent ? 'whenScaled' : 'whenDeleted'];
  if ((valueAt(body, policy) ?? valueAt(live, policy)) !== 'Delete') return false;
  return !sent || Number(valueAt(body, ['spec', 'replicas'])) < Number(valueAt(live, ['spec', 'replicas']));
}

/** Before it runs a hook, Helm deletes what the last run has left of it. */
export function deletedHooks({ before, after }: Trial): string[] {
  const isLeft = (hook: Json) => !itemsOf(field(hook, 'delete_policies')).includes('hook-succeeded');
  const left = itemsOf(before.hooks).filter(isLeft).flatMap(objectsOfHook).map(nameOf);
  return itemsOf(after.hooks)
    .filter(isUpgradeHook)
    .flatMap(objectsOfHook)
    .filter((object) => /^(PersistentVolume(Claim)?|Namespace)$/.test(refOf(object).kind))
    .filter((object) => left.includes(nameOf(object)))
    .map((object) => `delete ${nameOf(object)}, which is a hook`);
}

/** A random value may be a password, unless it is a label or an annotation, by which charts make pods restart. */
export function redrawnValues({ before, after, again, writes }: Trial): string[] {
  const [earlier, second] = [objectsOf(before), objectsOf(again)];
  // A failed install may have stopped before it made an object.
  if (valueAt(before, ['info', 'status']) === 'failed')
    for (const { live, sent } of writes) if (sent && !live) earlier.delete(keyOf(parseObject(sent) ?? {}, before));
  // An edit may have moved a list's items, so there any value may be an old one.
  const upToList = (path: Path) =>
    path.slice(
      0,
      [...path, 0].findIndex((step) => typeof step === 'number'),
    );
  const isRedrawn = ([key, object]: [string, JsonObject]) =>
    differencesIn(second.get(key) ?? object, object, FREE_ROOT).some(
      ({ place: { path } }) => !path.includes('metadata') && valueAt(earlier.get(key), upToList(path)) !== undefined,
    );
  return [...objectsOf(after)].filter(isRedrawn).map(([, object]) => `draw new values for ${nameOf(object)}`);
}

/** Helm puts back the chart's value of a key that someone has changed, and deletes a key that it no longer renders. */
export function lostKeys({ before, after, writes }: Trial): string[] {
  const [earlier, later] = [objectsOf(before), objectsOf(after)];
  return writes.flatMap(({ live, sent }) => {
    const body = sent && parseObject(sent);
    if (!body || (live?.kind !== 'Secret' && live?.kind !== 'ConfigMap')) return [];
    const [was, is] = [earlier, later].map((objects) => objects.get(keyOf(live, before))?.data);
    // With `force_update` the body is the whole object, and else a patch.
    const goes = (key: string) =>
      !field(is, key) && (Boolean(body.kind) || body.data === null || field(body.data, key) === null);
    const isLost = ([key, value]: [string, Json]) => {
      if (live.kind === 'ConfigMap') return goes(key) && field(was, key) === undefined;
      return value !== '' && (goes(key) || (field(is, key) === field(was, key) && (field(is, key) ?? value) !== value));
    };
    return fieldsOf(live.data).some(isLost) ? [`delete or undo a key of ${nameOf(live)}`] : [];
  });
}

export const hookDataIn = ({ hooks }: JsonObject): JsonObject[] =>
  itemsOf(hooks)
    .filter(isUpgradeHook)
    .flatMap(objectsOfHook)
    .filter(({ kind }) => kind === 'Secret' || kind === 'ConfigMap');

/** The hooks that an install runs and an upgrade does not, unless the failed install has run them. */
export function skippedHooks({ before, after }: Trial): string[] {
  const hasRun = (hook: Json) => valueAt(hook, ['last_run', 'phase']) === 'Succeeded';
  const done = itemsOf(before.hooks).filter(hasRun).flatMap(objectsOfHook).map(nameOf);
  return itemsOf(after.hooks)
    .filter((hook) => eventsOf(hook).some((event) => event.endsWith('-install')) && !isUpgradeHook(hook))
    .flatMap(objectsOfHook)
    .filter((object) => !done.includes(nameOf(object)))
    .map((object) => `skip the install hook ${nameOf(object)}`);
}

/** Without a state, nothing tells a corrected value from one that its source has drawn anew. */
export function changedWriteOnly({ before, after }: Trial, entries: readonly Json[]): string[] {
  return entries.flatMap((entry, index) => {
    const [was, is] = [valueOfEntry(entry, before.config), valueOfEntry(entry, after.config)];
    return was === undefined || equal(was, is) ? [] : [`change the value of set_wo[${index}]`];
  });
}
