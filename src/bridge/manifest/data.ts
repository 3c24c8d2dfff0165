import { field, itemsOf, textOf } from '../../json/value';
import { attributesIn, plainJson } from '../../plugin/cty';
import { refOf } from '../../rewrite/intent';
import { locate } from '../../reconcile/target';
import type { Handler, Needs } from '../block';

/** `data "kubernetes_resource"` sends the same request as a refresh, and must not get the answer to one. */
export const readResourceData: Handler<'readData', Needs<'clusters' | 'interceptions' | 'report'>> = async (
  request,
  forward,
  block,
) => {
  const config = plainJson(attributesIn(request.config));
  const [metadata = null] = itemsOf(field(config, 'metadata'));
  const ref = refOf({
    apiVersion: textOf(field(config, 'api_version')),
    kind: textOf(field(config, 'kind')),
    metadata,
  });
  const target = await locate({ ...ref, namespace: ref.namespace || 'default' }, block.clusters.manifest, block.report);
  return target ? block.interceptions.during('GET', target.path, undefined, () => forward(request)) : forward(request);
};

export const readResourcesData: Handler<'readData', Needs<'interceptions'>> = (request, forward, { interceptions }) => {
  if (attributesIn(request.config)?.kind !== 'CustomResourceDefinition') return forward(request);
  interceptions.dataReads++;
  return forward(request).finally(() => interceptions.dataReads--);
};
