import { isAbsent } from '../../json/value';
import { isSecret } from '../../rewrite/intent';
import { overlap, valueAt } from '../../json/path';
import { attributesIn, dynamicValue, unwrap, wrap } from '../../plugin/cty';
import { withJsonAt } from '../../plugin/cty-edit';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Reveal } from '../../rewrite/compare';
import { isDrift, rulePathOf, type Finding } from '../../rewrite/finding';
import type { View } from '../../rewrite/view';
import { DRIFT, type ManifestResource } from './resource';

/** Makes the state's `manifest` differ from the configuration where the provider would plan nothing for a drift. */
export function withReveals(
  refreshed: DynamicValue,
  view: View,
  before: ManifestResource,
  objectIsHidden: boolean,
): DynamicValue {
  const unplanned = [...view.reveals, ...nullsOver(view, before)];
  const reveals = objectIsHidden ? [...unplanned, ...allDrift(view, before, unplanned)] : unplanned;
  const state = reveals.length > 0 && attributesIn(refreshed);
  if (!state) return refreshed;
  // Last first, so that removing a list item does not shift the paths that remain.
  const manifest = reveals.reduceRight(
    (edited, { path, value }) => withJsonAt(edited, path, value),
    unwrap(state.manifest),
  );
  return dynamicValue({ ...state, manifest: wrap(manifest) });
}

/** The provider plans `debug = null` as unknown, whatever it reads there. Without the key, the manifest differs. */
function nullsOver({ findings }: View, { manifest }: ManifestResource): Reveal[] {
  const added = findings.filter((finding) => isDrift(finding) && finding.declared === undefined);
  const nulls = added.filter(({ path }) => typeof path.at(-1) === 'string' && valueAt(manifest, path) === null);
  return nulls.map(({ path }) => ({ path, value: undefined }));
}

/**
 * A single value goes in its own place, where Terraform masks it if the user has marked that place sensitive. Anything
 * else could carry a value past its mark, and is only listed by its path.
 */
function allDrift({ findings }: View, { manifest }: ManifestResource, shown: readonly Reveal[]): Reveal[] {
  const drift = findings.filter(
    (finding) => isDrift(finding) && !shown.some(({ path }) => overlap(path, finding.path)),
  );
  const fits = ({ object, path, declared, live }: Finding) =>
    !isSecret(object) &&
    [declared, live, valueAt(manifest, path)].every((value) => !isAbsent(value) && typeof value !== 'object');
  const listed = drift
    .filter((finding) => !fits(finding))
    .map((finding) => {
      const what = isAbsent(finding.live) ? 'removed' : isAbsent(finding.declared) ? 'added' : 'changed';
      return [rulePathOf(finding), what] as const;
    });
  const inPlace = drift.filter(fits).map(({ path, live }) => ({ path, value: live }));
  return listed.length > 0 ? [...inPlace, { path: [DRIFT], value: Object.fromEntries(listed) }] : inPlace;
}
