import { TAKE_FLAG } from '../../config/config';
import { refOf } from '../../identity/id';
import { fromPointer, toPointer, valueAt, type Forecast, type Path } from '../../json/path';
import { equal, field, fieldsOf, isAbsent, textOf, type JsonObject } from '../../json/value';
import { withForecasts } from '../../plugin/cty-edit';
import { dryRunTakeover, type JudgedTakeover } from '../../reconcile/take';
import type { Target } from '../../reconcile/target';
import type { Note } from '../../report/note';
import { takesFields, type TakenPath } from '../../report/notes';
import { LAST_APPLIED } from '../../rewrite/intent/built-in';
import type { Intent } from '../../rewrite/intent/intent';
import { selects, type PathRule } from '../../rewrite/intent/rules';
import { CHANGED_VALUE, foldSecret, toBase64 } from '../../rewrite/intent/secret';
import { declaresSecret, foldedManifest } from '../../rewrite/intent/subject';
import { withoutOldMark } from '../../rewrite/ownership/old-mark';
import type { Shape } from '../../rewrite/schema/shape';
import { notTaken, takeover, takeRuleOver, wantedUnder, type Wanted } from '../../rewrite/takeover/take';
import type { TakenField } from '../../rewrite/takeover/take-choice';
import { findingAt, rulePathOf, type Finding } from '../../rewrite/view/finding';
import { follow } from '../../rewrite/walk/item-name';
import type { Needs } from '../block';
import { ALL_FIELDS } from './marks';
import type { ManifestResource } from './resource';

// A refresh lists the fields to take. The plan shows each of them, and the apply takes those and no others.

const APART = ', ';

export interface Listed {
  readonly taken?: JsonObject;
  readonly findings: readonly Finding[];
  /** What the state's `object` has to hold in place of values that the plan may not print. */
  readonly masks?: readonly Forecast[];
  /** The pointers of the taken values that the server puts back as defaults. */
  readonly staying?: readonly string[];
}

/** The fields that these rules take. */
export async function listTaken(
  target: Target,
  intent: Intent,
  live: JsonObject,
  all: readonly PathRule[],
  accept: readonly PathRule[],
): Promise<Listed> {
  const object = refOf(intent.declared);
  const rules = all.filter((rule) => selects(rule, object));
  if (rules.length === 0 && withoutOldMark(live) === live) return { findings: [] };
  const wanted = wantedUnder(rules, object, accept);
  // After an import, only the plan knows the manifest.
  const taken: JudgedTakeover = intent.prior
    ? await dryRunTakeover(target, intent, live, wanted)
    : takeover(intent, live, wanted, { listsOnly: true });
  if (!taken.managedFields) return { findings: notTaken(intent, taken) };

  const marks = new Map<string, Set<string>>();
  if (taken.fields.length === 0) marks.set('/metadata/managedFields', new Set([intent.fieldManager]));
  for (const { manager, place } of taken.fields)
    marks.set(toPointer(place.steps), new Set(marks.get(toPointer(place.steps))).add(manager));
  const findings = taken.fields.map(({ manager, place, live: value }): Finding => {
    const takenBy = takeRuleOver(rules, object, manager, place);
    return { ...findingAt(object, place, 'taken', undefined, value), manager, takenBy, ignoredBy: undefined };
  });
  return {
    taken: Object.fromEntries([...marks].map(([path, managers]) => [path, [...managers].join(APART)])),
    findings: [...findings, ...notTaken(intent, taken)],
    masks: masksFor(intent, taken.fields),
    staying: [...marks.keys()].filter(
      (pointer) => taken.dry?.result && fateOf(pointer, live, taken.dry.result, intent.shape) === 'stays',
    ),
  };
}

/** The plan would print a Secret's undeclared key as it goes, and kubectl's copy of a whole object. */
function masksFor(intent: Intent, fields: readonly TakenField[]): Forecast[] {
  const declared = declaresSecret(intent) && foldSecret(intent.declared);
  return fields.flatMap(({ place: { path } }) => {
    if (path.at(-1) === LAST_APPLIED) return [{ path, value: CHANGED_VALUE }];
    const isKey = declared && path[0] === 'data' && path.length === 2 && isAbsent(valueAt(declared, path));
    return isKey ? [{ path, value: toBase64(CHANGED_VALUE) }] : [];
  });
}

