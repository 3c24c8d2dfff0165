import { documentsIn } from '../../helm/yaml';
import { parseApiPath } from '../../identity/api-path';
import { isSecret, refOf } from '../../identity/id';
import { fromEntries } from '../../json/build';
import { parseObject } from '../../json/text';
import { fieldsOf, textOf } from '../../json/value';
import { wrap } from '../../plugin/cty';
import { infer } from '../../plugin/cty-build';
import { responseOf } from '../../plugin/protocol';
import type { Handler } from '../block';
import { ALL_FIELDS } from './marks';
import { privateData } from './private';
import { ManifestResource } from './resource';

/** The kubectl provider's client-side apply goes by its user agent. */
const CLIENT_SIDE = 'HashiCorp';

/** A `kubectl_manifest`'s document becomes the last manifest, marked to take over the fields that the other provider wrote. */
export const moveFromKubectl: Handler<'move'> = async (request, forward) => {
  const source =
    request.sourceTypeName === 'kubectl_manifest' && parseObject(Buffer.from(request.sourceState?.json ?? []));
  if (!source) return forward(request);
  // Only its id, which is the object's path, has a namespace that the document left to the default.
  const { namespace } = parseApiPath(textOf(source.id));
  const metadata = { name: textOf(source.name), ...(namespace && { namespace }) };
  const head = { apiVersion: textOf(source.api_version), kind: textOf(source.kind), metadata };
  const [document] = documentsIn(textOf(source.yaml_body)) ?? [];
  // The plan would print the keys that leave a Secret. So that starts without a manifest, as after an import.
  const last = document &&
    !isSecret(refOf(head)) && { ...document, metadata: { ...fromEntries(fieldsOf(document.metadata)), ...metadata } };
  const values = { object: wrap(infer(head)), manifest: last ? wrap(infer(last)) : null };
  const unset = { computed_fields: null, wait_for: null, field_manager: [], timeouts: [], wait: [] };
  const manager = source.server_side_apply === true ? textOf(source.field_manager) || 'kubectl' : CLIENT_SIDE;
  const state = new ManifestResource({ ...unset, ...values }, { taken: { [ALL_FIELDS]: manager } }).encoded;
  return responseOf('move', { state, private: privateData({ isImported: !last }) });
};
