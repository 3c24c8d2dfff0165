import { align, alignExactly, itemAt, orderOf, unaligned } from './align';
import type { Finding, Rule } from './finding';
import type { ObjectRef } from './intent';
import {
  equal,
  field,
  fieldsOf,
  isAbsent,
  isHollow,
  isObject,
  isZero,
  itemsOf,
  mapFields,
  objectOf,
  unlessEmpty,
  type Json,
  type JsonObject,
  type Maybe,
} from './json';
import type { Path } from './path';
import { enterField, enterItem, ignoredBy, isComputed, withoutIgnored, type Place } from './place';
import { plansNoChange } from './plan';
import { looksRespelt, provenRespelling } from './spelling';

/** Drift that the provider would not plan. Setting `path` in the state's manifest to `value` makes it show. */
export interface Reveal {
  readonly path: Path;
  readonly value: Maybe;
}

/**
 * Walks the declared, the live and the dry-run object together. Each method returns what the provider is shown at its
 * place: the declared value where an apply would change nothing, and the live value everywhere else.
 */
export class Comparison {
  readonly findings: Finding[] = [];
  readonly reveals: Reveal[] = [];
  private drifts = 0;
  private underComputed = false;

  /** Without a dry run (`judged`), only local proofs hide anything. */
  constructor(
    private readonly subject: ObjectRef,
    private readonly judged: boolean,
  ) {}

  object(declared: JsonObject, live: Maybe, dry: Maybe, place: Place): JsonObject {
    const wanted = mapFields(declared, (value, key) =>
      this.value(value, field(live, key), field(dry, key), enterField(place, key)),
    );
    const undeclared = fieldsOf(live).filter(([key, value]) => value !== null && !Object.hasOwn(declared, key));
    const extra = undeclared.map(([key, value]): [string, Maybe] => {
      const at = enterField(place, key);
      const providerKeepsIt = place.shape.form === 'struct' || this.underComputed;
      return [
        key,
        providerKeepsIt ? this.unplanned(value, field(dry, key), at) : this.added(value, field(dry, key), at),
      ];
    });
    return objectOf([...fieldsOf(wanted), ...extra]);
  }

  private value(declared: Json, live: Maybe, dry: Maybe, place: Place): Maybe {
    if (ignoredBy(place)) {
      if (!equal(declared, live)) this.noteIgnored(place, declared, live);
      return declared;
    }
    if (isComputed(place) && !this.underComputed) return this.computed(declared, live, place);
    if (isAbsent(live)) return this.missing(declared, dry, place);
    if (isObject(declared) && isObject(live)) return this.object(declared, live, dry, place);
    if (Array.isArray(declared) && Array.isArray(live)) return this.list(declared, live, itemsOf(dry), place);
    if (declared === live) return live;

    const respelling = provenRespelling(declared, live, place.shape);
    if (!respelling && !this.wouldStay(live, dry)) return this.drift(place, declared, live);
    this.note(respelling ?? (looksRespelt(declared, live) ? 'server-spelling' : 'overridden'), place, declared, live);
    return declared;
  }

  /** The provider plans no change here whatever it reads, so it reads the truth, and differences become warnings. */
  private computed(declared: Json, live: Maybe, place: Place): Maybe {
    this.underComputed = true;
    this.value(declared, live, undefined, place);
    this.underComputed = false;
    return isAbsent(live) ? undefined : withoutIgnored(live, place);
  }

  private missing(declared: Json, dry: Maybe, place: Place): Maybe {
    const omitted = isZero(declared) && place.owners.terraform;
    const partsDiffer = place.rules.length > 0 || place.computed.length > 0;
    if (!omitted && partsDiffer && typeof place.path.at(-1) === 'string' && isObject(declared) && !isHollow(declared)) {
      return unlessEmpty(this.object(declared, undefined, dry, place));
    }
    if (omitted || this.wouldStay(undefined, dry) || (this.underComputed && isHollow(declared))) {
      this.note(isZero(declared) ? 'omitted-zero' : 'pruned', place, declared, undefined);
      return declared;
    }
    // In the state, a struct that is absent looks like one that is empty: `emptyDir = {}`.
    if (place.shape.form === 'struct' && isHollow(declared)) this.reveal(place, undefined);
    return this.drift(place, declared, undefined);
  }

