import type { Cluster } from '../cluster/cluster';
import { History } from '../helm/record';
import type { ObjectRef } from '../identity/id';
import { count } from '../report/report';
import { passed, warned, type Check } from './check';

export async function checkReleases(
  cluster: Cluster,
  releases: readonly ObjectRef[],
  driver: string,
): Promise<Check[]> {
  const problems: string[] = [];
  for (const release of releases) {
    const problem = await problemOf(new History(cluster.ask, release, driver));
    if (problem) problems.push(`${release.namespace}/${release.name}: ${problem}`);
  }
  if (releases.length === 0) return [];
  if (problems.length === 0)
    return [passed('releases', `${count(releases.length, 'release')} deployed, with records that can be read`)];
  const fix =
    "tfk checks a deployed release whose records this user may list. If the provider's cluster is another, name it with --kubeconfig.";
  return [warned('releases', `${problems.join('; ')}.`, fix)];
}

async function problemOf(history: History): Promise<string | undefined> {
  const revisions = await history.revisions();
  if ('cause' in revisions) return revisions.cause;
  const latest = revisions.at(-1);
  if (latest?.status !== 'deployed') return `it is ${latest?.status ?? 'not there'}`;
  const read = await history.record(latest.number);
  return 'cause' in read ? read.cause : undefined;
}
