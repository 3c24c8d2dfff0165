import type { ObjectRef } from '../identity/id';
import { PARTIAL } from '../identity/typed-kinds';
import { isAbsent } from '../json/value';
import { ACTIONS, runsPods, type Action, type Effect } from '../rewrite/write/effect';
import { nameOf } from './describe';
import { Disclosure, type Disclosed } from './disclosure';

export type ApplyStatus = 'done' | 'failed' | 'not-applied';

/** A side is absent where the object has no value. */
export interface ChangedPath {
  readonly path: Disclosed;
  readonly before?: Disclosed;
  readonly after?: Disclosed;
  readonly diff?: Disclosed;
  /** The field manager of the hand edit that it replaces. */
  readonly undoes?: string;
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
  readonly isHook?: boolean;
}

/** Of a resource that is no object in a cluster. */
export interface OtherChange {
  readonly address: string;
  readonly action: Action;
}

interface OfResource extends Pick<Change, 'cluster' | 'object' | 'action' | 'address' | 'outcome'> {
  readonly type: string;
  readonly effects?: readonly Effect[];
  readonly unchecked?: string;
}

export function changesOf(resource: OfResource, disclosure: Disclosure): Change[] {
  const { cluster, type, address, outcome, unchecked } = resource;
  const own: Effect = { object: resource.object, action: type in PARTIAL ? 'update' : resource.action, unchecked };
  // A release that changes no object may still fail.
  const hasNoLine = outcome === 'failed' && resource.effects?.every(({ isHook }) => isHook);
  const effects = hasNoLine ? [own] : (resource.effects ?? [own]);
  return effects.map(({ object, differences = [], ...effect }): Change => {
    const isMember = type === 'helm_release' && object.apiVersion !== resource.object.apiVersion;
    const action = resource.action === 'replace' && !(type in PARTIAL) ? 'replace' : effect.action;
    const paths = differences.map(({ place, before, after }): ChangedPath => {
      const at = { ...place, object };
      return {
        path: disclosure.path(at, !isAbsent(after)),
        ...disclosure.change(at, before, after),
        undoes: place.owners.person,
      };
    });
    const mayRestart = action === 'update' && runsPods(object);
    return {
      cluster,
      object: disclosure.object(object),
      action,
      address,
      release: isMember ? disclosure.object(resource.object) : undefined,
      restartsPods: mayRestart ? effect.restartsPods : action === 'replace' && runsPods(object),
      paths: action === 'update' ? paths : [],
      notChecked: effect.unchecked,
      outcome: effect.isHook ? undefined : outcome,
      isHook: effect.isHook,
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
