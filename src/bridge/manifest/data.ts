import { refOf } from '../../identity/id';
import { field, itemsOf, textOf } from '../../json/value';
import { attributesIn, plainJson } from '../../plugin/cty';
import { error, isError, withDiagnostics } from '../../plugin/diagnostics';
import { locate } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { printable } from '../../report/safe-text';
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
  const reading = () => forward(request);
  const response = await (target ? block.interceptions.during('GET', target.path, undefined, reading) : reading());
  if (attributesIn(response.state) || response.diagnostics.some(isError)) return response;
  // The provider answers a 404 with nothing, which Terraform reports as a bug in the provider.
  const detail =
    'Check its name and its namespace. If this run creates it, give the data source a depends_on. If it may be absent, use kubernetes_resources with a field_selector.';
  return withDiagnostics(response, [error(printable(`tfk: ${nameOf(target?.object ?? ref)} was not found`), detail)]);
};

export const readResourcesData: Handler<'readData', Needs<'interceptions'>> = (request, forward, { interceptions }) => {
  if (attributesIn(request.config)?.kind !== 'CustomResourceDefinition') return forward(request);
  interceptions.dataReads++;
  return forward(request).finally(() => interceptions.dataReads--);
};
