import { refOf, type ObjectRef } from '../../identity/id';
import { fromEntries, mapFields, unlessEmpty } from '../../json/build';
import { toPointer, without, type Path } from '../../json/path';
import {
  equal,
  field,
  fieldsOf,
  isAbsent,
  isHollow,
  isObject,
  isZero,
  itemsOf,
  type Json,
  type JsonObject,
  type Maybe,
} from '../../json/value';
import { STANDARD_ADDITIONS } from '../intent/built-in';
import type { Intent } from '../intent/intent';
import { ruleAt } from '../intent/rules';
import { unrecordedPart } from '../ownership/owned';
import { isUnlisted } from '../schema/shape';
import { looksRespelt, provenRespelling } from '../schema/spelling';
import { align, alignExactly, itemAt, orderOf, unaligned } from '../walk/align';
import { covers, isFilledIn } from '../walk/covers';
import { enterField, enterItem, ignoredBy, isComputed, withoutIgnored, type Place } from '../walk/place';
import { findingAt, type Finding, type FindingCode } from './finding';
import { leftoversIn, type Defaults, type PossibleDefault } from './leftovers';
import { plansNoChange } from './plan';

/**
 * Someone adds `hostNetwork`, which an apply would remove. The provider plans nothing for an undeclared field, so it
 * is given a prior manifest with `value` at `path`, and plans that to leave.
 */
export interface Reveal {
  readonly path: Path;
  readonly value: Maybe;
}

/** The values that stand beside a declared one. */
export interface Sides {
  readonly live: Maybe;
  readonly dry: Maybe;
  /** As the state has it. */
  readonly recorded: Maybe;
  /** The live value's own path. A sidecar in front gives the first declared container the index 1. */
  readonly livePath: Path;
  /** This lies in an atomic value that another manager has filled in, and that an apply sends as it is. */
  readonly filledIn?: boolean;
}

const sidesOf = ({ live, dry, recorded, livePath, filledIn }: Sides, key: string): Sides => ({
  live: field(live, key),
  dry: field(dry, key),
  recorded: field(recorded, key),
  livePath: [...livePath, key],
  filledIn,
});

/**
 * Walks the declared, the live and the dry-run object together. Each method returns what the provider is shown at its
 * place: the declared value where an apply would change nothing, and the live value everywhere else.
 */
export class Comparison {
  readonly findings: Finding[] = [];
  readonly reveals: Reveal[] = [];
  readonly possibleDefaults: PossibleDefault[] = [];
  /** A missing `false` was taken for omitted, or a port's `TCP` for a default. A dry run could overturn that. */
  presumed = false;
  private readonly subject: ObjectRef;
  private drifts = 0;
  private underComputed = false;
  /** What a lost update left under the computed field at hand, by its live path. */
  private readonly unrecorded: Path[] = [];

  /** Without a dry run (`judged`), only local proofs hide anything. */
  constructor(
    private readonly intent: Intent,
    private readonly judged: boolean,
    private readonly defaults?: Defaults,
  ) {
    this.subject = refOf(intent.declared);
  }

  object(declared: JsonObject, sides: Sides, place: Place): JsonObject {
    const wanted = mapFields(declared, (value, key) => {
      const [at, beside] = [enterField(place, key), sidesOf(sides, key)];
      return place.shape.preserves && isUnlisted(place.shape, key)
        ? this.preserved(value, beside, at)
        : this.value(value, beside, at);
    });
    const undeclared = fieldsOf(sides.live).filter(([key, value]) => value !== null && !Object.hasOwn(declared, key));
    const extra = undeclared.map(([key, value]): [string, Maybe] => {
      const [at, beside] = [enterField(place, key), sidesOf(sides, key)];
      const providerKeepsIt = place.shape.form === 'struct' || this.underComputed;
      return [key, providerKeepsIt ? this.unplanned(value, beside, at) : this.added(value, beside, at)];
    });
    return fromEntries([...fieldsOf(wanted), ...extra]);
  }

  private value(declared: Json, given: Sides, place: Place): Maybe {
    const { live, dry } = given;
    if (ignoredBy(place)) {
      if (!equal(declared, live)) this.noteIgnored(place, declared, live);
      return declared;
    }
    if (isComputed(place) && !this.underComputed) return this.computed(declared, given, place);
    if (isAbsent(live)) return this.missing(declared, given, place);
    const sides = !this.intent.force && isFilledIn(declared, live, dry, place) ? { ...given, filledIn: true } : given;
    if (isObject(declared) && isObject(live)) return this.object(declared, sides, place);
    if (Array.isArray(declared) && Array.isArray(live)) return this.list(declared, live, sides, place);
    if (declared === live) return live;

    const respelling = provenRespelling(declared, live, place.shape);
    if (respelling || this.wouldStay(sides)) {
      const code = respelling ?? (looksRespelt(declared, live) ? 'server-spelling' : 'overridden');
      this.note(code, place, declared, live);
      return declared;
    }
    // Someone turned port 80 into "80". The state holds both as text, so the provider would see no change.
    if (place.shape.form === 'int-or-string' && typeof live !== 'object' && declared === Number(live))
      this.reveal(place, undefined);
    return this.drift(place, declared, live);
  }

