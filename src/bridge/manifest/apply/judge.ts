import { judge, type Judgement } from '../../../foresight/judge';
import { overlap } from '../../../json/path';
import { readBeforeWrite } from '../../../reconcile/apply';
import { foreseeCreate, foreseeUpdate } from '../../../reconcile/foresee';
import { objectIn, type Target } from '../../../reconcile/target';
import { UNCHECKED } from '../../../report/unchecked';
import { Owners } from '../../../rewrite/ownership/owners';
import type { Finding } from '../../../rewrite/view/finding';
import { effectsOfUpdate } from '../../../rewrite/write/effect';
import { newerEditsIn, type Newer } from '../../../rewrite/write/newer-edits';
import { newerIn, type Gates, type JudgedWrite } from '../../gate';
import { triedOn, triedUpdate, type Foresees } from '../plan/foresight';
import { subjectOf } from '../remarks';
import type { ManifestResource } from '../resource';
import { wantedBy } from '../taking';
import type { ManifestWrite } from './write';

interface Change {
  readonly prior?: ManifestResource;
  readonly planned: ManifestResource;
  readonly target?: Target;
}

/** By a dry run, for a gate. */
export async function judgeBeforeWrite(change: Change, block: Foresees & Gates): Promise<JudgedWrite> {
  const { prior, planned, target } = change;
  if (!target || !block.switches.foresight) {
    const unchecked = target ? UNCHECKED.switchedOff : UNCHECKED.noRehearsal;
    return { remarks: [], effects: [{ object: planned.ref, action: prior ? 'update' : 'create', unchecked }] };
  }
  const intent = planned.intent(target.shape, block.config, prior);
  const live = prior && (await readBeforeWrite(target)).live;
  if (!prior || !live) {
    const { warnings, dry } = await foreseeCreate(target, intent);
    const tried = { ...triedOn(target, [intent.declared]), reply: dry?.reply };
    return judged(change, target, judge(tried), warnings, undefined);
  }
  const update = { live, refreshed: [], mayDryRun: true, wanted: wantedBy(prior, intent, block) };
  const { warnings, dry = {} } = await foreseeUpdate(target, intent, update);
  return judged(
    change,
    target,
    judge(await triedUpdate(dry, live, target, intent, block)),
    warnings,
    newerIn(live, block),
  );
}

/** By the server's answer to an update that has been made. */
export function judgeAfterWrite(write: ManifestWrite, block: Gates): JudgedWrite | undefined {
  const { target, planned, before: live, outcome } = write;
  const result = outcome && objectIn(outcome.reply);
  if (!live || !result) return undefined;
  const owners = Owners.of(live, planned.fieldManager.name, block.config.people);
  return judged(
    write,
    target,
    { effects: effectsOfUpdate(live, result, target.shape, owners), notes: [] },
    [],
    newerIn(live, block),
  );
}

function judged(
  { prior, planned }: Change,
  target: Target,
  { effects, notes }: Judgement,
  warnings: readonly Finding[],
  newer: Newer | undefined,
): JudgedWrite {
  const undone = prior ? newerEditsIn(effects, { seen: prior.content, shape: target.shape, newer }) : [];
  const isWarnedOf = ({ path }: Finding) =>
    warnings.some((each) => each.code === 'displaced' && overlap(each.path, path));
  const findings = [...warnings, ...undone.filter((each) => !isWarnedOf(each))];
  return { remarks: [{ subject: subjectOf(planned, target.object), findings, notes }], effects };
}
