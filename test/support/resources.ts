import { ManifestResource } from '../../src/bridge/manifest/resource';
import { combined } from '../../src/config/config';
import { fromPointer } from '../../src/json/path';
import { objectWithTypes } from '../../src/object/types';
import { wrap } from '../../src/plugin/cty';
import { infer } from '../../src/plugin/cty-build';
import { withForecasts } from '../../src/plugin/cty-edit';
import { SHAPE } from './intents';

/** A `kubernetes_manifest` of the kind Thing. `unknown` lists the manifest's paths that are not known. */
export function manifestResource(
  manifest: any,
  { object = manifest, unknown = [] as string[], marks = {}, ...more }: any = {},
) {
  const given = infer(manifest);
  const raw = withForecasts(
    given,
    unknown.map((path) => ({ path: fromPointer(path) })),
  );
  return new ManifestResource(
    { manifest: wrap({ ...given, raw }), object: wrap(objectWithTypes(SHAPE, object)), ...more },
    marks,
  );
}

export const targetOf = (shape = {}): any => ({ object: { name: 'a', namespace: 'n' }, shape: { ...SHAPE, ...shape } });

export const DEFAULTS = { config: combined([]), forSpeed: true };
