import type { Reply } from '../cluster/api';
import { alreadyExists, invalidFields, isMalformed, isVerdict, rivalsIn } from '../cluster/refusal';
import { refOf } from '../identity/id';
import type { JsonObject } from '../json/value';
import { aftermath, likelyWarnings } from '../rewrite/view/aftermath';
import { isWarning, type Finding } from '../rewrite/view/finding';
import type { Intent } from '../rewrite/intent/intent';
import { notTaken, takeover, type Wanted } from '../rewrite/takeover/take';
import { buildDryRun, buildWrite } from '../rewrite/write/write';
import { preparePatch, readBeforeWrite } from './apply';
import { askDefaults, dryRun, type DryRun } from './dry-run';
import { withoutInvalidDefaults } from './invalid-defaults';
import { dryRunTakeover, type JudgedTakeover } from './take';
import { unlessItThrows, type Target } from './target';

export interface Foresight {
  /** The warnings that will hold once the write is made. */
  readonly warnings: readonly Finding[];
  /** Undefined if the server was not asked. */
  readonly dry?: DryRun;
}

interface UpdateToForesee {
  readonly live: JsonObject;
  /** The warnings of the refresh. */
  readonly refreshed: readonly Finding[];
  /** False while the manifest holds unknown values, for example. */
  readonly mayDryRun: boolean;
  readonly wanted?: Wanted;
}

/** What an update will leave to warn of. */
export async function foreseeUpdate(target: Target, intent: Intent, update: UpdateToForesee): Promise<Foresight> {
  const { refreshed, mayDryRun, wanted } = update;
  const guarded = <T>(rewrite: () => T) => unlessItThrows(target.reporter, refOf(intent.declared), rewrite);
  const taken: JudgedTakeover | undefined =
    wanted &&
    (mayDryRun ? await dryRunTakeover(target, intent, update.live, wanted) : takeover(intent, update.live, wanted));
  const live = taken?.object ?? update.live;
  const patch = await preparePatch(target, intent, live);
  const asIs = patch && mayDryRun ? await dryRunUpdate(target, intent, patch.body, live) : undefined;
  const dry = taken?.dry && wanted && !outlastsTaking(asIs, wanted) ? taken.dry : asIs;
  const result = dry?.result;
  const defaults = await askDefaults(target, guarded(() => aftermath(intent, live).possibleDefaults) ?? []);
  const findings = guarded(() =>
    result ? aftermath(intent, result, defaults).findings : likelyWarnings(intent, live, refreshed, defaults),
  );
  return {
    warnings: [...(patch?.findings ?? []), ...notTaken(intent, taken), ...(findings ?? []).filter(isWarning)],
    dry,
  };
}

async function dryRunUpdate(target: Target, intent: Intent, body: JsonObject, live: JsonObject): Promise<DryRun> {
  const first = await dryRun(target, intent, body, intent.force);
  const retry = first.refusal && (await withoutInvalidDefaults(target, intent, { body, live, refusal: first.refusal }));
  return retry?.dry ?? first;
}

/** An apply that is dry-run before a takeover meets the old owners. Only these two refusals say anything of the real one. */
function outlastsTaking(dry: DryRun | undefined, wanted: Wanted): boolean {
  const refusal = dry?.refusal;
  return refusal !== undefined && (isMalformed(refusal) || rivalsIn(refusal).some((manager) => !wanted(manager)));
}

/** Someone has grown a claim, which cannot shrink. Then the `last` manifest is refused too: that is drift, and no edit. */
export async function isDueToEdit(target: Target, last: Intent, live: JsonObject, refusal: Reply): Promise<boolean> {
  const unedited = await dryRun(target, last, buildDryRun(last, live));
  if (!unedited.refusal) return unedited.result !== undefined;
  const standing = invalidFields(unedited.refusal);
  return standing.length > 0 && invalidFields(refusal).some((field) => !standing.includes(field));
}

/** An apply of an object that exists is judged as an update, where the provider would refuse to send it. */
export async function foreseeCreate(target: Target, intent: Intent): Promise<Foresight> {
  const dry = await dryRun(target, intent, buildWrite(intent, undefined).body);
  const { reply, result, refusal } = dry;
  if (result && reply?.status === 201) {
    const findings = unlessItThrows(target.reporter, target.object, () => aftermath(intent, result).findings);
    return { warnings: findings?.filter(isWarning) ?? [], dry };
  }
  const exists =
    result ?? (refusal && isVerdict(refusal) && (await readBeforeWrite(target).catch(() => undefined))?.live);
  return { warnings: [], dry: exists ? { reply: alreadyExists(target.path) } : dry };
}
