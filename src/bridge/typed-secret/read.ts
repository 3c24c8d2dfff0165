import { isUtf8 } from 'node:buffer';
import { printable } from '../../report/safe-text';
import { textOf } from '../../rewrite/json';
import type { Handler } from '../context';
import { plainJson, readAttributes, withAttributes, type Attributes } from '../cty';
import { READ_ANSWER, withDiagnostics } from '../protocol';
import { bytesIn, lossyText, withLossyText } from './lossy';

/**
 * A saved plan holds `data` twice: intact, and as JSON, which cannot hold bytes that are not UTF-8. The two then
 * disagree, and the apply fails. So while a plan is being saved, Terraform is given the JSON form for both.
 */
export const readTypedSecret: Handler = async (request, forward, { lossyValues, savesPlan }) => {
  const answer = await forward(request);
  const state = savesPlan ? readAttributes(answer, READ_ANSWER.state, true) : undefined;
  const binary = bytesIn(state?.data).filter(([, bytes]) => !isUtf8(bytes));
  if (!state || binary.length === 0) return answer;

  const lossy = withLossyText(state) as Attributes;
  const secret = textOf(plainJson(lossy.id));
  lossyValues.push(...binary.map(([key, bytes]) => ({ secret, key, text: lossyText(bytes) })));
  const keys = binary.map(([key]) => `"${key}"`).join(', ');
  return withDiagnostics(withAttributes(answer, READ_ANSWER.state, lossy), READ_ANSWER.diagnostics, [
    {
      severity: 'warning',
      summary: printable(`tfk: Secret ${secret} holds bytes that are not UTF-8 in ${keys}`),
      detail:
        'The saved plan carries a stand-in for them. The bytes in the cluster stay as they are, and tfk refuses ' +
        'a plan that would write the stand-in. Keys that are declared in binary_data need none.',
    },
  ]);
};