  /** `object` has no place for a field that the schema only preserves, so its drift has to show in `manifest`. */
  private preserved(declared: Json, sides: Sides, place: Place): Maybe {
    const [driftsBefore, revealsBefore] = [this.drifts, this.reveals.length];
    const shown = this.value(declared, sides, place);
    if (this.drifts === driftsBefore) return shown;
    this.reveals.length = revealsBefore;
    this.reveal(place, shown);
    return shown;
  }

  /** A label has changed. Under `computed_fields` the provider plans nothing, so it reads the truth, and tfk warns. */
  private computed(declared: Json, sides: Sides, place: Place): Maybe {
    this.underComputed = true;
    this.value(declared, sides, place);
    this.underComputed = false;
    if (isAbsent(sides.live)) return undefined;
    const below = this.unrecorded.splice(0).map((path) => path.slice(sides.livePath.length));
    return withoutIgnored(below.reduceRight(without, sides.live), place);
  }

  private missing(declared: Json, sides: Sides, place: Place): Maybe {
    // Built-in kinds and all metadata leave out `false` and `0`. A custom resource stores them.
    const mayBeOmitted = isZero(declared) && (!this.intent.shape.custom || place.path[0] === 'metadata');
    const presumed = mayBeOmitted && place.owners.terraform && (!this.judged || this.underComputed);
    this.presumed ||= presumed && !this.underComputed;
    const partsDiffer = place.rules.length > 0 || place.computed.length > 0;
    const inField = typeof place.path.at(-1) === 'string';
    if (!presumed && partsDiffer && inField && isObject(declared) && !isZero(declared)) {
      return unlessEmpty(this.object(declared, sides, place));
    }
    if (presumed || this.wouldStay(sides) || (this.underComputed && isHollow(declared))) {
      this.note(mayBeOmitted ? 'omitted-zero' : 'pruned', place, declared, undefined);
      return declared;
    }
    // In the state, a struct that is absent looks like one that is empty: `emptyDir = {}`.
    if (place.shape.form === 'struct' && isHollow(declared)) this.reveal(place, undefined);
    return this.drift(place, declared, undefined);
  }

  private list(declared: Json[], live: Json[], sides: Sides, place: Place): Json[] {
    const [driftsBefore, revealsBefore] = [this.drifts, this.reveals.length];
    const [dry, recorded] = [itemsOf(sides.dry), itemsOf(sides.recorded)];
    const inLive = align(declared, live, place.shape);
    const inDry = equal(live, dry) ? inLive : align(declared, dry, place.shape);
    const inRecorded = align(declared, recorded, place.shape);
    const beside = (index: number | undefined, dryItem: Maybe, recordedItem?: Maybe): Sides => ({
      live: itemAt(live, index),
      dry: dryItem,
      recorded: recordedItem,
      livePath: [...sides.livePath, index ?? -1],
      filledIn: sides.filledIn,
    });
    const wanted = declared.map((item, index) => {
      const itemSides = beside(inLive[index], itemAt(dry, inDry[index]), itemAt(recorded, inRecorded[index]));
      return this.value(item, itemSides, enterItem(place, index, itemSides.live ?? item, live));
    });

    const extra = unaligned(live, inLive);
    const dryExtra = unaligned(dry, inDry).map(([, item]) => item);
    const extraItems = extra.map(([, item]) => item);
    const staying = alignExactly(extraItems, dryExtra);
    const removed = extra.flatMap(([index, item], at) => {
      const shown = this.added(item, beside(index, itemAt(dryExtra, staying[at])), enterItem(place, index, item, live));
      return shown === undefined ? [] : [{ position: index, shown }];
    });

    const order = orderOf(inLive, inLive);
    if (order.some((index, at) => index < (order[at - 1] ?? 0))) {
      if (this.judged && equal(orderOf(inLive, inDry), orderOf(inDry, inLive))) {
        this.note('server-order', place, undefined, undefined);
      } else this.drift(place, declared, live);
    }
    if (this.drifts === driftsBefore) return wanted.filter((item) => item !== undefined);
    const kept = wanted.flatMap((shown, index) =>
      shown === undefined ? [] : [{ position: inLive[index] ?? index, shown }],
    );
    const items = [...kept, ...removed].toSorted((a, b) => a.position - b.position).map(({ shown }) => shown);
    // Port 53 is declared, and the cluster has only port 53 over UDP. The provider does not compare the undeclared
    // protocol, and would take one for the other.
    if (this.reveals.length === revealsBefore && plansNoChange(declared, items, place.shape)) {
      for (const [index, item] of items.entries()) {
        if (inLive[index] !== index) this.reveal(enterItem(place, index, item, items), item);
      }
    }
    return items;
  }

