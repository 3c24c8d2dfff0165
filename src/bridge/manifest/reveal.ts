import { isAbsent, isObject, mapFields, type Json } from '../../json/value';
import { toPointer, valueAt } from '../../json/path';
import { attributesIn, dynamicValue, unwrap, wrap } from '../../plugin/cty';
import { withJsonAt } from '../../plugin/cty-edit';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Reveal } from '../../rewrite/compare';
import { safeSteps } from '../../report/safe-text';
import { isDrift } from '../../rewrite/finding';
import { CHANGED_VALUE } from '../../rewrite/secret';
import type { View } from '../../rewrite/view';
import type { RunContext } from '../run-context';
import { DRIFT, type ManifestResource } from './resource';

/** Makes the state's `manifest` differ from the configuration where the provider would plan nothing for a drift. */
export function withReveals(
  refreshed: DynamicValue,
  view: View,
  before: ManifestResource,
  { config, refreshOnly }: RunContext,
): DynamicValue {
  const unplanned = [...view.reveals, ...nullsOver(view, before)];
  const listed = refreshOnly ? [] : driftByPath(view);
  const reveals = config.object === 'hidden' ? [...unplanned.map(masked), ...listed] : unplanned;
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
 * Terraform masks a sensitive value by its path in the configuration. A live value may have carried one elsewhere, and
 * so would a list that loses an item. So with `object: hidden`, the manifest gets no value and keeps its items.
 */
function masked({ path, value }: Reveal): Reveal {
  const mask = (json: Json): Json =>
    Array.isArray(json)
      ? json.map(mask)
      : isObject(json)
        ? mapFields(json, mask)
        : json === null
          ? null
          : CHANGED_VALUE;
  if (value !== undefined) return { path, value: mask(value) };
  return { path, value: typeof path.at(-1) === 'number' ? CHANGED_VALUE : undefined };
}

function driftByPath({ findings }: View): Reveal[] {
  const listed = findings.filter(isDrift).map((finding) => {
    const what = isAbsent(finding.live) ? 'removed' : isAbsent(finding.declared) ? 'added' : 'changed';
    return [toPointer(safeSteps(finding, 'hidden')), what] as const;
  });
  return listed.length > 0 ? [{ path: [DRIFT], value: Object.fromEntries(listed) }] : [];
}
