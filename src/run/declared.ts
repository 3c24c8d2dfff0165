import { hasSecretInput } from '../bridge/helm/resource';
import { PARTIAL } from '../identity/typed-kinds';
import { valueAt, type Path } from '../json/path';
import { field, itemsOf, textOf, withField, type Maybe } from '../json/value';
import { attributesIn, encodedValue, plainJson } from '../plugin/cty';
import { scalarsIn, SHORTEST_PART, type Marks } from '../report/disclosure';
import type { Action } from '../rewrite/effect';
import type { SavedChange, Side } from '../terraform/plan-file';
import type { Instance } from './instances';

/** What Terraform knows of a resource, and tells no provider. */
export interface Declared {
  readonly address: string;
  readonly type: string;
  readonly before: Maybe;
  readonly after?: Maybe;
  readonly action?: Action;
  /** Only a saved plan has them. Without them, no value may be printed. */
  readonly marks?: Marks;
}

export const declaredInState = ({ address, type, attributes, isTainted }: Instance): Declared => ({
  address,
  type,
  before: attributes,
  action: isTainted ? 'replace' : undefined,
});

const valueOf = (side: Side | undefined): Maybe => side && plainJson(attributesIn(encodedValue(side.value)));

/** What one resource marks as sensitive, another may find in the cluster. */
export function declaredInPlan(changes: readonly SavedChange[]): Declared[] {
  const all = changes.map(declaredBy);
  const anywhere = [...new Set(all.flatMap(({ secrets }) => secrets))].filter(({ length }) => length >= SHORTEST_PART);
  return all.map(({ marks, ...declared }) => ({
    ...declared,
    marks: marks && { ...marks, sensitive: [...marks.sensitive, ...anywhere] },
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
  return { address, type, action, before, after, secrets, marks: action && marksOf(type, [before, after], paths) };
}

/** An item of a set goes by its own value. Where a path cannot be followed, all that it has led to counts as sensitive. */
function asFarAsFound(path: Path, side: Maybe): Path {
  const lost = path.findIndex((_, index) => valueAt(side, path.slice(0, index + 1)) === undefined);
  return lost < 0 ? path : path.slice(0, lost);
}

/** A value that is sensitive on one side of a change is masked on both. */
export function marksOf(type: string, sides: readonly Maybe[], paths: readonly Path[]): Marks | undefined {
  const sensitive = valuesAt(paths, sides);
  if (type === 'helm_release') {
    // A template can make anything of a value.
    return sensitive.length > 0 || sides.some(hasSecretInput) ? undefined : { sensitive };
  }
  // What `kubernetes_env` and its kin overwrite is another's value, which Terraform never prints.
  if (sensitive.length === 0 && !(type in PARTIAL)) return { sensitive };
  // `object` repeats the manifest without its marks.
  return { sensitive, planned: new Set(sides.flatMap((side) => scalarsIn(withField(side, 'object', undefined)))) };
}

const valuesAt = (paths: readonly Path[], sides: readonly Maybe[]) =>
  sides.flatMap((side) => paths.flatMap((path) => scalarsIn(valueAt(side, path))));
