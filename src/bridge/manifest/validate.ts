import { fieldsOf, isAbsent, isZero, itemsOf, textOf } from '../../json/value';
import { plainJson } from '../../plugin/cty';
import { responseOf } from '../../plugin/protocol';
import { answersItself, type Handler } from '../block';
import { ManifestResource } from './resource';

export const validateManifest: Handler<'validate', 'unconfigured' | 'unknown' | 'routed'> = async (
  request,
  forward,
  block,
) => {
  const config = ManifestResource.in(request.config);
  if (!config) return forward(request);
  if (answersItself(block) && isPlainlyValid(config)) return responseOf('validate');
  return forward(block.openPlan ? { ...request, config: config.forProvider() } : request);
};

/** It passes each of the provider's checks, so that the provider would have nothing to say. */
function isPlainlyValid({ written, attributes }: ManifestResource): boolean {
  const timeouts = itemsOf(plainJson(attributes.timeouts)).flatMap(fieldsOf);
  const waiters = itemsOf(plainJson(attributes.wait)).flatMap(fieldsOf);
  const keys = fieldsOf(written).map(([key]) => key);
  return (
    ['apiVersion', 'kind', 'metadata'].every((key) => keys.includes(key)) &&
    !keys.includes('status') &&
    timeouts.every(([, time]) => time === null || /^(\d{1,6}[hms])+$/.test(textOf(time))) &&
    waiters.filter(([name, value]) => (name === 'condition' ? !isZero(value) : value !== null)).length <= 1 &&
    isAbsent(plainJson(attributes.wait_for))
  );
}
