import { refOf } from '../../identity/id';
import { mapFields, unlessEmpty } from '../../json/build';
import { equal, field, isAbsent, isObject, itemsOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import type { Intent } from '../intent/intent';
import { foldPlace, foldSecret, unfoldFindings, unfoldWrite } from '../intent/secret';
import { contentOf, declaresSecret, rootPlace } from '../intent/subject';
import { ownedPart, unrecordedPart } from '../ownership/owned';
import { isWhole } from '../schema/shape';
import { provenRespelling } from '../schema/spelling';
import { findingAt, type Finding, type FindingCode } from '../view/finding';
import { align, itemAt, nameOfItem, unaligned } from '../walk/align';
import { covers, isEdited, isFilledIn } from '../walk/covers';
import { allocations, isRenamed, lineage } from '../walk/lineage';
import { enterField, enterItem, ignoredBy, isComputed, withoutIgnored, type Place } from '../walk/place';

/** What an apply sends. */
export interface Patch {
  readonly body: JsonObject;
  /** `tcp` is declared as before, and an operator owns `TCP`. A dry run tells if sending theirs avoids a conflict. */
  readonly contested: boolean;
  /** The edits that it leaves out, and the other managers' values that it replaces unseen. */
  readonly findings: readonly Finding[];
}

/** The body of a real apply. `dryRun` is the result of a forced dry run of this write, if there was one. */
export function buildWrite(intent: Intent, live: JsonObject | undefined, dryRun?: JsonObject): Patch {
  const { declared } = intent;
  const builder = new WriteBuilder(intent, dryRun !== undefined);
  const prior = live && intent.prior;
  const root = rootPlace(intent, live);
  const sides = { live: live && contentOf(live), dry: dryRun, recorded: intent.recorded };
  if (!declaresSecret(intent)) {
    const body = builder.object(declared, { ...sides, prior }, root);
    return { body, contested: builder.contested, findings: builder.findings };
  }
  const place = foldPlace(root, declared);
  const folded = builder.object(foldSecret(declared), { ...sides, prior: prior && foldSecret(prior) }, place);
  const findings = unfoldFindings(builder.findings, declared, prior);
  return { body: unfoldWrite(folded, declared, live, place), contested: builder.contested, findings };
}

/** The body of the dry run that asks what a forced apply of the unchanged manifest would do. */
export function buildDryRun(intent: Intent, live: JsonObject): JsonObject {
  return buildWrite({ ...intent, prior: intent.declared, force: true }, live).body;
}

/** The values that stand beside a declared one. */
interface WriteContext {
  readonly prior: Maybe;
  readonly live: Maybe;
  readonly dry: Maybe;
  readonly recorded: Maybe;
}

const NEW: WriteContext = { prior: undefined, live: undefined, dry: undefined, recorded: undefined };

const sidesOf = ({ prior, live, dry, recorded }: WriteContext, key: string): WriteContext => ({
  prior: field(prior, key),
  live: field(live, key),
  dry: field(dry, key),
  recorded: field(recorded, key),
});

class WriteBuilder {
  contested = false;
  readonly findings: Finding[] = [];

  constructor(
    private readonly intent: Intent,
    private readonly judged: boolean,
  ) {}

  object(declared: JsonObject, sides: WriteContext, place: Place): JsonObject {
    const carried = mapFields(sides.live, (_, key) =>
      Object.hasOwn(declared, key) ? undefined : this.undeclared(sidesOf(sides, key), enterField(place, key), place),
    );
    const wanted = mapFields(declared, (value, key) => this.value(value, sidesOf(sides, key), enterField(place, key)));
    return { ...carried, ...wanted };
  }

  private value(declared: Json, sides: WriteContext, place: Place): Maybe {
    const { prior, live } = sides;
    const isUnedited = isComputed(place) && equal(declared, prior) && !this.isLost(sides, place);
    if ((ignoredBy(place) && !this.edited(declared, sides, place)) || isUnedited) {
      return equal(declared, live) ? declared : leaveAsItIs(live, place);
    }
    if (provenRespelling(declared, live, place.shape) && place.owners.other) return live;
    const whole = isWhole(place.shape, declared);
    if (whole && ignoredBy(place)) {
      const theirs = place.owners.other && !isAbsent(live) && !equal(declared, live);
      return theirs ? this.notWritten(declared, live, place) : declared;
    }

    let built = declared;
    if (isObject(declared)) built = this.object(declared, sides, place);
    else if (Array.isArray(declared)) built = this.list(declared, sides, place);
    if (!whole || place.inAtomic || !place.owners.other || isAbsent(live) || equal(built, live)) return built;
    if (this.imported || !this.edited(declared, sides, place)) this.contested = true;
    return this.againstOwner(declared, built, sides, place);
  }

  private get imported(): boolean {
    return !this.intent.prior;
  }

  private edited(declared: Json, { prior, live }: WriteContext, { shape, inAtomic, owners }: Place): boolean {
    // After an import, whatever else Terraform alone holds in a selector has left the manifest.
    if (this.imported && !inAtomic && isWhole(shape, declared) && owners.terraformAlone) return !equal(declared, live);
    return isEdited(declared, prior, live, shape, this.imported);
  }

  /** Another manager owns this value, and holds something else than `built`. */
  private againstOwner(declared: Json, built: Json, { prior, live, dry, recorded }: WriteContext, place: Place): Maybe {
    if (this.judged && equal(live, dry)) return live;
    const dropsNothing = covers(declared, withoutIgnored(prior ?? null, place), place.shape);
    if (!this.intent.force) {
      if (!dropsNothing || !isFilledIn(built, live, dry, place)) return built;
      // The other manager's value goes out as it is, so without what the manifest has gained at an ignored path inside it.
      const complete = [built, dry].some((wanted) => !isAbsent(wanted) && covers(live, wanted, place.shape));
      if (!complete && !equal(declared, prior)) this.note('not-written', declared, live, place);
      return live;
    }
    // The refresh hid an operator's `weight`, which goes now that force_conflicts is on or that the key is declared.
    const hidden = this.intent.newlyForced || (!this.imported && isAbsent(prior));
    if (hidden && !covers(recorded, withoutIgnored(live ?? null, place), place.shape))
      this.note('displaced', declared, live, place);
    return built;
  }

  private list(declared: Json[], sides: WriteContext, place: Place): Json[] {
    const { shape } = place;
    const [live, dry, recorded] = [itemsOf(sides.live), itemsOf(sides.dry), itemsOf(sides.recorded)];
    // After an import, each item that the cluster has counts as declared before.
    const { imported } = this;
    const prior = imported ? live : itemsOf(sides.prior);
    const origins = imported && !shape.keys ? align(declared, live, shape, false) : lineage(declared, prior, shape);
    const priorInLive = align(prior, live, shape).map((at, index) =>
      // Position alone may pair `a`, which someone removed, with the `z` that they added.
      shape.keys || nameOfItem(prior[index]) === nameOfItem(itemAt(live, at)) ? at : undefined,
    );
    const byKey = shape.keys && align(declared, live, shape);
    const [inDry, inRecorded] = [align(declared, dry, shape), align(declared, recorded, shape)];

    const wanted = declared.map((item, index) => {
      const origin = origins[index];
      const [before, livePosition] = [itemAt(prior, origin), origin === undefined ? undefined : priorInLive[origin]];
      const same = origin !== undefined && !isRenamed(item, before, shape);
      const position = byKey ? byKey[index] : same ? livePosition : undefined;
      const at = enterItem(place, index, itemAt(live, position) ?? item, live);
      const itemSides = {
        prior: same && !imported ? before : undefined,
        live: itemAt(live, position),
        dry: itemAt(dry, inDry[index]),
        recorded: itemAt(recorded, inRecorded[index]),
      };
      // Someone deleted the item. It comes back whole, its ignored fields too, unless it is itself ignored and unedited.
      const comesBack = position === undefined && !(ignoredBy(at) && equal(item, itemSides.prior));
      const value = this.value(item, comesBack ? NEW : itemSides, at);
      const allocated = same ? {} : allocations(item, itemAt(live, livePosition), declared, shape);
      return { position, value: isObject(value) ? { ...allocated, ...value } : value };
    });

    const priorAt = new Map(imported ? [] : priorInLive.map((at, index) => [at, prior[index]]));
    const positions = wanted.map(({ position }) => position);
    const items = wanted.flatMap(({ value }) => (value === undefined ? [] : [value]));
    for (const [index, item] of unaligned(live, positions)) {
      const at = enterItem(place, index, item, live);
      if (!ignoredBy(at)) continue;
      const kept = priorAt.has(index) ? this.removedWhole(item, at) : leaveAsItIs(item, at);
      if (kept !== undefined) items.splice(index, 0, kept);
    }
    return items;
  }

  private undeclared(sides: WriteContext, place: Place, parent: Place): Maybe {
    const { prior, live } = sides;
    if (!isAbsent(prior)) return this.removed(prior, live, place);
    if (ignoredBy(place) || place.inAtomic || parent.shape.form !== 'struct') return ignoredWithin(live, place);
    // Plain Terraform sends back all that it reads, and so owns a Job's selector, which an apply may not drop.
    return this.isLost(sides, place) ? ignoredWithin(live, place) : ownedPart(live, place);
  }

  /** Whether the live value holds something of an update whose answer was lost. */
  private isLost({ live, recorded }: WriteContext, place: Place): boolean {
    return this.intent.recorded !== undefined && unrecordedPart(live, recorded, place) !== undefined;
  }

  /** A probe has left the manifest. Its defaults go with it, for `periodSeconds` alone is no valid probe. */
  private removed(prior: Json, live: Maybe, place: Place): Maybe {
    if (isAbsent(live) || place.rules.length === 0) return undefined;
    if (Array.isArray(prior) && !isWhole(place.shape, prior))
      return unlessEmpty(this.list([], { ...NEW, prior, live }, place));
    if (!isObject(prior) || place.inAtomic || place.shape.atomic)
      return ignoredBy(place) && this.removedWhole(live, place);
    const kept = mapFields(live, (value, key) => {
      const [before, at] = [field(prior, key), enterField(place, key)];
      return isAbsent(before) ? ignoredWithin(value, at) : this.removed(before, value, at);
    });
    return unlessEmpty(kept);
  }

  private removedWhole(live: Json, place: Place): Maybe {
    return place.owners.other ? this.notWritten(undefined, live, place) : undefined;
  }

  private notWritten(declared: Maybe, live: Maybe, place: Place): Maybe {
    this.note('not-written', declared, live, place);
    return leaveAsItIs(live, place);
  }

  private note(code: FindingCode, declared: Maybe, live: Maybe, place: Place): void {
    this.findings.push(findingAt(refOf(this.intent.declared), place, code, declared, live));
  }
}

function leaveAsItIs(live: Maybe, place: Place): Maybe {
  return place.inAtomic ? live : ownedPart(live, place);
}

function ignoredWithin(live: Maybe, place: Place): Maybe {
  if (ignoredBy(place)) return leaveAsItIs(live, place);
  if (place.rules.length === 0 || !isObject(live)) return undefined;
  return unlessEmpty(mapFields(live, (value, key) => ignoredWithin(value, enterField(place, key))));
}
