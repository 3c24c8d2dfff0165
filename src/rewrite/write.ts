import { align, isEdited, itemAt, unaligned } from './align';
import type { Intent } from './intent';
import {
  equal,
  field,
  isAbsent,
  isHollow,
  isObject,
  itemsOf,
  mapFields,
  unlessEmpty,
  type Json,
  type JsonObject,
  type Maybe,
} from './json';
import { ownedPart } from './owned';
import { enterField, enterItem, ignoredBy, isComputed, type Place } from './place';
import { foldPlace, foldSecret, unfoldWrite } from './secret';
import { isAtomic } from './shape';
import { provenRespelling } from './spelling';
import { contentOf, declaresSecret, rootPlace } from './subject';

export interface Write {
  readonly body: JsonObject;
  /** An unchanged declaration differs from a value that someone else owns. A dry run tells if that is only spelling. */
  readonly contested: boolean;
}

/** The body of a real apply. `dryRun` is the result of a forced dry run of this write, if there was one. */
export function buildWrite(intent: Intent, live: JsonObject | undefined, dryRun?: JsonObject): Write {
  return build(new WriteBuilder(intent.prior === undefined, dryRun !== undefined), intent, live, dryRun);
}

/** The body of the dry run that asks what an apply of the unchanged manifest would do. */
export function buildProbe(intent: Intent, live: JsonObject): JsonObject {
  return build(new WriteBuilder(false, false), { ...intent, prior: intent.declared }, live).body;
}

function build(builder: WriteBuilder, intent: Intent, live: JsonObject | undefined, dry?: JsonObject): Write {
  const { declared } = intent;
  const prior = live && intent.prior;
  const root = rootPlace(intent, live);
  const sides = { live: live && contentOf(live), dry };
  if (!declaresSecret(intent)) {
    return { body: builder.object(declared, { ...sides, prior }, root), contested: builder.contested };
  }
  const place = foldPlace(root, declared);
  const folded = builder.object(foldSecret(declared), { ...sides, prior: prior && foldSecret(prior) }, place);
  return { body: unfoldWrite(folded, declared, live, place), contested: builder.contested };
}

/** The values that stand beside a declared one. */
interface Sides {
  readonly prior: Maybe;
  readonly live: Maybe;
  readonly dry: Maybe;
  /** This lies in an atomic value, or in an item of one, that is declared otherwise than before. */
  readonly edited?: boolean;
}

const sidesOf = ({ prior, live, dry, edited }: Sides, key: string): Sides => ({
  edited,
  prior: field(prior, key),
  live: field(live, key),
  dry: field(dry, key),
});

class WriteBuilder {
  contested = false;

  constructor(
    private readonly imported: boolean,
    private readonly judged: boolean,
  ) {}

  object(declared: JsonObject, sides: Sides, place: Place): JsonObject {
    const carried = mapFields(sides.live, (_, key) =>
      Object.hasOwn(declared, key) ? undefined : this.undeclared(sidesOf(sides, key), enterField(place, key), place),
    );
    const wanted = mapFields(declared, (value, key) => this.value(value, sidesOf(sides, key), enterField(place, key)));
    return { ...carried, ...wanted };
  }

  private value(declared: Json, sides: Sides, place: Place): Maybe {
    const { prior, live, dry } = sides;
    const unchanged = () => equal(declared, prior);
    // While the live value is the one that was declared, there is nothing to protect.
    if ((ignoredBy(place) && !equal(prior, live)) || (isComputed(place) && unchanged())) {
      return equal(declared, live) ? declared : leaveAsItIs(live, place);
    }
    if (provenRespelling(declared, live, place.shape) && place.owners.other) return live;

    let built = declared;
    if (isObject(declared)) {
      const whole = place.shape.atomic || (place.inAtomic && typeof place.path.at(-1) === 'number');
      const edited = sides.edited || (whole && isEdited(declared, prior, live, this.imported));
      built = this.object(declared, { ...sides, edited }, place);
    } else if (Array.isArray(declared)) built = this.list(declared, sides, place);

    const ownedWhole = !place.inAtomic && (typeof declared !== 'object' || isAtomic(place.shape, declared));
    if (!ownedWhole || !place.owners.other || isAbsent(live) || equal(built, live)) return built;
    if (this.imported || unchanged()) this.contested = true;
    return this.judged && equal(live, dry) ? live : built;
  }

  private list(declared: Json[], sides: Sides, place: Place): Json[] {
    const [prior, live, dry] = [itemsOf(sides.prior), itemsOf(sides.live), itemsOf(sides.dry)];
    const inLive = align(declared, live, place.shape);
    const inDry = align(declared, dry, place.shape);
    const priorInLive = equal(prior, declared) ? inLive : align(prior, live, place.shape);
    const priorOf = new Map(priorInLive.map((index, at) => [index, prior[at]]));

    const wanted = declared.map((item, index) => {
      const priorItem = inLive[index] === undefined ? undefined : priorOf.get(inLive[index]);
      // Without keys, a new item may be aligned with a stranger, whose fields it must not take over.
      const stranger = !place.shape.keys && !this.imported && priorItem === undefined;
      const liveItem = stranger ? undefined : itemAt(live, inLive[index]);
      const itemSides = { edited: sides.edited, prior: priorItem, live: liveItem, dry: itemAt(dry, inDry[index]) };
      return this.value(item, itemSides, enterItem(place, index, liveItem ?? item));
    });
    const ignored = unaligned(live, inLive).map(([index, item]) => {
      const at = enterItem(place, index, item);
      return ignoredBy(at) ? leaveAsItIs(item, at) : undefined;
    });
    return [...wanted, ...ignored].filter((item) => item !== undefined);
  }

  private undeclared(sides: Sides, place: Place, parent: Place): Maybe {
    const { prior, live } = sides;
    if (ignoredBy(place)) return leaveAsItIs(live, place);
    if (!isAbsent(prior)) {
      // It left the manifest, and goes with the defaults in it, which may not be valid by themselves.
      const isStruct = place.shape.form === 'struct' && !place.shape.atomic && !place.inAtomic;
      return isStruct ? ignoredWithin(live, place) : undefined;
    }
    if (parent.shape.form !== 'struct') {
      // An operator's Go types pad a free-form list with `resources: {}`, and would at once do so again.
      return parent.shape.form === 'free' && place.inAtomic && !place.owners.person && isHollow(live)
        ? live
        : undefined;
    }
    // An edit outdates the defaults beside it. And sending what someone else wrote would make it Terraform's, and hide it.
    const dropped = place.inAtomic && (sides.edited || !(place.owners.terraform || this.imported));
    return dropped ? ignoredWithin(live, place) : leaveAsItIs(live, place);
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