  private list(declared: Json[], live: Json[], dry: Json[], place: Place): Json[] {
    const [driftsBefore, revealsBefore] = [this.drifts, this.reveals.length];
    const inLive = align(declared, live, place.shape);
    const inDry = equal(live, dry) ? inLive : align(declared, dry, place.shape);
    const wanted = declared.map((item, index) => {
      const [liveItem, dryItem] = [itemAt(live, inLive[index]), itemAt(dry, inDry[index])];
      return this.value(item, liveItem, dryItem, enterItem(place, index, liveItem ?? item));
    });

    const extra = unaligned(live, inLive);
    const dryExtra = unaligned(dry, inDry).map(([, item]) => item);
    const extraItems = extra.map(([, item]) => item);
    const staying = alignExactly(extraItems, dryExtra);
    const removed = extra.flatMap(([index, item], at) => {
      const shown = this.added(item, itemAt(dryExtra, staying[at]), enterItem(place, index, item));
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
    // Another item can pass for the declared one, where they differ in an undeclared key: port 53 over UDP.
    if (this.reveals.length === revealsBefore && plansNoChange(declared, items, place.shape)) {
      for (const [index, item] of items.entries()) {
        if (inLive[index] !== index) this.reveal(enterItem(place, index, item), item);
      }
    }
    return items;
  }

  /** An undeclared key or item, which the provider would plan to remove. */
  private added(live: Json, dry: Maybe, place: Place): Maybe {
    if (ignoredBy(place)) return this.noteIgnored(place, undefined, live);
    if (this.underComputed) return this.unplanned(live, dry, place);
    if (!this.wouldStay(live, dry)) return this.drift(place, undefined, live);
    // Inside an atomic value, what outlives an apply was put there by the server, whoever wrote last.
    return this.note(place.owners.person && !place.inAtomic ? 'hand-edit' : 'server-addition', place, undefined, live);
  }

  /** An undeclared value for which the provider plans nothing. */
  private unplanned(live: Json, dry: Maybe, place: Place): Maybe {
    if (ignoredBy(place)) return this.noteIgnored(place, undefined, live);
    const shown = withoutIgnored(live, place, (at, value) => this.noteIgnored(at, undefined, value));
    const isDefault = equal(live, place.shape.default);
    if (!place.inAtomic || this.underComputed) {
      if (!isDefault) this.noteHandEdits(shown, place);
    } else if (!place.owners.terraform && !isDefault && !this.wouldStay(live, dry)) {
      this.reveal(place, shown);
      this.drift(place, undefined, live);
    }
    return shown;
  }

  private noteHandEdits(live: Json, place: Place): void {
    if (!place.owners.person || place.owners.terraformWhole) return;
    if (!isObject(live) || place.inAtomic || place.shape.atomic) {
      this.note('hand-edit', place, undefined, live);
    } else if (place.owners.personWrote && place.shape.form !== 'map' && isHollow(live)) {
      this.note('hand-edit', place, undefined, live);
    } else for (const [key, value] of fieldsOf(live)) this.noteHandEdits(value, enterField(place, key));
  }

  private wouldStay(live: Maybe, dry: Maybe): boolean {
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

  private note(rule: Rule, place: Place, declared: Maybe, live: Maybe): undefined {
    const manager = rule === 'hand-edit' ? place.owners.person : place.owners.other;
    const finding = { object: this.subject, path: place.path, rule, declared, live, manager };
    this.findings.push({ ...finding, ignoredBy: ignoredBy(place) });
    return undefined;
  }
}
