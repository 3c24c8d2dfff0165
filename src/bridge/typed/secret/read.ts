import { isUtf8 } from 'node:buffer';
import { printable } from '../../../report/safe-text';
import type { Handler } from '../../block';
import { readAttributes, withAttributes, type Attributes } from '../../../plugin/cty';
import { READ_ANSWER, withDiagnostics } from '../../../plugin/protocol';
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
export const readTypedSecret: Handler = async (request, forward, { lossyValues, givesStandIns }) => {
  const answer = await forward(request);
  const state = readAttributes(answer, READ_ANSWER.state, true);
  const values = lossyValuesIn(state, givesStandIns);
  lossyValues.push(...values);
  if (!state || !values[0] || !givesStandIns) return answer;

  const keys = values.map(({ key }) => `"${key}"`).join(', ');
  const lossy = withAttributes(answer, READ_ANSWER.state, withLossyText(state) as Attributes);
  return withDiagnostics(lossy, READ_ANSWER.diagnostics, [
    {
      severity: 'warning',
      summary: printable(`tfk: Secret ${values[0].secret} holds bytes that are not UTF-8 in ${keys}`),
      detail:
        'The saved plan carries a stand-in for them. The bytes in the cluster stay as they are, and tfk refuses ' +
        'a plan that would write the stand-in. Keys that are declared in binary_data need none.',
    },
  ]);
};

/** A data source needs no stand-in, but a saved plan cannot carry a copy of its bytes either. */
export const readSecretData: Handler = async (request, forward, { lossyValues }) => {
  const answer = await forward(request);
  lossyValues.push(...lossyValuesIn(readAttributes(answer, READ_ANSWER.state, true), false));
  return answer;
};
