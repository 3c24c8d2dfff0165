import { createHash } from 'node:crypto';
import type { Handler, Needs } from '../block';

/** Terraform validates each resource in each of its walks, and the provider's answer depends on the request alone. */
export const validateOnce: Handler<'validate', Needs<'ownAnswers'>> = async (request, forward, { ownAnswers }) => {
  if (!ownAnswers.forSpeed) return forward(request);
  const key = createHash('sha256')
    .update(request.typeName)
    .update(request.config?.msgpack ?? '')
    .digest('base64');
  const response = ownAnswers.validations.get(key) ?? (await forward(request));
  ownAnswers.validations.set(key, response);
  return response;
};
