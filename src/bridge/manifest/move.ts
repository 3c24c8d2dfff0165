import { parseObject } from '../../json/text';
import { textOf } from '../../json/value';
import { infer, wrap } from '../../plugin/cty';
import { responseOf } from '../../plugin/protocol';
import type { Handler } from '../block';
import { ALL_FIELDS } from './marks';
import { privateData } from './private';
import { ManifestResource } from './resource';

/** The kubectl provider's client-side apply goes by its user agent. */
const CLIENT_SIDE = 'HashiCorp';

/** A `kubectl_manifest` becomes what an import leaves, marked to take over the fields that the other provider wrote. */
export const moveFromKubectl: Handler<'move'> = async (request, forward) => {
  const source =
    request.sourceTypeName === 'kubectl_manifest' && parseObject(Buffer.from(request.sourceState?.json ?? []));
  if (!source) return forward(request);
  // Only its id, which is the object's path, has a namespace that the document left to the default.
  const namespace = /^\/(?:api|apis\/[^/]+)\/[^/]+\/namespaces\/([^/]+)\/./.exec(textOf(source.id))?.[1];
  const metadata = { name: textOf(source.name), ...(namespace && { namespace }) };
  const object = wrap(infer({ apiVersion: textOf(source.api_version), kind: textOf(source.kind), metadata }));
  const unset = { manifest: null, computed_fields: null, wait_for: null, field_manager: [], timeouts: [], wait: [] };
  const manager = source.server_side_apply === true ? textOf(source.field_manager) || 'kubectl' : CLIENT_SIDE;
  const state = new ManifestResource({ ...unset, object }, { taken: { [ALL_FIELDS]: manager } }).encoded;
  return responseOf('move', { state, private: privateData({ isImported: true }) });
};
