import { isUtf8 } from 'node:buffer';
import { printable } from '../../../report/safe-text';
import type { Handler, Needs } from '../../block';
import { attributesIn, dynamicValue, type Attributes } from '../../../plugin/cty';
import { warning, withDiagnostics } from '../../../plugin/diagnostics';
import { bytesIn, lossyText, secretId, withLossyText, type LossyValue } from './lossy';

function lossyValuesIn(state: Attributes | undefined, standsIn: boolean): LossyValue[] {
  const secret = secretId(state);
  const binary = bytesIn(state?.data).filter(([, bytes]) => !isUtf8(bytes));
  return binary.map(([key, bytes]) => ({
    secret,
    key,
    text: lossyText(bytes),
    base64: Buffer.from(bytes).toString('base64'),
    standsIn,
  }));
}

/**
 * A saved plan holds `data` twice: intact, and as JSON, which cannot hold bytes that are not UTF-8. The two then
 * disagree, and the apply fails. So while a plan is being saved, Terraform is given the JSON form for both.
 */
export const readTypedSecret: Handler<'read', Needs<'lossy'>> = async (request, forward, { lossy }) => {
  const response = await forward(request);
  const state = attributesIn(response.state, true);
  const values = lossyValuesIn(state, lossy.givesStandIns);
  lossy.values.push(...values);
  if (!state || !values[0] || !lossy.givesStandIns) return response;

  const keys = values.map(({ key }) => `"${key}"`).join(', ');
  const withStandIns = { ...response, state: dynamicValue(withLossyText(state) as Attributes) };
  return withDiagnostics(withStandIns, [
    warning(
      printable(`tfk: Secret ${values[0].secret} holds bytes that are not UTF-8 in ${keys}`),
      'The saved plan carries a stand-in for them. The bytes in the cluster stay as they are, and tfk refuses ' +
        'a plan that would write the stand-in. Keys that are declared in binary_data need none.',
    ),
  ]);
};

/** A data source needs no stand-in, but a saved plan cannot carry a copy of its bytes either. */
export const readSecretData: Handler<'readData', Needs<'lossy'>> = async (request, forward, { lossy }) => {
  const response = await forward(request);
  lossy.values.push(...lossyValuesIn(attributesIn(response.state, true), false));
  return response;
};
