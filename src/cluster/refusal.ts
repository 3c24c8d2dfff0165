import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { field, itemsOf, textOf } from '../json/value';
import { failureReply, messageIn, type Reply } from './api';

/** The fields that a refusal names, each with its complaint. */
export function causesIn(reply: Reply): { reason: string; field: string; message: string }[] {
  return itemsOf(valueAt(parseObject(reply.body), ['details', 'causes'])).map((cause) => {
    const text = (key: string) => textOf(field(cause, key));
    return { reason: text('reason'), field: text('field'), message: text('message') };
  });
}

/** The field managers with which an apply conflicts. */
export function rivalsIn(reply: Reply): string[] {
  const conflicts = causesIn(reply).filter(({ reason }) => reason === 'FieldManagerConflict');
  const quoted = conflicts.map(({ message }) => /"((?:[^"\\]|\\.)*)"/.exec(message)?.[1] ?? '');
  return [...new Set(quoted.map((name) => name.replace(/\\(.)/g, '$1')))];
}

const MAY_NOT_ASK = /is forbidden: User ".*" cannot \w+ resource/;
const MAY_YET_COME =
  /(?<!\w: )not found|does not exist|no PriorityClass with name|no params found|status unknown for quota/i;
/** The server's own words before a policy's or a webhook's, which may be any, with any status. */
const DENIAL =
  /admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy '.*' denied request(?!: failed to configure)/;

export const mayNotAsk = (reply: Reply): boolean => MAY_NOT_ASK.test(messageIn(reply));

/** A value that the server quotes may have any words. */
export const mayYetCome = (reply: Reply): boolean =>
  reply.status === 404 ||
  MAY_YET_COME.test(messageIn(reply).replace(/Invalid value: "(?:[^"\\]|\\.)*"|\[[^\]]*\]:/g, ''));

/** A dry run's refusal is about the write itself: not about the user's rights, an outage, or what the run may yet create. */
export function isVerdict(reply: Reply): boolean {
  const message = messageIn(reply);
  if (DENIAL.test(message) || rivalsIn(reply).length > 0) return true;
  if (reply.status === 500) return isMalformed(reply);
  const judged = [400, 403, 413, 422].includes(reply.status) && message !== '';
  return judged && !mayNotAsk(reply) && !mayYetCome(reply) && !message.includes('does not support dry run');
}

export const saysExists = ({ status, body }: Reply): boolean =>
  status === 409 && parseObject(body)?.reason === 'AlreadyExists';

/** The server's word on this very object. The 404 of a load balancer, or for a version that is not served, has no name in it. */
export function saysAbsent({ status, body }: Reply, name: string): boolean {
  if (status !== 404) return false;
  const answer = parseObject(body);
  // A typed client may be answered in protobuf, which holds the same words.
  const message = answer ? textOf(answer.message) : body.toString();
  return valueAt(answer, ['details', 'name']) === name || message.includes(`${JSON.stringify(name)} not found`);
}

/**
 * The fields that the server's own validation refuses, or a definition's own rule. A policy's or a webhook's denial may
 * have the same status and name fields too, but the server puts words of its own before its message.
 */
export function invalidFields(reply: Reply): string[] {
  const isOwn = reply.status === 422 && /^[\w.-]+ "[^"]*" is invalid: /.test(messageIn(reply));
  return isOwn ? causesIn(reply).map((cause) => cause.field) : [];
}

/** Server-side apply cannot read the request, as when a value has the wrong type or two list items have one key. */
export const isMalformed = (reply: Reply): boolean =>
  reply.status === 500 && messageIn(reply).includes('failed to create typed patch object');

/** The old object still holds its ports and its share of a quota, which says nothing against the new one. */
export const isDueToOldObject = (reply: Reply): boolean =>
  saysExists(reply) || /already allocated|exceeded quota/.test(messageIn(reply));

export const alreadyExists = (path: string): Reply => failureReply(409, 'AlreadyExists', `${path} already exists`);
