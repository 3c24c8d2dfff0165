import { refOf } from '../identity/id';
import { valueAt } from '../json/path';
import { field, itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../json/value';
import { TOKEN_SECRET } from '../rewrite/intent/secret';
import { entriesOf, FieldSet, managerOf } from '../rewrite/ownership/fieldset';
import { staleGeneration } from '../rewrite/view/progress';
import { Disclosure } from './disclosure';
import { printable } from './safe-text';

/** Conditions that are bad when they are true. Of all others, false is bad. */
const BAD = /Fail|Error|Degraded|Stalled|Remaining|Pressure|Terminating|Suspended/;

function finalizersOf(live: JsonObject): string[] {
  if (!valueAt(live, ['metadata', 'deletionTimestamp'])) return [];
  return itemsOf(valueAt(live, ['metadata', 'finalizers'])).map((finalizer) => {
    const owns = (entry: Json) =>
      FieldSet.ofEntry(entry)
        .field('metadata')
        .field('finalizers')
        .items.some(([value]) => value === finalizer);
    const managers = entriesOf(live).filter(owns).map(managerOf);
    return `The finalizer ${textOf(finalizer)}${managers.length > 0 ? ` of ${managers.join(' and ')}` : ''} holds it.`;
  });
}

function conditionsOf(live: JsonObject): string[] {
  return itemsOf(valueAt(live, ['status', 'conditions'])).flatMap((condition) => {
    const [type = '', status, reason, message] = ['type', 'status', 'reason', 'message'].map((key) =>
      textOf(field(condition, key)),
    );
    return (status === 'True') === BAD.test(type) ? [sentence(`${type} is ${status}`, message || reason)] : [];
  });
}

/** A workload's trouble is told of its pods and replica sets, whose names continue its own. */
function latestEvent(live: JsonObject, events: readonly Json[]): string[] {
  const { name } = refOf(live);
  const about = (event: Json, key: string) => textOf(valueAt(event, ['involvedObject', key]));
  const isChild = (event: Json) =>
    /^(Pod|ReplicaSet)$/.test(about(event, 'kind')) &&
    about(event, 'name').startsWith(name) &&
    /^(-[b-df-hj-np-tv-z\d]{1,10}){1,2}$/.test(about(event, 'name').slice(name.length));
  const hasPods = valueAt(live, ['spec', 'template']) !== undefined;
  const time = (event: Maybe) => textOf(field(event, 'lastTimestamp') ?? field(event, 'eventTime'));
  const [latest] = events
    .filter((event) => about(event, 'uid') === valueAt(live, ['metadata', 'uid']) || (hasPods && isChild(event)))
    .toSorted((a, b) => time(b).localeCompare(time(a)));
  if (!latest) return [];
  const head = `The latest warning, of ${about(latest, 'kind')} ${about(latest, 'name')}`;
  return [sentence(head, textOf(field(latest, 'message')))];
}

/** What a waiter sees to be missing. Empty for a kind that nobody waits for. */
export function unreadiness(live: JsonObject): string[] {
  const [spec, status] = [
    (...path: string[]) => valueAt(live.spec, path),
    (...path: string[]) => valueAt(live.status, path),
  ];
  const pods = (ready: Maybe, wanted: Maybe) =>
    Number(ready ?? 0) < Number(wanted ?? 0) ? [`${Number(ready ?? 0)} of its ${Number(wanted)} pods are ready.`] : [];
  const lacksAddress = itemsOf(status('loadBalancer', 'ingress')).length === 0;
  switch (live.kind) {
    case 'Deployment':
    case 'StatefulSet':
      return pods(
        Math.min(Number(status('readyReplicas') ?? 0), Number(status('updatedReplicas') ?? 0)),
        spec('replicas'),
      );
    case 'DaemonSet':
      return pods(status('numberReady'), status('desiredNumberScheduled'));
    case 'Service':
    case 'Ingress':
      return lacksAddress && (live.kind === 'Ingress' || spec('type') === 'LoadBalancer')
        ? ['No load balancer has given it an address.']
        : [];
    case 'PersistentVolumeClaim':
      return status('phase') === 'Pending' ? ['No volume is bound to it.'] : [];
    case 'Secret':
      return live.type === TOKEN_SECRET && !valueAt(live, ['data', 'token']) ? ['It has been given no token.'] : [];
    case 'Job':
      return status('completionTime') ? [] : ['It has not completed.'];
    case 'Pod':
      return status('phase') === 'Pending' ? ['It has not started.'] : [];
    default:
      return [];
  }
}

const sentence = (head: string, rest = '') => `${head}${rest && `: ${rest.replace(/\.$/, '')}`}.`;

/** What keeps an object from going, or from becoming ready. `events` are the warnings in its namespace. */
export function holdups(live: JsonObject, events: readonly Json[], disclosure: Disclosure): string {
  const messages = [...conditionsOf(live), ...latestEvent(live, events)];
  const isGoing = Boolean(valueAt(live, ['metadata', 'deletionTimestamp']));
  const [shortfall, stale] = isGoing ? [[], undefined] : [unreadiness(live), staleGeneration(live)];
  const generation = Number(field(live.metadata, 'generation'));
  const lag = `Its status is of generation ${stale}, and its controller has not caught up with generation ${generation}.`;
  return [
    ...finalizersOf(live).map((text) => printable(disclosure.error(text, refOf(live)))),
    ...messages.map((message) => disclosure.quote({ message, object: refOf(live), forms: [live] })),
    ...shortfall,
    ...(stale === undefined ? [] : [lag]),
  ].join(' ');
}
