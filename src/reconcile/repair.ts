import jsonPatch from 'fast-json-patch';
import { createRequest, patchRequest, type Reply } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import type { Member } from '../helm/members';
import type { Json, JsonObject } from '../json/value';
import { HELM_MANAGER, helmsManagerIn, withHelmAsApplier } from '../rewrite/intent/release';
import { contentOf, rootPlace } from '../rewrite/intent/subject';
import type { Wanted } from '../rewrite/takeover/take';
import { isDrift, type Finding } from '../rewrite/view/finding';
import { differencesIn, type Difference } from '../rewrite/walk/differences';
import { mergedObject } from '../rewrite/write/merge';
import { buildWrite } from '../rewrite/write/write';
import { dryRunContent } from './dry-run';
import type { Compared } from './member';
import { dryRunTakeover } from './take';
import { versionGuard } from './target';

// An upgrade would run hooks, make passwords anew and leave what a person added. So a repair writes the object itself.

export interface Repair {
  readonly content: JsonObject;
  /** What the server would store, as far as it has said. */
  readonly result: JsonObject;
  readonly differences: readonly Difference[];
  readonly refusal?: Reply;
}

/** The object without what the `wanted` managers added, and with the release's value wherever `restores` says so. */
export async function rehearseRepair(
  compared: Compared,
  wanted: Wanted,
  restores: (drift: Finding) => boolean,
): Promise<Repair> {
  const { target, live } = compared;
  const staying = compared.findings.filter((finding) => isDrift(finding) && !restores(finding));
  const ignore = [...compared.intent.ignore, ...staying.map(({ steps, path }) => ({ path: steps ?? path }))];
  const [intent, asApplied] = [{ ...compared.intent, ignore }, withHelmAsApplier(live)];
  const { object } = await dryRunTakeover(target, intent, asApplied, wanted);
  const content = contentOf(mergedObject(intent, buildWrite(intent, object).body, object));
  const { result, refusal } = await dryRunContent(target, live, content);
  const differences = differencesIn(contentOf(live), contentOf(result ?? content), rootPlace(intent, asApplied));
  return { content, result: result ?? content, differences, refusal };
}

/** Under Helm's own name, so that it can upgrade the object. Refused with 409 if someone has written since the read. */
export function writeRepair({ target, live }: Compared, { content }: Repair): Promise<Reply> {
  const operations = [...(jsonPatch.compare(contentOf(live), content) as unknown as Json[]), versionGuard(live)];
  return target.cluster.ask(patchRequest(target.path, operations, { fieldManager: helmsManagerIn(live) }));
}

export function createAnew({ path = '', declared }: Member, cluster: Cluster): Promise<Reply> {
  return cluster.ask(createRequest(path, declared, { fieldManager: HELM_MANAGER }));
}
