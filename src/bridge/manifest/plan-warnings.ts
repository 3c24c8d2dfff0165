import { readBeforeWrite } from '../../reconcile/apply';
import { foreseeUpdate } from '../../reconcile/foresee';
import type { Target } from '../../reconcile/target';
import type { Note } from '../../report/note';
import { conflictNote } from '../../report/refusal';
import { isWarning, type Finding } from '../../rewrite/finding';
import { toPointer } from '../../json/path';
import type { RoutedBlock } from '../block';
import { markedIn } from './taking';
import { namesAnObject } from './replacement';
import type { ManifestResource } from './resource';

/** The warnings that stand once this plan is applied: those of the refresh if it is `settled`, else foreseen ones. */
export async function warningsOfPlan(
  target: Target,
  prior: ManifestResource,
  planned: ManifestResource,
  { settled, replaces }: { settled: boolean; replaces: boolean },
  block: RoutedBlock,
): Promise<{ findings?: readonly Finding[]; note?: Note }> {
  const { server } = target.cluster.connection;
  const outcome = block.refreshed.get(target.path);
  const refreshed = outcome?.view?.findings.filter(isWarning) ?? [];
  const again = block.appliesSavedPlan || block.planned.has(server + target.path);
  block.refreshed.delete(target.path);
  block.planned.add(server + target.path);
  if (settled) return { findings: refreshed };
  if ((again && !outcome) || replaces || !namesAnObject(planned)) return {};

  const live = outcome?.stored ?? (await readBeforeWrite(target).catch(() => undefined))?.live;
  if (!live) return {};
  const pending = planned.pending.map((path) => `${toPointer(path)}/`);
  const intent = planned.intent(target.shape, block, prior);
  const { warnings, refusal } = await foreseeUpdate(target, intent, {
    live,
    refreshed,
    complete: pending.length === 0,
    wanted: markedIn(prior),
  });
  // A value that is not known yet looks as if it had left the manifest.
  const findings = warnings.filter(({ path }) => !pending.some((each) => `${toPointer(path)}/`.startsWith(each)));
  return { findings, note: refusal && conflictNote(server, target.object, refusal) };
}
