import { withField } from '../json/build';
import { valueAt } from '../json/path';
import { Sensitivity, type Version } from '../report/evidence';
import { Facts } from './facts';
import { literalsIn } from './hcl';
import { attributesOf, type SavedChange } from './plan-file';
import type { Instance } from './state';

/**
 * A mark comes of `sensitive` or `ephemeral`, or of an attribute that a provider calls sensitive. So any reference to a
 * data source or to a resource may bring one, but for the kubernetes provider's resources that hold no secret.
 */
const MAY_MARK =
  /\b(sensitive|ephemeral)\b|\bdata(\.|\[\\?")\w|\b(?!kubernetes_(?!secret|token)|terraform_data\b)[a-z\d]+_[\w-]+(\.|\[\\?")[a-z_]/i;

/** A state file wraps a manifest in its type. */
const inState = ({ type, attributes, sensitive }: Instance): Version => ({
  type,
  sensitive,
  mayBeLive: type !== 'kubernetes_manifest' && type !== 'helm_release',
  attributes:
    type === 'kubernetes_manifest'
      ? withField(attributes, 'manifest', valueAt(attributes, ['manifest', 'value']))
      : attributes,
});

const inPlan = ({ type, before, after }: SavedChange): Version[] => [
  ...(before ? [{ type, attributes: attributesOf(before), sensitive: before.sensitive, isRefreshed: true }] : []),
  ...(after ? [{ type, attributes: attributesOf(after), sensitive: after.sensitive }] : []),
];

/** What the state marks, and with it the saved plan or the state that an apply has left. */
export async function sensitivityIn(facts: Facts, also?: 'savedPlan' | 'stateAfterApply'): Promise<Sensitivity> {
  const [state, later] = await Promise.all([facts.state(), also && facts[also]()]);
  const ofState = 'value' in state ? state.value.map(inState) : undefined;
  const mayMark = facts.files.some(({ text }) => MAY_MARK.test(text));
  if (!later) return new Sensitivity(ofState, mayMark, mayMark ? await literalsIn(facts.files) : undefined);
  if ('cause' in later) return new Sensitivity(undefined);
  const ofLater = Array.isArray(later.value) ? later.value.map(inState) : later.value.changes.flatMap(inPlan);
  // A saved plan is applied without the code, which may have changed since.
  return new Sensitivity([...(ofState ?? []), ...ofLater], mayMark || also === 'savedPlan');
}
