import { isUtf8 } from 'node:buffer';
import { Owners } from '../../../rewrite/ownership/owners';
import { TYPED_MANAGER } from '../../../rewrite/typed/attributes';
import { TOKEN_SECRET } from '../../../rewrite/intent/secret';
import type { Needs } from '../../block';
import { attributesIn, dynamicValue, isAttributes, type Attributes } from '../../../plugin/cty';
import type { Request } from '../../../plugin/protocol';
import { liveSecret } from './live';
import { bytesIn, lossyText, secretId, withLossyText } from './lossy';

/** The token controller adds its keys again after every apply, so they count as declared. */
export async function withControllerKeys(
  request: Request<'plan'>,
  rawPrior: Attributes,
  block: Needs<'clusters'>,
): Promise<Request<'plan'>> {
  const data = bytesIn(rawPrior.data);
  if (withLossyText(rawPrior.type ?? null) !== TOKEN_SECRET || !data.every(([, bytes]) => isUtf8(bytes)))
    return request;
  const declared = attributesIn(request.config)?.data;
  if (!isAttributes(declared)) return request;

  // A token that was declared once has to go with its declaration.
  const live = 'token' in declared ? undefined : await liveSecret(secretId(rawPrior), block);
  const given = Owners.of(live, TYPED_MANAGER).field('data').field('token').other === TYPED_MANAGER;
  const keys = ['ca.crt', 'namespace', ...(given ? [] : ['token'])];
  const added = data.filter(([key]) => keys.includes(key)).map(([key, bytes]) => [key, lossyText(bytes)] as const);
  const completed = (value: Request<'plan'>['config']) => {
    const resource = attributesIn(value);
    if (resource?.type !== TOKEN_SECRET || !isAttributes(resource.data)) return value;
    return dynamicValue({ ...resource, data: { ...Object.fromEntries(added), ...resource.data } });
  };
  return { ...request, config: completed(request.config), proposed: completed(request.proposed) };
}
