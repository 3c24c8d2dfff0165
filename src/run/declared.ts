import { hasSecretInput } from '../bridge/helm/resource';
import type { Fact } from '../errors';
import { PARTIAL } from '../identity/typed-kinds';
import { withField } from '../json/build';
import { valueAt, type Path } from '../json/path';
import { field, itemsOf, textOf, type Maybe } from '../json/value';
import { attributesIn, encodedValue, holdsUnknown, plainJson } from '../plugin/cty';
import { scalarsIn, SHORTEST_PART, type Sensitivity } from '../report/disclosure';
import type { Action } from '../rewrite/write/effect';
import { Facts } from '../terraform/facts';
import { isForgotten } from '../terraform/lifecycle';
import type { SavedChange, Side } from '../terraform/plan-file';
import type { Instance } from '../terraform/state';

/** What Terraform knows of a resource, and tells no provider. */
export interface Declared {
  readonly address: string;
  readonly type: string;
  readonly before: Maybe;
  readonly after?: Maybe;
  readonly hasUnknowns?: boolean;
  readonly action?: Action;
  /** Only a saved plan tells it. Without it, no value may be printed. */
  readonly sensitivity?: Sensitivity;
}

const declaredInState = ({ address, type, attributes, isTainted }: Instance): Declared => ({
  address,
  type,
  before: attributes,
  action: isTainted ? 'replace' : undefined,
});

const valueOf = (side: Side | undefined): Maybe => side && plainJson(attributesIn(encodedValue(side.value)));

/** What one resource marks as sensitive, another may find in the cluster. */
function declaredInPlan(changes: readonly SavedChange[]): Declared[] {
  const all = changes.map(declaredBy);
  const anywhere = [...new Set(all.flatMap(({ secrets }) => secrets))].filter(({ length }) => length >= SHORTEST_PART);
  return all.map(({ sensitivity, ...declared }) => ({
    ...declared,
    sensitivity: sensitivity && { ...sensitivity, sensitive: [...sensitivity.sensitive, ...anywhere] },
  }));
}

function declaredBy({ address, type, action, ...sides }: SavedChange): Declared & { secrets: string[] } {
  const [before, after] = [valueOf(sides.before), valueOf(sides.after)];
  const paths = [
    ...(sides.before?.sensitive ?? []).map((path) => asFarAsFound(path, before)),
    ...(sides.after?.sensitive ?? []).map((path) => asFarAsFound(path, after)),
  ];
  const ofSets = [before, after].flatMap((side) =>
    itemsOf(field(side, 'set_sensitive')).map((each) => textOf(field(each, 'value'))),
  );
  const secrets = [...valuesAt(paths, [before, after]), ...ofSets];
  const hasUnknowns = sides.after && holdsUnknown(attributesIn(encodedValue(sides.after.value)));
  const sensitivity = action && sensitivityOf(type, [before, after], paths);
  return { address, type, action, before, after, hasUnknowns, secrets, sensitivity };
}

/** An item of a set goes by its own value. Where a path cannot be followed, all that it has led to counts as sensitive. */
function asFarAsFound(path: Path, side: Maybe): Path {
  const lost = path.findIndex((_, index) => valueAt(side, path.slice(0, index + 1)) === undefined);
  return lost < 0 ? path : path.slice(0, lost);
}

/** A value that is sensitive on one side of a change is masked on both. */
export function sensitivityOf(type: string, sides: readonly Maybe[], paths: readonly Path[]): Sensitivity | undefined {
  const sensitive = valuesAt(paths, sides);
  if (type === 'helm_release') {
    // A template can make anything of a value.
    return sensitive.length > 0 || sides.some(hasSecretInput) ? undefined : { sensitive };
  }
  // What `kubernetes_env` and its kin overwrite is another's value, which Terraform never prints.
  if (sensitive.length === 0 && !(type in PARTIAL)) return { sensitive };
  // `object` repeats the manifest without Terraform's marks.
  return { sensitive, planned: new Set(sides.flatMap((side) => scalarsIn(withField(side, 'object', undefined)))) };
}

const valuesAt = (paths: readonly Path[], sides: readonly Maybe[]) =>
  sides.flatMap((side) => paths.flatMap((path) => scalarsIn(valueAt(side, path))));

/** What the saved plan says of each resource, or else the states before and after the run. */
export async function declaredIn(facts: Facts, hasSavedPlan: boolean, applies: boolean): Promise<Fact<Declared[]>> {
  if (hasSavedPlan) {
    const plan = await facts.savedPlan();
    return 'cause' in plan ? plan : { value: declaredInPlan(plan.value.changes) };
  }
  const [before, after] = [await facts.state(), applies ? await facts.stateAfterApply() : { value: [] }];
  if ('cause' in before) return before;
  if ('cause' in after) return after;
  const lifecycles = before.value.some(({ isTainted }) => isTainted) ? await facts.lifecycles() : undefined;
  const goes = (each: Instance) =>
    each.isTainted && !(lifecycles && 'value' in lifecycles && isForgotten(each, lifecycles.value));
  const instances = before.value.map((each) => ({ ...each, isTainted: goes(each) }));
  return { value: [...instances, ...after.value.map((each) => ({ ...each, isTainted: false }))].map(declaredInState) };
}
