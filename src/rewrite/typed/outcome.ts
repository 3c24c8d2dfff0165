import type { ObjectRef } from '../../identity/id';
import { overlap, type Path } from '../../json/path';
import { equal, isAbsent, isObject } from '../../json/value';
import { looksRespelt, provenRespelling } from '../schema/spelling';
import { findingAt, type Finding, type FindingCode } from '../view/finding';
import { partsOf, type Difference } from '../walk/differences';
import { ignoredBy } from '../walk/place';

export interface Shortfall {
  /** The changes that the plan shows and the apply does not make. */
  readonly findings: Finding[];
  /** The controllers whose values the apply removes or overwrites. */
  readonly losers: Set<string>;
}

/** `plan` leads from the state to the plan, beside the state that the update leaves. `sent` are the paths of the provider's write. */
export function shortfallOf(object: ObjectRef, plan: Difference, sent: readonly Path[]): Shortfall {
  const changes = changesIn(plan);
  const unmade = changes.filter(({ after, beside }) => !equal(after, beside));
  const overwritten = changes.filter((change) => !unmade.includes(change) && !isAbsent(change.before));
  return {
    findings: unmade.map((change) =>
      findingAt(object, change.place, codeOf(change, sent), change.after, change.beside),
    ),
    losers: new Set(overwritten.flatMap(({ place }) => place.owners.controllers)),
  };
}

/** A struct that goes is one change, unless the update leaves a part of it. */
function changesIn(change: Difference): Difference[] {
  const { place, before: prior, after: planned, beside: left } = change;
  const inParts = !isAbsent(planned) || place.shape.form === 'map' || (!isAbsent(left) && !equal(prior, left));
  const hasParts = Array.isArray(planned ?? prior)
    ? inParts || place.shape.keys
    : inParts && isObject(planned ?? prior);
  return hasParts ? partsOf(change).flatMap(changesIn) : [change];
}

function codeOf({ place, after: planned, beside: left }: Difference, sent: readonly Path[]): FindingCode {
  if (ignoredBy(place)) return 'ignored';
  const respelling = provenRespelling(planned, left, place.shape);
  if (respelling) return respelling;
  if (!sent.some((path) => overlap(path, place.path.map(String)))) return 'not-sent';
  if (isAbsent(planned)) return 'server-addition';
  return isAbsent(left) ? 'pruned' : looksRespelt(planned, left) ? 'server-spelling' : 'overridden';
}
