import { objectOfResource } from '../../identity/resource';
import { jsonIn } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import { dataIsAbsent } from '../../report/adoption-notes';
import type { Handler, Needs } from '../block';
import { tellNotes, type Tells } from '../warnings';

/** For an object that does not exist, most data sources return nulls in silence. Some people probe on purpose. */
export const readTypedData: Handler<'readData', Tells & Needs<'misses'>> = async (request, forward, block) => {
  const response = await forward(request);
  const named = objectOfResource(request.typeName, jsonIn(request.config));
  if (!named?.name || response.diagnostics.some(isError)) return response;
  const object = [named, { ...named, namespace: named.namespace || 'default' }].find((each) =>
    block.misses.wasAbsent(each),
  );
  if (object) tellNotes(block, [dataIsAbsent(object)]);
  return response;
};
