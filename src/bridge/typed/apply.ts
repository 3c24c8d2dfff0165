import { attributesIn, plainJson } from '../../plugin/cty';
import type { Handler } from '../block';
import { explainingWait } from '../waiting';

export const applyTyped: Handler<'apply'> = (request, forward, block) => {
  const attributes = plainJson(attributesIn(request.planned) ?? attributesIn(request.prior));
  const find = () => block.typedObjects.find(request.typeName, attributes);
  const before = find();
  return explainingWait(forward(request), block, () => {
    // The provider reads an object only once it has written it, and waits.
    const seen = find();
    return seen && seen !== before ? { cluster: block.clusters.typed, path: seen.path } : undefined;
  });
};
