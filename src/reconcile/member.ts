import { describeStatus, jsonReply, type Reply } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import { definitionIsGone } from '../cluster/discovery';
import { saysAbsent } from '../cluster/refusal';
import type { Config } from '../config/config';
import { messageOf } from '../errors';
import type { Member } from '../helm/members';
import { field, type JsonObject } from '../json/value';
import { covers } from '../rewrite/walk/covers';
import { entriesOf, managerOf, withEntries } from '../rewrite/ownership/fieldset';
import type { Finding } from '../rewrite/view/finding';
import type { Intent } from '../rewrite/intent/intent';
import { Owners } from '../rewrite/ownership/owners';
import {
  hasFinished,
  HELM_MANAGER,
  intentOfRendered,
  isHelms,
  storedPart,
  withHelmAsApplier,
  withoutBlanks,
} from '../rewrite/intent/release';
import { FREE, type Shape } from '../rewrite/schema/shape';
import { refresh } from './refresh';
import { objectIn, QUIET, targetAt, type Target } from './target';

/** An object of a release, as the cluster has it. */
export type Inspection =
  | { readonly kind: 'intact' | 'deleted'; readonly live?: JsonObject }
  | { readonly kind: 'unchecked'; readonly cause: string }
  | Compared;

export interface Compared {
  readonly kind: 'compared';
  readonly target: Target;
  readonly intent: Intent;
  readonly live: JsonObject;
  /** As for a manifest. */
  readonly findings: readonly Finding[];
}

/**
 * An object that holds what was rendered costs one read. `isTaken` names more managers whose additions matter, beside
 * people. The server leaves out some `false`, and a person may remove another: only `isAsWritten` or a dry run tells which.
 */
export async function inspect(
  member: Member,
  cluster: Cluster,
  config: Pick<Config, 'ignore' | 'people'>,
  isTaken: (manager: string) => boolean,
  isAsWritten = (_: JsonObject) => false,
): Promise<Inspection> {
  const { object, path, declared } = member;
  if (member.isUnserved && (await definitionIsGone(cluster.ask, object).catch(() => false))) return { kind: 'deleted' };
  if (!path) return { kind: 'unchecked', cause: `the cluster does not serve ${object.apiVersion} ${object.kind}` };
  try {
    const reply = await cluster.ask({ method: 'GET', path });
    const live = objectIn(reply);
    // The cluster cleans up a Job that has finished, and it must not run again.
    if (saysAbsent(reply, object.name)) return { kind: object.kind === 'Job' ? 'intact' : 'deleted' };
    if (!live) return { kind: 'unchecked', cause: `reading it gave ${describeStatus(reply)}` };

    const isUntouched = !mayHaveAdditions(live, config.people, isTaken);
    const intact = { kind: 'intact', live } as const;
    const isIntact = (shape: Shape) =>
      isUntouched && covers(live, withoutBlanks(storedPart(declared, shape)), shape, isAsWritten(live));
    if (hasFinished(live) || isIntact(FREE)) return intact;
    const located = await cluster.schemas.locate(object);
    if (!located) return { kind: 'unchecked', cause: 'the cluster has published no schema for it' };
    if (isIntact(located.shape)) return intact;
    return await compare(
      targetAt(located, object, cluster, QUIET),
      reply,
      intentOfRendered(declared, located.shape, config),
    );
  } catch (error) {
    return { kind: 'unchecked', cause: messageOf(error) };
  }
}

export function mayHaveAdditions(
  live: JsonObject,
  people: readonly string[],
  isTaken: (manager: string) => boolean,
): boolean {
  const others = entriesOf(live).filter((entry) => !isHelms(entry) && !field(entry, 'subresource'));
  const person = Owners.of(withEntries(live, others), HELM_MANAGER, people).person;
  return person !== undefined || others.some((entry) => isTaken(managerOf(entry)));
}

async function compare(target: Target, first: Reply, intent: Intent): Promise<Inspection> {
  let live: JsonObject | undefined;
  async function read(): Promise<Reply> {
    const reply = live ? await target.cluster.ask({ method: 'GET', path: target.path }) : first;
    live = objectIn(reply);
    return live ? jsonReply(200, withHelmAsApplier(live)) : reply;
  }
  const { view } = await refresh(target, read, () => intent);
  if (!view || !live) return { kind: 'unchecked', cause: 'it could not be compared' };
  return { kind: 'compared', target, intent, live, findings: view.findings };
}
