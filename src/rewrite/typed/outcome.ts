import type { ObjectRef } from '../../identity/id';
import { overlap, type Path } from '../../json/path';
import { equal, field, fieldsOf, isAbsent, isObject, itemsOf, type Maybe } from '../../json/value';
import { align, itemAt, unaligned } from '../align';
import { findingAt, type Finding, type FindingCode } from '../finding';
import { enterField, enterItem, ignoredBy, type Place } from '../place';
import { looksRespelt, provenRespelling } from '../spelling';

/** A typed resource before its update, as planned, and as the update would leave it. All under the API's names. */
export interface Course {
  readonly prior: Maybe;
  readonly planned: Maybe;
  readonly after: Maybe;
}

export interface Outcome {
  /** The changes that the plan shows and the apply does not make. */
  readonly findings: Finding[];
  /** The controllers whose values the apply removes or overwrites. */
  readonly losers: Set<string>;
}

/** `sent` are the paths that the provider's write holds. */
export function outcomeOf(object: ObjectRef, course: Course, root: Place, sent: readonly Path[]): Outcome {
  const outcome: Outcome = { findings: [], losers: new Set() };

  function codeOf({ planned, after }: Course, place: Place): FindingCode {
    if (ignoredBy(place)) return 'ignored';
    const respelling = provenRespelling(planned, after, place.shape);
    if (respelling) return respelling;
    if (!sent.some((path) => overlap(path, place.path.map(String)))) return 'not-sent';
    if (isAbsent(planned)) return 'server-addition';
    return isAbsent(after) ? 'pruned' : looksRespelt(planned, after) ? 'server-spelling' : 'overridden';
  }

  function visitItems({ prior, planned, after }: Course, place: Place): void {
    const [before, wanted, result] = [itemsOf(prior), itemsOf(planned), itemsOf(after)];
    const [inBefore, inResult] = [align(wanted, before, place.shape), align(wanted, result, place.shape)];
    for (const [index, item] of wanted.entries()) {
      const sides = { prior: itemAt(before, inBefore[index]), planned: item, after: itemAt(result, inResult[index]) };
      visit(sides, enterItem(place, index, sides.prior ?? item, wanted));
    }
    const extra = unaligned(result, inResult).map(([, item]) => item);
    for (const [index, item] of unaligned(before, inBefore))
      visit(
        { prior: item, planned: undefined, after: extra.find((each) => equal(each, item)) },
        enterItem(place, index, item, before),
      );
  }

  function visit(sides: Course, place: Place): void {
    const { prior, planned, after } = sides;
    if (equal(prior, planned)) return;
    const inParts = !isAbsent(planned) || place.shape.form === 'map' || (!isAbsent(after) && !equal(prior, after));
    if (Array.isArray(planned ?? prior) && (inParts || place.shape.keys)) return visitItems(sides, place);
    if (isObject(planned ?? prior) && inParts) {
      for (const key of new Set([...fieldsOf(prior), ...fieldsOf(planned)].map(([name]) => name)))
        visit(
          { prior: field(prior, key), planned: field(planned, key), after: field(after, key) },
          enterField(place, key),
        );
    } else if (!equal(planned, after))
      outcome.findings.push(findingAt(object, place, codeOf(sides, place), planned, after));
    else if (!isAbsent(prior)) for (const manager of place.owners.controllers) outcome.losers.add(manager);
  }

  visit(course, root);
  return outcome;
}