export function isNewlyDeclared(intent: Intent, steps: readonly string[]): boolean {
  const declares = (declared: JsonObject) =>
    follow(steps, foldedManifest({ ...intent, declared }), intent.shape) !== undefined;
  return declares(intent.declared) && intent.prior !== undefined && !declares(intent.prior);
}

/**
 * What a write takes: the fields that the refresh listed, and those that this edit declares for the first time. The
 * refresh knew only the earlier manifest, and may have left these because they cannot be removed.
 */
export function wantedBy(
  prior: ManifestResource,
  intent: Intent,
  { config, command }: Needs<'config' | 'command'>,
): Wanted | undefined {
  const listed = markedIn(prior);
  const object = refOf(intent.declared);
  // The flag is given to one run, and a saved plan is applied by another.
  const lasting = config.take.filter(
    ({ source }) => source !== TAKE_FLAG || !(command.savesPlan || command.appliesSavedPlan),
  );
  if (!lasting.some((rule) => selects(rule, object))) return listed;
  return (manager, place) =>
    listed?.(manager, place) === true ||
    (takeRuleOver(lasting, object, manager, place) !== undefined && (!place || isNewlyDeclared(intent, place.steps)));
}

function markedIn({ marks: { taken } }: ManifestResource): Wanted | undefined {
  if (!taken) return undefined;
  const names = (managers: string, manager: string) => (APART + managers + APART).includes(APART + manager + APART);
  const all = [...new Set(Object.values(taken).map(textOf))].join(APART);
  const listed = Object.keys(taken).some((path) => path !== ALL_FIELDS);
  return (manager, place) => names(place && listed ? textOf(field(taken, toPointer(place.steps))) : all, manager);
}

/** The provider plans an undeclared or a computed field to stay as it is. A taken one goes, or gets its declared value. */
export function changedByTaking(
  { marks: { taken } }: ManifestResource,
  { content, manifest }: ManifestResource,
  shape: Shape,
  staying: readonly string[] = [],
): Path[] {
  return fieldsOf(taken).flatMap(([pointer]) => {
    const path = follow(fromPointer(pointer), content, shape);
    if (!path || staying.includes(pointer)) return [];
    const [declared, planned] = [valueAt(manifest, path), valueAt(content, path)];
    const stays =
      !isAbsent(declared) &&
      (typeof declared === 'object' || typeof planned === 'object' || String(declared) === String(planned));
    return stays ? [] : [path];
  });
}

/**
 * The state after a takeover that broke off and could not be undone. Terraform now owns fields that the state's object
 * lacks, as after an update whose answer was lost. So the next plan shows them going.
 */
export function withoutTakenValues(prior: ManifestResource, planned: ManifestResource, shape: Shape): ManifestResource {
  const paths = fieldsOf(prior.marks.taken).map(([pointer]) => follow(fromPointer(pointer), prior.content, shape));
  const undeclared = paths.flatMap((path) =>
    path && isAbsent(valueAt(planned.manifest, path)) ? [{ path, value: null }] : [],
  );
  return prior.withObject({ type: prior.object.type, raw: withForecasts(prior.object, undeclared) });
}

/** One note for all that an update takes. Only its dry run's `result` tells a default, which stays, from an addition. */
export function takeoverNotes(
  { marks: { taken } }: ManifestResource,
  findings: readonly Finding[],
  { live, result, target }: { live: JsonObject; result?: JsonObject; target: Target },
): Note[] {
  const fields = fieldsOf(taken)
    .filter(([pointer]) => pointer !== ALL_FIELDS)
    .map(([path, managers]): TakenPath => {
      const fate = result ? fateOf(path, live, result, target.shape) : 'unknown';
      const place = findings.find((each) => rulePathOf(each) === path) ?? { path: fromPointer(path), stepValues: [] };
      return { place, managers: textOf(managers).split(APART), fate };
    });
  return fields.length > 0 ? [takesFields(target.object, fields)] : [];
}

function fateOf(pointer: string, live: JsonObject, result: JsonObject, shape: Shape): TakenPath['fate'] {
  const [before, after] = [live, result].map((object) => {
    const path = follow(fromPointer(pointer), object, shape);
    return path && valueAt(object, path);
  });
  return equal(before, after) ? 'stays' : isAbsent(after) ? 'goes' : 'changes';
}
