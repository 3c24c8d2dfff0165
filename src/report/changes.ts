import type { ObjectRef } from '../identity/id';
import { PARTIAL } from '../identity/typed-kinds';
import { toPointer } from '../json/path';
import { isAbsent, type Maybe } from '../json/value';
import { ACTIONS, runsPods, type Action, type Effect } from '../rewrite/write/effect';
import { nameOf } from './describe';
import { mayPrintChanged, type Sensitivity } from './disclosure';
import { valueAsText, WITHHELD } from './safe-text';

export type ApplyStatus = 'done' | 'failed' | 'not-applied';

/** A side is absent where the object has no value. */
export interface ChangedPath {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

/** What a run does to one object, in a form that is safe to print or to store. */
export interface Change {
  readonly cluster: string;
  readonly object: ObjectRef;
  readonly action: Action;
  readonly address?: string;
  readonly release?: ObjectRef;
  /** Undefined if that was not checked. */
  readonly restartsPods?: boolean;
  readonly paths: readonly ChangedPath[];
  readonly notChecked?: string;
  readonly outcome?: ApplyStatus;
}

interface OfResource extends Pick<Change, 'cluster' | 'object' | 'action' | 'address' | 'outcome'> {
  readonly type: string;
  readonly effects?: readonly Effect[];
  readonly unchecked?: string;
  /** Of each resource that this may be. */
  readonly sensitivity: readonly (Sensitivity | undefined)[];
}

export function changesOf(resource: OfResource): Change[] {
  const { cluster, type, address, outcome, sensitivity, unchecked } = resource;
  const own: Effect = { object: resource.object, action: type in PARTIAL ? 'update' : resource.action, unchecked };
  // A release that changes no object may still fail.
  const effects = resource.effects?.length === 0 && outcome === 'failed' ? [own] : (resource.effects ?? [own]);
  return effects.map(({ object, differences = [], ...effect }): Change => {
    const isMember = type === 'helm_release' && object.apiVersion !== resource.object.apiVersion;
    const action = resource.action === 'replace' && !(type in PARTIAL) ? 'replace' : effect.action;
    const paths = differences.map(({ place: { steps }, before, after }): ChangedPath => {
      const shown = (value: Maybe) => {
        if (isAbsent(value)) return undefined;
        const mayShow = !effect.isSensitive && sensitivity.every((each) => mayPrintChanged(object, steps, value, each));
        return mayShow ? valueAsText(value) : WITHHELD;
      };
      return { path: toPointer(steps), before: shown(before), after: shown(after) };
    });
    const mayRestart = action === 'update' && runsPods(object);
    return {
      cluster,
      object,
      action,
      address,
      release: isMember ? resource.object : undefined,
      restartsPods: mayRestart ? effect.restartsPods : action === 'replace' && runsPods(object),
      paths: action === 'update' ? paths : [],
      notChecked: effect.unchecked,
      outcome,
    };
  });
}

export const inReviewOrder = (changes: readonly Change[]): Change[] =>
  changes.toSorted(
    (a, b) =>
      ACTIONS.indexOf(a.action) - ACTIONS.indexOf(b.action) ||
      Number(b.restartsPods === true) - Number(a.restartsPods === true) ||
      nameOf(a.object).localeCompare(nameOf(b.object), 'en'),
  );
