import { refOf } from '../identity/id';
import { valueAt } from '../json/path';
import { equal, field, fieldsOf, itemsOf, textOf, type Json, type JsonObject } from '../json/value';
import { valueOfEntry } from './values';
import { objectsIn, splitDocuments } from './yaml';

// What an upgrade costs that no argument has asked for, by Helm's records. Each answer completes "that would …".

/** The record that an upgrade replaces, and the records of two rehearsals of it. They differ in what the chart draws. */
export interface Trial {
  readonly before: JsonObject;
  readonly after: JsonObject;
  readonly again: JsonObject;
}

const HOLDS_DATA = /^(PersistentVolume(Claim)?|Secret|Namespace|CustomResourceDefinition)$/;
const SOURCE = /^# Source: [^/]+\/(templates\/.*)$/m;

const nameOf = (object: Json) => `${refOf(object).kind} ${refOf(object).name}`;
const objectsOfHook = (hook: Json) => objectsIn(textOf(field(hook, 'manifest'))) ?? [];
const eventsOf = (hook: Json) => itemsOf(field(hook, 'events')).map(textOf);
const isUpgradeHook = (hook: Json) => eventsOf(hook).some((event) => event.endsWith('-upgrade'));

function objectsOf(record: JsonObject, withHooks: boolean): Map<string, JsonObject> {
  const objects = splitDocuments(textOf(record.manifest)).flatMap((text) => objectsIn(text) ?? []);
  const ofHooks = withHooks ? itemsOf(record.hooks).flatMap(objectsOfHook) : [];
  return new Map([...objects, ...ofHooks].map((object) => [nameOf(object), object]));
}

/** `sparesRemoved`: whoever deletes a template has asked for its objects to go. */
export function deletedData({ before, after }: Trial, sparesRemoved: boolean): string[] {
  const staying = objectsOf(after, false);
  const templates = itemsOf(valueAt(after, ['chart', 'templates'])).map((file) => field(file, 'name'));
  const going = splitDocuments(textOf(before.manifest)).flatMap((text) => {
    const source = SOURCE.exec(text)?.[1];
    return sparesRemoved && source && !templates.includes(source) ? [] : (objectsIn(text) ?? []);
  });
  return going
    .filter((object) => HOLDS_DATA.test(refOf(object).kind) && !staying.has(nameOf(object)))
    .filter((object) => valueAt(object, ['metadata', 'annotations', 'helm.sh/resource-policy']) !== 'keep')
    .map((object) => `delete ${nameOf(object)}`);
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

export function redrawnSecrets({ before, after, again }: Trial): string[] {
  const [earlier, second] = [objectsOf(before, true), objectsOf(again, true)];
  const idle = itemsOf(after.hooks).filter((hook) => !isUpgradeHook(hook));
  const unwritten = idle.flatMap(objectsOfHook).map(nameOf);
  function isRedrawn([name, secret]: [string, JsonObject]): boolean {
    const paths = ['data', 'stringData'].flatMap((map) =>
      fieldsOf(earlier.get(name)?.[map]).map(([key]) => [map, key]),
    );
    return paths.some((path) => !equal(valueAt(secret, path), valueAt(second.get(name), path)));
  }
  return [...objectsOf(after, true)]
    .filter(([name, object]) => refOf(object).kind === 'Secret' && !unwritten.includes(name))
    .filter(isRedrawn)
    .map(([name]) => `draw new values for ${name}`);
}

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
