import { refOf } from '../../identity/id';
import { overlap, without, type Path } from '../../json/path';
import { equal, type Json, type JsonObject } from '../../json/value';
import { attributesIn, jsonIn, plainJson, type Attributes } from '../../plugin/cty';
import { filledFrom } from '../../plugin/cty-repeat';
import { objectIn } from '../../reconcile/target';
import { contentOf } from '../../rewrite/intent/subject';
import { FREE } from '../../rewrite/schema/shape';
import { asObject } from '../../rewrite/typed/attributes';
import type { Edit } from '../../rewrite/typed/edits';
import { shortfallOf, type Shortfall } from '../../rewrite/typed/outcome';
import { shownIn } from '../../rewrite/typed/shown';
import { sideEffectsOf } from '../../rewrite/typed/side-effects';
import { CATEGORIES, findingAt, type Finding } from '../../rewrite/view/finding';
import { follow } from '../../rewrite/walk/item-name';
import type { Rehearsal } from './rehearse';
import { isSame } from './values';
import { withoutTaken, type SentUpdate } from './write';

export const BOOKKEEPING = [['status'], ['metadata', 0, 'resource_version'], ['metadata', 0, 'generation']];
const settingsOf = (state: Attributes | undefined): Json => BOOKKEEPING.reduce<Json>(without, plainJson(state));

export function changesObject({ live, reply }: SentUpdate): boolean {
  const result = objectIn(reply);
  return !result || !equal(contentOf(result), contentOf(live));
}

/** Where an update, rehearsed or real, does not do what its plan shows. `shown` is the plan as the user sees it. */
export function shortfallOfUpdate(
  { request, update, after }: Rehearsal,
  shown: Attributes,
  foreseen = shown,
): Shortfall {
  const { live, root, sent, paths } = update;
  const result = objectIn(update.reply);
  if (!root || !result || !after) return { findings: [], losers: new Set() };
  const [object, { shape }] = [refOf(live), root];
  const before = attributesIn(request.prior);
  const inApi = (state?: Attributes) => asObject(settingsOf(state), shape);
  const change = { before: inApi(before), after: inApi(filledFrom(shown, after) as Attributes), beside: inApi(after) };
  const { findings, losers } = shortfallOf(object, { ...change, place: root }, paths);

  const [from, to, beside] = [withoutTaken(live, request, root), sent ?? live, result].map(withoutBookkeeping);
  const plan = shownIn(jsonIn(request.prior), plainJson(foreseen), jsonIn(request.config), shape);
  const effects = sideEffectsOf({ place: root, before: from, after: to, beside }, plan);
  // A new revision is all that a plan can show of write-only values.
  const rotates = Object.keys(shown).some(
    (name) => name.endsWith('_wo_revision') && !isSame(shown[name] ?? null, before?.[name] ?? null),
  );
  const unplanned = effects
    .filter(({ place }) => !rotates || place.path[0] !== 'data')
    .map((effect) => findingAt(object, effect.place, 'unplanned', effect.beside, effect.before));
  const told = (finding: Finding) => update.unwritten.some(({ path }) => overlap(path, finding.path));
  return { findings: [...update.unwritten, ...findings.filter((each) => !told(each)), ...unplanned], losers };
}

const withoutBookkeeping = (object: JsonObject): JsonObject => ({ ...contentOf(object), apiVersion: null, kind: null });

/** The provider keeps labels of `kubernetes.io` out of a state that does not have them yet, as after an import. */
const FILTERED = ['labels', 'annotations'].map((map) => ['metadata', 0, map]);

/** The apply would change neither the object nor a setting, and has no edit to send. `mayBeRead` is of the state's labels. */
export function isIdle(
  { request, update, after }: Rehearsal,
  findings: readonly Finding[],
  edits: readonly Edit[] | undefined,
  mayBeRead: () => boolean,
): boolean {
  const [prior, shape] = [attributesIn(request.prior), update.root?.shape];
  if (!prior || !after || !shape || changesObject(update)) return false;
  // What overrides an edit today, an earlier step of the same apply may lift.
  const undone = findings.filter(
    ({ code }) => CATEGORIES[code] !== 'respelling' && !['not-sent', 'not-written', 'ignored'].includes(code),
  );
  if (undone.some(({ steps = [] }) => edits?.some(({ place }) => overlap(place.steps, steps)))) return false;
  // At the top stand the settings that only Terraform keeps, where `false` is not the same as unset.
  const switches = Object.entries(after).filter(([, value]) => typeof value === 'boolean');
  if (switches.some(([name, value]) => value !== prior[name])) return false;
  const editsMetadata = edits?.some(({ place }) => place.path[0] === 'metadata');
  const compared = (state: Attributes, but: Path[]) => asObject(but.reduce<Json>(without, settingsOf(state)), shape);
  const areAlike = (but: Path[]) => equal(compared(prior, but), compared(after, but));
  return areAlike([]) || (!editsMetadata && areAlike(FILTERED) && !mayBeRead());
}

/** The second plan lacks the first one's unknowns. So what the state now shows counts as shown, and only a declared value as lost. */
export function shortfallOfApply(applied: Required<Rehearsal>, planned: Attributes): Finding[] {
  const { shape } = applied.update.root ?? { shape: FREE };
  const config = asObject(jsonIn(applied.request.config), shape);
  const isLost = ({ code, steps = [] }: Finding) =>
    (code !== 'pruned' && code !== 'overridden') || follow(steps, config, shape);
  return shortfallOfUpdate(applied, planned, applied.after).findings.filter(isLost);
}
