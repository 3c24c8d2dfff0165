import { isUtf8 } from 'node:buffer';
import { equal, field, textOf } from '../../../json/value';
import { attributesIn, holdsUnknown, isUnknown, plainJson, type Attributes } from '../../../plugin/cty';
import { error, withDiagnostics, type Diagnostic } from '../../../plugin/diagnostics';
import { printable } from '../../../report/safe-text';
import { toBase64 } from '../../../rewrite/intent/secret';
import type { Handler, Needs } from '../../block';
import { withControllerKeys } from './controller-keys';
import { liveSecret } from './live';
import { bytesIn, lossyText, REPLACEMENT, secretId, WAY_OUT, withLossyText, type LossyValue } from './lossy';

type Context = Needs<'clusters' | 'lossy'>;

export const planTypedSecret: Handler<'plan', Context> = async (request, forward, block) => {
  const prior = attributesIn(request.prior, true);
  if (!prior) return forward(request);
  const response = await forward(await withControllerKeys(request, prior, block));
  const planned = attributesIn(response.state, true);
  const errors = planned ? await refuseLossyWrites(prior, withLossyText(planned) as Attributes, block) : [];
  return withDiagnostics(response, errors);
};

/** An update replaces all of `data`. It would write a stand-in from a saved plan, or from a state that was not refreshed. */
async function refuseLossyWrites(rawPrior: Attributes, planned: Attributes, block: Context): Promise<Diagnostic[]> {
  const prior = withLossyText(rawPrior) as Attributes;
  const changes = (map: string) =>
    holdsUnknown(planned[map]) || !equal(plainJson(prior[map]) ?? {}, plainJson(planned[map]) ?? {});
  const secret = secretId(rawPrior);
  const read = block.lossy.values.filter((value) => value.secret === secret);
  const kept = (await standInsIn(rawPrior, secret, block)).filter(({ key, text }) => {
    const stays = isUnknown(planned.data) || field(plainJson(planned.data), key) === text;
    return stays && field(plainJson(planned.binary_data), key) === undefined;
  });
  const refuse = (values: LossyValue[], why: string): Diagnostic[] =>
    values.map(({ key }) =>
      error(
        printable(`tfk: this plan would corrupt the key "${key}" of Secret ${secret}`),
        `Its bytes are not UTF-8, so the plan holds only a stand-in for them${why}`,
      ),
    );
  if (changes('data') || changes('binary_data'))
    return refuse(kept, `, and an update writes every key. Nothing was written to it. ${WAY_OUT}`);
  // OpenTofu passes the state from the plan to the apply as JSON, even without a file.
  const lost = kept.filter(({ key }) => !block.lossy.givesStandIns && read.some((value) => value.key === key));
  return refuse(lost, '. Nothing was written to it. Save the plan with tfk plan -out=FILE, and apply that.');
}

/** The values of a state that only stand in for the cluster's bytes. U+FFFD may also be what the Secret really holds. */
async function standInsIn(rawPrior: Attributes, secret: string, block: Context): Promise<LossyValue[]> {
  const suspects = bytesIn(rawPrior.data).filter(
    ([, bytes]) => isUtf8(bytes) && lossyText(bytes).includes(REPLACEMENT),
  );
  const live = suspects.length > 0 ? await liveSecret(secret, block) : undefined;
  const values = suspects
    .map(([key, bytes]) => ({
      secret,
      key,
      text: lossyText(bytes),
      base64: textOf(field(live?.data, key)),
      standsIn: false,
    }))
    .filter(({ text, base64 }) => base64 !== toBase64(text));
  // Without a refresh, this is all that tfk learns of them.
  if (block.lossy.givesStandIns) block.lossy.values.push(...values);
  return values;
}