  /** An undeclared key or item, which the provider would plan to remove. */
  private added(live: Json, sides: Sides, place: Place): Maybe {
    if (ignoredBy(place)) return this.noteIgnored(place, undefined, live);
    if (this.underComputed) return this.unplanned(live, sides, place);
    if (!sides.filledIn && !this.wouldStay(sides)) return this.drift(place, undefined, live);
    if (this.noteLeftovers(live, sides, place, true) || ruleAt(STANDARD_ADDITIONS, this.subject, place.aliases))
      return undefined;
    return this.note('server-addition', place, undefined, live);
  }

  /** An undeclared value for which the provider plans nothing, even if an apply would remove it. */
  private unplanned(live: Json, sides: Sides, place: Place): Maybe {
    if (ignoredBy(place)) return this.noteIgnored(place, undefined, live);
    const shown = withoutIgnored(live, place, (at, value) => this.noteIgnored(at, undefined, value));
    if (equal(live, place.shape.default)) return shown;

    const unsent = this.unsentPart(shown, sides, place);
    if (unsent === undefined || this.wouldStay(sides)) {
      this.noteLeftovers(shown, sides, place, false);
    } else if (!this.judged && place.inAtomic && place.owners.terraform && covers(sides.recorded, shown, place.shape)) {
      // Most likely a default, such as a port's protocol, for it was there after the last apply.
      this.presumed = true;
    } else {
      this.reveals.push({ path: place.path, value: unsent });
      this.drifts++;
      this.note(this.judged ? 'drift' : 'unproven', place, undefined, live);
      if (place.inAtomic) return shown;
      // Once the state had what a lost update left, nothing would tell it from what plain Terraform sent back.
      if (this.underComputed) this.unrecorded.push(sides.livePath);
      return sides.recorded;
    }
    return shown;
  }

  /** What an apply may remove: an undeclared key in an atomic list's item, or a field that a lost update left. */
  private unsentPart(live: Json, sides: Sides, place: Place): Maybe {
    if (place.inAtomic) return sides.filledIn || this.underComputed ? undefined : live;
    if (!this.intent.recorded || (this.underComputed && place.owners.other)) return undefined;
    return unrecordedPart(live, sides.recorded, place);
  }

  /** Whether any of an undeclared value that no apply removes is a hand edit or a former owner's leftover. */
  private noteLeftovers(live: Json, sides: Sides, place: Place, asOne: boolean): boolean {
    if (!place.owners.person && !place.owners.former) return false;
    // kubectl edits one toleration, and so owns the list with its defaults. What outlives a forced apply is the server's.
    if (place.inAtomic && !this.underComputed && (!sides.filledIn || this.wouldStay(sides))) return false;
    const isItem = typeof place.path.at(-1) === 'number';
    const judged = isItem || place.inAtomic ? undefined : this.defaults?.get(toPointer(place.steps));
    const leftovers = leftoversIn(live, place, { asOne, judged, certain: asOne || (place.inAtomic && this.judged) });
    if (place.inAtomic) this.presumed = true;
    else if (!isItem && (leftovers.length > 0 || place.owners.former))
      this.possibleDefaults.push({ rulePath: toPointer(place.steps), livePath: sides.livePath });
    for (const leftover of leftovers) this.note(leftover.code, leftover.place, undefined, leftover.live);
    return leftovers.length > 0;
  }

  private wouldStay({ live, dry }: Sides): boolean {
    return this.judged && !this.underComputed && equal(live, dry);
  }

  private drift(place: Place, declared: Maybe, live: Maybe): Maybe {
    if (!this.underComputed) this.drifts++;
    this.note(this.underComputed ? 'computed' : this.judged ? 'drift' : 'unproven', place, declared, live);
    return live;
  }

  private reveal({ path }: Place, value: Maybe): void {
    if (!this.underComputed) this.reveals.push({ path, value });
  }

  private noteIgnored(place: Place, declared: Maybe, live: Maybe): undefined {
    return this.note(ignoredBy(place)?.source ? 'ignored' : 'built-in', place, declared, live);
  }

  private note(code: FindingCode, place: Place, declared: Maybe, live: Maybe): undefined {
    this.findings.push(findingAt(this.subject, place, code, declared, live));
    return undefined;
  }
}
