import { describeStatus, type Reply } from '../cluster/api';
import { isVerdict, mayNotAsk, mayYetCome } from '../cluster/refusal';

/** Why a change was not checked. Each follows the word "because". */
export const UNCHECKED = {
  forbidden: 'this user may not dry-run',
  refused: 'the server refuses it, and so does not say what it would store',
  needsMore: 'something that it needs, such as its namespace or its CRD, is yet to come',
  inTheWay: 'an object that this plan deletes is still in its way',
  namesake: 'its name is in use, perhaps by another resource of this state',
  renamed: 'it goes if the plan has its replacement, and Terraform asks about no more than that',
  hooks: "a release's hooks are not rehearsed",
  unknownValues: 'some of its values are not known until the apply',
  unknownCluster: 'its cluster is not known until the apply',
  unreadState: 'tfk cannot read the state, which tells whether its name is about to be freed',
  unrouted: 'its provider is left to Terraform',
  switchedOff: '--no-foresight is given',
  download: 'its chart could not be downloaded for a rehearsal',
  noRehearsal: 'tfk could not rehearse it',
} as const;

/** For a dry run that gave no object. */
export function whyNoResult(reply: Reply | undefined): string {
  if (!reply) return 'the dry run could not be made';
  if (isVerdict(reply)) return UNCHECKED.refused;
  if (mayNotAsk(reply)) return UNCHECKED.forbidden;
  return mayYetCome(reply) ? UNCHECKED.needsMore : `the dry run gave ${describeStatus(reply)}`;
}
