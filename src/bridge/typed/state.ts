import { valueAt, type Path } from '../../json/path';
import type { Maybe } from '../../json/value';
import {
  attributeOf,
  attributesIn,
  dynamicValue,
  isAttributes,
  isUnknown,
  type Attributes,
  type Raw,
} from '../../plugin/cty';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import { blocksOf, isEmpty, mapAttributes, rawAt, withRawAt } from './values';

// Where a typed resource's state misleads the provider, or Terraform.

const PAUSED: Path = ['spec', 0, 'paused'];

/** The provider stops reading `data` once it is write-only, and so keeps the last plain value for ever. */
export const withoutFormerData = (state: Attributes): Attributes =>
  state.data_wo_revision && !isEmpty(state.data ?? null) && !isUnknown(state.data_wo_revision)
    ? { ...state, data: null }
    : state;

/** While the state has a revision, the provider plans no `data`, even if the configuration has returned to that. */
export const withPlainDataAgain = (planned: Attributes, prior: Attributes, config: Attributes): Attributes =>
  prior.data_wo_revision && !config.data_wo_revision && !config.binary_data_wo_revision && config.data
    ? { ...planned, data: config.data }
    : planned;

/** The state that the provider has read. It writes `paused` and never reads it, so that comes from the `live` object. */
export function correctedState(read: Attributes, earlier: Attributes | undefined, live: Maybe): Attributes {
  const isPaused = rawAt(earlier ?? null, PAUSED) === true && valueAt(live, ['spec', 'paused']) === true;
  return withoutFormerData(isPaused ? withRawAt(read, PAUSED, true) : read);
}

export function withCorrectedState<Response extends { state?: DynamicValue }>(
  response: Response,
  earlier: Attributes | undefined,
  live: Maybe,
): Response {
  const read = attributesIn(response.state);
  const corrected = read && correctedState(read, earlier, live);
  return corrected && corrected !== read ? { ...response, state: dynamicValue(corrected) } : response;
}

/** The prior state from which the provider sends what was planned. Returns `prior` itself if that will do. */
export function priorFor(planned: Attributes, prior: Attributes): Attributes {
  const cleared = withoutOldValues(planned, prior);
  // With a revision that has changed, the provider sends the write-only map, even if that has left.
  const returnsToPlain = (map: string) => !planned[`${map}_wo_revision`] && !isEmpty(planned[map] ?? null);
  const left = ['data', 'binary_data'].filter((map) => prior[`${map}_wo_revision`] && returnsToPlain(map));
  return left.reduce((all, map) => ({ ...all, [`${map}_wo_revision`]: null }), cleared);
}

/** The provider reads an unknown value as "keep the old one". Of a block it must still see that there was one. */
function withoutOldValues(planned: Raw, prior: Attributes): Attributes {
  const cleared = mapAttributes(prior, (value, name) => {
    const wanted = attributeOf(planned, name);
    if (blocksOf(value).length > 0) {
      const blocks = blocksOf(value).map((block, index) => withoutOldValues(rawAt(wanted, [index]), block));
      return blocks.every((block, index) => block === blocksOf(value)[index]) ? value : blocks;
    }
    if (isUnknown(wanted)) return isEmpty(value) ? value : null;
    // The provider does not see a map's value become empty either.
    const kept = Object.entries(isAttributes(value) ? value : {}).filter(
      ([key, old]) => !old || attributeOf(wanted, key) !== '',
    );
    return isAttributes(value) && kept.length < Object.keys(value).length ? Object.fromEntries(kept) : value;
  });
  return Object.keys(prior).every((name) => cleared[name] === prior[name]) ? prior : cleared;
}
