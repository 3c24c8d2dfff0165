import { fieldsOf, isAbsent, isZero, itemsOf, textOf } from '../../json/value';
import { plainJson } from '../../plugin/cty';
import { responseOf } from '../../plugin/protocol';
import type { Handler, Needs } from '../block';
import { ManifestResource } from './resource';

export const validateManifest: Handler<'validate', Needs<'ownAnswers'>> = async (request, forward, block) => {
  const config = ManifestResource.in(request.config);
  if (!config) return forward(request);
  if (block.ownAnswers.forSpeed && isPlainlyValid(config)) return responseOf('validate');
  return forward({ ...request, config: config.forProvider().encoded });
};

/** Whether the configuration passes each of the provider's checks, so that the provider would have nothing to say. */
function isPlainlyValid({ given, attributes }: ManifestResource): boolean {
  const timeouts = itemsOf(plainJson(attributes.timeouts)).flatMap(fieldsOf);
  const waiters = itemsOf(plainJson(attributes.wait)).flatMap(fieldsOf);
  const keys = fieldsOf(given).map(([key]) => key);
  return (
    ['apiVersion', 'kind', 'metadata'].every((key) => keys.includes(key)) &&
    !keys.includes('status') &&
    timeouts.every(([, time]) => time === null || /^(\d{1,6}[hms])+$/.test(textOf(time))) &&
    waiters.filter(([name, value]) => (name === 'condition' ? !isZero(value) : value !== null)).length <= 1 &&
    isAbsent(plainJson(attributes.wait_for))
  );
}
