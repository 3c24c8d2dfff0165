import { valueAt } from '../../json/path';
import { attributesIn, dynamicValue, unwrap, wrap } from '../../plugin/cty';
import { withJsonAt } from '../../plugin/cty-edit';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Reveal } from '../../rewrite/compare';
import { isDrift } from '../../rewrite/finding';
import type { View } from '../../rewrite/view';
import type { ManifestResource } from './resource';

/** Makes the state's `manifest` differ from the configuration where the provider would plan nothing for a drift. */
export function withReveals(refreshed: DynamicValue, view: View, before: ManifestResource): DynamicValue {
  const reveals = [...view.reveals, ...nullsOver(view, before)];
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
