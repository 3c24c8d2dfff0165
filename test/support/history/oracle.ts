// Judges one step from what Terraform printed and what the cluster holds. It shares no code with tfk.
import { isDeepStrictEqual } from 'node:util';
import { flatten, itemOf } from './kinds';

export interface Step {
  manifest: object;
  /** The state's arguments are not the configuration's, so an apply changes at least the state. */
  argumentsChange: boolean;
  /** From `terraform show -json`. */
  change: { actions: string[]; before: any; after: any };
  /** The paths of the plan's warnings. */
  warned: string[];
  /** Those of them that no rule accepted. */
  loud: string[];
  accepted: string[];
  /** Patterns of the managers to take from. */
  taking: string[];
  refusalForeseen: boolean;
  ignored: string[];
  /** Texts that the manifest once had. */
  retired: Set<unknown>;
  before: object;
  after: object;
  outcome: 'applied' | 'refused' | 'lost';
}

const isText = (value: unknown, prefix: string) => typeof value === 'string' && value.includes(prefix);
const same = (stored: unknown, wanted: unknown) => stored === wanted || stored === `mirror-${String(wanted)}`;

/** An item without a name has an index in a warning, which could be any item's. */
function under(slot: string, path: string) {
  const steps = path.replace(/^\/data\b/, slot.startsWith('stringData') ? '/stringData' : '/data').split('/');
  const own = slot.split('/');
  return steps.slice(1).every((step, at) => /^(\*|\d+)$/.test(step) || step.replace(/^key=/, '') === own[at]);
}

/** The ways in which this step broke the promise. */
export function judge(step: Step): string[] {
  const { change, outcome } = step;
  const [before, after, declared] = [step.before, step.after, step.manifest].map(flatten);
  const [shownBefore, shownAfter] = [change.before, change.after].map(
    (side) => new Map([...flatten(side?.manifest), ...flatten(side?.object)]),
  );
  const warned = (slot: string) => step.warned.some((path) => under(slot, path));
  const ignored = (slot: string) => step.ignored.some((path) => under(slot, path));
  const takenPaths = Object.keys(change.before?.manifest?.['(taken over)'] ?? {});
  const taken = (slot: string) => takenPaths.some((path) => under(slot, path));
  const faults: string[] = [];

  if (takenPaths.length > 0 && step.taking.length === 0 && !JSON.stringify(step.before).includes('(taken over)'))
    faults.push('fields are taken without a rule');
  for (const path of step.loud) {
    const covers = (rule: string) => new RegExp(`^${rule.replaceAll('*', '[^/]+')}(/|$)`).test(path);
    if (step.accepted.some(covers)) faults.push(`${path} is accepted, and still warned of`);
  }

  const empty = change.actions.join() === 'no-op';
  const changed = !isDeepStrictEqual(before, after);
  if (change.actions.includes('delete')) faults.push('the plan destroys the object');
  if (empty && (changed || outcome === 'refused')) faults.push('the plan is empty, and the apply is not idle');
  if (!empty && !changed && !step.argumentsChange && takenPaths.length === 0 && outcome === 'applied')
    faults.push('the plan shows a change, and the apply makes none');
  if (outcome === 'refused' && !step.refusalForeseen) faults.push('the apply was refused without a warning');
  if (outcome === 'applied' && step.refusalForeseen) faults.push('a refusal was foreseen, and did not come');

  for (const [slot, value] of before) {
    if (!isText(value, 'theirs') || same(after.get(slot), value) || warned(slot) || taken(slot)) continue;
    const shownGoing = (key: string) => shownBefore.has(key) && shownBefore.get(key) !== shownAfter.get(key);
    const withItsItem = [...shownBefore.keys()].some(
      (key) => key.startsWith(`${itemOf(slot)}/`) && !after.has(key) && /(name|host|key)$/.test(key),
    );
    if (!shownGoing(slot) && !withItsItem) faults.push(`another manager's ${slot} went unseen`);
  }
  for (const [slot, value] of after) {
    if (isText(value, 'theirs') && !same(value, before.get(slot)) && value !== before.get(slot))
      faults.push(`another item's value passed to ${slot}`);
  }
  if (outcome !== 'applied') return faults;

  // The operator is the only other writer, so this rule leaves nobody's text but the manifest's.
  if (step.taking.includes('operator') && step.taking.includes('kubectl*') && step.ignored.length === 0) {
    for (const [slot, value] of after) if (isText(value, 'theirs')) faults.push(`${slot} was not taken`);
  }
  for (const [slot, value] of before) {
    const lost =
      isText(value, 'theirs') && ignored(slot) && takenPaths.includes(`/${slot}`) && !same(after.get(slot), value);
    if (lost) faults.push(`the ignored ${slot} was taken`);
  }
  for (const [slot, value] of declared) {
    const planned = shownBefore.get(slot) !== value;
    // Under an ignore rule, nothing warns of the webhook that strips a zero.
    const excused = warned(slot) || (ignored(slot) && (!planned || value === 0));
    if (!same(after.get(slot), value) && !excused) faults.push(`the declared ${slot} is not in the cluster`);
  }
  for (const [slot, value] of after) {
    if (declared.has(slot) || warned(slot)) continue;
    const shownGoing = shownBefore.has(slot) && !shownAfter.has(slot);
    const retired = [...step.retired].some((old) => same(value, old));
    if (retired && (shownGoing || !ignored(slot)))
      faults.push(`${slot} left the manifest, and stays without a warning`);
  }
  return faults;
}

