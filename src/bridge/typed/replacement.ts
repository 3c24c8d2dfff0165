import { isDeepStrictEqual } from 'node:util';
import { startsWith, type Path } from '../../json/path';
import { isAbsent } from '../../json/value';
import { attributeOf, holdsUnknown, plainJson, type Attributes, type Raw } from '../../plugin/cty';
import type { AttributePath } from '../../plugin/tfplugin_pb';
import type { Edit } from '../../rewrite/typed/edits';
import { placeOf, undeclaredNestedBlocks } from '../../rewrite/typed/leftovers';
import type { Found, UpdateCall } from './call';
import type { Draft } from './draft';
import { rehearseCreate } from './rehearse';
import { liveAt } from './removals';
import { blocksOf, isEmpty, isSame, isTerraformsOwn, mapAttributes, rawAt, withRawAt } from './values';

/** A plan without the differences that a new object would not cure. */
export interface Spared {
  readonly planned: Attributes;
  /** The changes that are left, and that the provider takes for immutable. */
  readonly forced: readonly Path[];
}

/** People change these to have them run again. */
const RUN_ONCE = ['Job', 'Pod'];

const pathOf = ({ steps }: AttributePath): Path =>
  steps.map(({ attribute, key, index }) => attribute ?? key ?? Number(index));

/** What is left of a replacement to be tried as an update. Undefined if it stands. */
export async function spare(draft: Draft, call: UpdateCall): Promise<Spared | undefined> {
  const { prior } = call;
  const all = draft.plan.requiresReplace.map(pathOf).filter((path) => path.join() !== 'id');
  const isOtherObject = all.some(([top, , name]) => top === 'metadata' && /name/.test(String(name)));
  const found =
    all.length > 0 && !isOtherObject && !holdsUnknown(draft.config) && call.mayChangePlan && (await call.find());
  if (!found) return undefined;
  const runsOnce = RUN_ONCE.includes(found.object.kind);
  const removals = [...draft.removals, ...draft.withheld];
  const isRemoval = ({ place }: Edit) => removals.some((removal) => startsWith(place.steps, removal.place.steps));
  const isEdited = draft.edits?.some(
    (edit) => found.root.shape.fields?.has(String(edit.place.path[0])) && !isRemoval(edit),
  );
  if (runsOnce && isEdited) return undefined;

  const forcedIn = (planned: Attributes) => all.filter((path) => !isSame(rawAt(planned, path), rawAt(prior, path)));
  const defaults = all.filter((path) => isProvidersDefault(path, draft, found, call));
  let planned = defaults.reduce((rest, path) => withRawAt(rest, path, rawAt(prior, path)), draft.planned);
  const created =
    forcedIn(planned).length > 0 && (await rehearseCreate(draft.config, found, call).catch(() => undefined));
  if (created && !losesBlock(created, draft)) planned = withWhatWouldReturn(planned, prior, created);

  const forced = forcedIn(planned);
  const losesEdit = isEdited && isDeepStrictEqual(planned, prior) && created;
  return (runsOnce && forced.length > 0) || losesEdit ? undefined : { planned, forced };
}

/** The provider gives a claim template the namespace `default`. Neither the configuration nor kubectl's object has one. */
function isProvidersDefault(path: Path, { config }: Draft, found: Found, { prior }: UpdateCall): boolean {
  const isDeclaredBlock = rawAt(config, path.slice(0, -1)) !== null && rawAt(prior, path.slice(0, -1)) !== null;
  if (!isDeclaredBlock || rawAt(config, path) !== null || !isEmpty(rawAt(prior, path))) return false;
  return isAbsent(liveAt(placeOf(path, plainJson(prior), found.root), found));
}

/** A new object would lack a block that this one has from an earlier configuration. */
function losesBlock(created: Attributes, { config, planned }: Draft): boolean {
  const undeclared = undeclaredNestedBlocks(plainJson(config), plainJson(planned));
  return undeclared.some((path) => isEmpty(rawAt(created, path)) && !isEmpty(rawAt(created, path.slice(0, -1))));
}

/** The plan, with the prior value wherever a `created` object would get that again, as from a webhook. */
function withWhatWouldReturn(planned: Attributes, prior: Raw, created: Raw): Attributes {
  return mapAttributes(planned, (value, name) => {
    const [before, anew] = [attributeOf(prior, name), attributeOf(created, name)];
    if (isTerraformsOwn(name) || isDeepStrictEqual(value, before)) return value;
    if (isSame(before, anew)) return before;
    const blocks = blocksOf(value);
    if (blocks.length === 0 || [before, anew].some((other) => blocksOf(other).length !== blocks.length)) return value;
    return blocks.map((block, index) => withWhatWouldReturn(block, rawAt(before, [index]), rawAt(anew, [index])));
  });
}
