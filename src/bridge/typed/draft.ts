import { isDeepStrictEqual } from 'node:util';
import { fromPointer } from '../../json/path';
import { equal, type Json } from '../../json/value';
import { attributesIn, dynamicValue, type Attributes } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import type { Response } from '../../plugin/protocol';
import { cursorsFor } from '../../rewrite/intent/rules';
import { TOKEN_SECRET } from '../../rewrite/intent/secret';
import { asObject } from '../../rewrite/typed/attributes';
import { editsIn, type Edit } from '../../rewrite/typed/edits';
import { Keeper } from '../../rewrite/typed/keep';
import { rulePathOf, type Finding } from '../../rewrite/view/finding';
import type { Place } from '../../rewrite/walk/place';
import type { Found, UpdateCall } from './call';
import { Mender, type Removal } from './mend';
import { outlineOf } from './outline';
import { writtenInCode, type LastApplied } from './private';
import { withoutFormerData, withPlainDataAgain } from './state';
import { isSame, rawAt, withRawAt } from './values';

/** The provider's plan of an update, corrected as far as that needs no dry run. Both plans of a run make one. */
export interface Draft {
  /** With what others hold at ignored paths, as if it were declared. */
  readonly config: Attributes;
  readonly plan: Response<'plan'>;
  readonly planned: Attributes;
  /** Undefined if tfk has not compared the configuration with the last one. */
  readonly edits?: readonly Edit[];
  readonly removals: readonly Removal[];
  /** The removals that would delete data, or what `ignore_changes` names. They are only warned of. */
  readonly withheld: readonly Removal[];
  readonly findings: readonly Finding[];
  readonly carried: LastApplied['carried'];
}

export async function draftOf(call: UpdateCall, plan: Response<'plan'>, planned: Attributes): Promise<Draft> {
  const { last, prior, config } = call;
  const carried = last?.carried ?? [];
  const asGiven: Draft = { config, plan, planned, removals: [], withheld: [], findings: [], carried };
  const isUnchanged = isDeepStrictEqual(planned, prior) && (!last || equal(last.config, call.outline));
  const found = !isUnchanged && call.mayChangePlan && (await call.find());
  if (!found) return asGiven;

  const [after, before, beside] = [call.outline, last?.config, outlineOf(prior)].map((each) =>
    asObject(each, found.root.shape),
  );
  const edits = last && editsIn({ place: found.root, before, after, beside });
  const kept = await withIgnoredKept({ ...asGiven, edits }, found, call);
  const created = !kept.plan.diagnostics.some(isError) && (await call.created(kept.config));
  if (!created) return kept;

  const mender = new Mender(last !== undefined);
  const sides = { config: kept.config, planned: kept.planned, created, prior, last: last && writtenInCode(last) };
  const mended = withPlainDataAgain(mender.block(sides, found.root), prior, config);
  // A token would be issued anew, and a write-only value takes the place of the plain one by itself.
  const keepsData = prior.type === TOKEN_SECRET || Boolean(config.data_wo_revision);
  const [removals, withheld]: [Removal[], Removal[]] = [[], []];
  for (const removal of mender.removals.filter(({ path }) => !keepsData || path[0] !== 'data'))
    ((await mayRemove(removal, found, call)) ? removals : withheld).push(removal);
  const corrected = isDeepStrictEqual(mended, prior) ? mended : withoutFormerData(mended);
  return { ...kept, planned: corrected, removals, withheld };
}

async function mayRemove(
  { path, place }: Removal,
  { object }: Found,
  { block, request }: UpdateCall,
): Promise<boolean> {
  if (place.path[0] === 'data') return false;
  return (await block.surroundings.ignoredIn(request.typeName, object, path)).length === 0;
}

async function withIgnoredKept(draft: Draft, found: Found, call: UpdateCall): Promise<Draft> {
  const { config, prior, request } = call;
  const keeper = new Keeper('attributes', found.object, draft.edits);
  const kept = keeper.keep(config as Json, { ...prior, status: null }, withCarriedRules(found, draft)) as Attributes;
  const carried = keeper.fromAtomicValues.flatMap((finding) => {
    const path = rulePathOf(finding);
    const managers = finding.ignoredBy?.managers ?? draft.carried.find((each) => each.path === path)?.managers;
    return managers ? [{ path, managers }] : [];
  });
  if (kept === config) return { ...draft, carried };
  const changed = Object.fromEntries(Object.entries(kept).filter(([name, value]) => value !== config[name]));
  const proposed = dynamicValue({ ...attributesIn(request.proposed), ...changed });
  const plan = await call.forward({ ...request, config: dynamicValue(kept), proposed });
  return { ...draft, config: kept, plan, planned: attributesIn(plan.state) ?? {}, findings: keeper.findings, carried };
}

/** What was left to a manager stays theirs for as long as the rule does. */
function withCarriedRules({ root, object }: Found, { carried }: Draft): Place {
  const rules = carried.flatMap(({ path, managers }) => {
    const named = root.rules.find(({ rule }) => rule.managers?.some((manager) => managers.includes(manager)));
    return named ? [{ ...named.rule, path: fromPointer(path), managers: undefined }] : [];
  });
  return { ...root, rules: [...root.rules, ...cursorsFor(object, rules)] };
}

/** What to remember once this plan is applied. A removal that it does not make stays to be made. */
export function lastAppliedAfter(planned: Attributes, draft: Draft, { last, outline }: UpdateCall): LastApplied {
  if (last && !draft.edits) return { ...last, isComplete: last.isComplete && equal(last.config, outline) };
  const isUnmade = ({ path }: Removal) => isSame(rawAt(planned, path), rawAt(draft.planned, path));
  const unmade = [...draft.removals.filter(isUnmade), ...draft.withheld];
  const config = unmade.reduce((all, removal) => withRawAt(all, removal.path, removal.last), outline);
  return {
    config,
    isComplete: last?.isComplete ?? false,
    carried: draft.carried,
    unmade: unmade.map(({ path }) => path),
  };
}