/** Where a report's `changes` and the apply disagree about one object. */
export function judgeChanges(changes: any[], before: any, after: any): string[] {
  const [change, other] = changes.filter(({ object }) => object.name === before.metadata.name);
  if (other) return ['it is listed twice'];
  if (change?.notChecked) return [`it was not checked, because ${change.notChecked}`];
  if (before.metadata.uid !== after.metadata.uid)
    return change?.action === 'replace' ? [] : ['it was replaced unannounced'];

  const content = ({ metadata: { labels, annotations, finalizers }, spec, data, subjects }: any) => {
    const own = Object.entries(annotations ?? {}).filter(([key]) => !key.startsWith('deployment.kubernetes.io/'));
    return { metadata: { labels, annotations: Object.fromEntries(own), finalizers }, spec, data, subjects };
  };
  const [old, anew] = [content(before), content(after)];
  // The provider marks a Secret's whole map, so each `*` stands for one of the keys that have changed.
  const keys = Object.keys({ ...before.data, ...after.data }).filter((key) => before.data?.[key] !== after.data?.[key]);
  const named = (path: string) => (path === '/data/*' && before.kind === 'Secret' ? `/data/${keys.shift()}` : path);
  const paths: string[][] = (change?.paths ?? []).map(({ path }) =>
    named(path)
      .split('/')
      .slice(1)
      .map((step) => step.replaceAll('~1', '/')),
  );
  const unchanged = paths.filter((path) => isDeepStrictEqual(partAt(old, path), partAt(anew, path)));
  // The index of an item that comes or goes is another item's on the other side.
  const pathsOn = (side: string, opposite: string) =>
    paths.filter((_, at) => side in change.paths[at] || !(opposite in change.paths[at]));
  const restOfOld = leavesOutside(old, pathsOn('before', 'after'));
  const restOfNew = leavesOutside(anew, pathsOn('after', 'before'));
  const restarts = before.kind === 'Deployment' && !isDeepStrictEqual(before.spec.template, after.spec.template);
  return [
    ...unchanged.map((path) => `the report lists /${path.join('/')}, which has not changed`),
    ...(isDeepStrictEqual(restOfOld, restOfNew) ? [] : [`more has changed than ${JSON.stringify(change?.paths)}`]),
    ...(restarts === Boolean(change?.restartsPods) ? [] : ['the report is wrong about the pods']),
  ];
}

/** A list's item goes by its name, by `key=value,key=value`, or by its index. */
function keyFor(value: any, step: string) {
  if (!Array.isArray(value) || /^\d+$/.test(step)) return step;
  const pairs = step.includes('=') ? step.split(',').map((pair) => pair.split('=')) : [['name', step]];
  return value.findIndex((item) => pairs.every(([key, text]) => String(item?.[key]) === text));
}

const partAt = (object: any, path: string[]) => path.reduce((value, step) => value?.[keyFor(value, step)], object);

function leavesOutside(object: any, paths: string[][]): string[] {
  const copy = structuredClone(object);
  const places = paths.map((path) => [partAt(copy, path.slice(0, -1)), path.at(-1)!] as const);
  for (const [parent, key] of places.map(([each, step]) => [each, keyFor(each, step)] as const))
    if (parent && key !== -1) parent[key] = undefined;
  const leaves = (value: any, at: string): string[] => {
    if (typeof value !== 'object' || value === null)
      return value === undefined || value === null ? [] : [`${at}=${value}`];
    return Object.entries(value).flatMap(([key, each]) => leaves(each, Array.isArray(value) ? at : `${at}/${key}`));
  };
  return leaves(copy, '').toSorted();
}
