import { TAKE_FLAG } from '../../config/config';
import { refOf } from '../../identity/id';
import { overlap, toPointer, type Path } from '../../json/path';
import { equal, itemsOf, textOf } from '../../json/value';
import { plainJson, type Attributes } from '../../plugin/cty';
import { contentOf } from '../../rewrite/intent/subject';
import { Owners, type Claim } from '../../rewrite/ownership/owners';
import { takeRuleOver, wantedUnder } from '../../rewrite/takeover/take';
import { fieldPathFor, isWriteOnly, TYPED_MANAGER } from '../../rewrite/typed/attributes';
import { shownIn } from '../../rewrite/typed/shown';
import { straysIn, type Stray } from '../../rewrite/typed/strays';
import { findingAt, type Finding } from '../../rewrite/view/finding';
import type { UpdateCall } from './call';
import { askWithout } from './removals';

/** What a person has added and the plan would leave: warned of, or else `taken`, as is what any other named manager added. */
export async function handEditsOf(config: Attributes, planned: Attributes, call: UpdateCall): Promise<Finding[]> {
  const { block, seen } = call;
  if (!seen) return [];
  const given = block.command.mayTake && call.mayChangePlan ? block.config.take : [];
  const rules = given.filter(({ source }) => source !== TAKE_FLAG || !block.surroundings.savesEncryptedPlan);
  if (rules.length < given.length)
    block.report.notice('--take-from takes nothing from typed resources in an encrypted plan. Use a take rule.');
  const object = refOf(seen.live);
  const isWanted = ({ role, manager, indirect }: Claim) =>
    role === 'person' || (role !== 'terraform' && !indirect && takeRuleOver(rules, object, manager) !== undefined);
  if (!Owners.of(seen.live, TYPED_MANAGER, block.config.people, 'Update').claims.some(isWanted)) return [];
  const [found, created] = await Promise.all([call.find(), call.created(config)]);
  if (!found || !created) return [];

  const writeOnly = Object.fromEntries(Object.entries(config).filter(([name]) => isWriteOnly(name)));
  const declared = plainJson({ ...created, ...writeOnly });
  const shown = shownIn(plainJson(call.prior), plainJson(planned), declared, found.root.shape);
  const strays = straysIn(contentOf(found.live), shown, found.root, isWanted).filter((each) => !isHidden(each, call));
  // To remove a list's item would move the others, and no item is a default.
  const fields = strays.map(({ place }) => place).filter(({ path }) => typeof path.at(-1) === 'string');
  const answers = await askWithout(fields, found, call);

  // Terraform hides from the provider what the code declares there, so a stray may be declared after all.
  const mayTake = rules.length > 0 && strays.length > 0;
  const ignored = mayTake ? await block.surroundings.ignoredIn(call.request.typeName, object, []) : [];
  const isIgnored = (path: Path) => ignored.some((each) => overlap(fieldPathFor(each, found.root.shape), path));

  return strays.flatMap(({ place, live }): Finding[] => {
    const answer = answers.get(toPointer(place.steps));
    if (answer && equal(answer.restored, live)) return [];
    const managers = place.owners.claims.map(({ manager }) => manager);
    const takers = managers.map((manager) => takeRuleOver(rules, object, manager, place));
    const finding = findingAt(object, place, 'hand-edit', undefined, live);
    const isTaken = managers.every((manager) => wantedUnder(rules, object, block.config.accept)(manager, place, false));
    if (!isTaken) return place.owners.person ? [finding] : [];
    const stays = answer?.isRefused === true || isIgnored(place.path);
    return [{ ...finding, code: stays ? 'not-taken' : 'taken', manager: managers[0], takenBy: takers[0] }];
  });
}

/** The provider block's `ignore_labels` or `ignore_annotations` covers it. */
function isHidden({ place: { path } }: Stray, { block }: UpdateCall): boolean {
  const [top, map, key] = path;
  if (top !== 'metadata' || key === undefined) return false;
  return itemsOf(plainJson(block.settings[`ignore_${map}`])).some((pattern) => {
    try {
      return new RegExp(textOf(pattern)).test(String(key));
    } catch {
      // Only Go can read this pattern, so the key may be hidden.
      return true;
    }
  });
}
