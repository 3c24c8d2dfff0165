// Judges one step of one history by what became of it under plain Terraform. It shares no code with tfk.
import { flatten } from '../history/kinds';
import { PARTS, type Story } from './story';
import type { Outcome, Run } from './twin';

export interface Side extends Outcome {
  before: Map<string, any>;
  after: Map<string, any>;
  tracked: Map<string, string>;
}

export type Harm =
  'destroyed' | 'lost' | 'forgotten' | 'failed' | 'not written' | 'printed' | 'plan wrote' | 'unreadable';
export interface Fault {
  harm: Harm;
  text: string;
}

const uidIn = (objects: Map<string, any>, name: string) => objects.get(name)?.metadata.uid;
const lost = ({ before, after }: Side, name: string) => before.has(name) && uidIn(before, name) !== uidIn(after, name);
const errorsOf = ({ errors }: Side, { id }: Story) => errors.filter((error) => new RegExp(`\\b${id}[_.]`).test(error));

/** An error in the plan stops every history of the batch. */
const reachedApply = ({ code, output }: Side) =>
  code === 0 || /(Creating|Modifying|Destroying|Importing)\.\.\./.test(output);

const writes = ({ mode, targets }: Run, story: Story) =>
  mode === 'target' ? targets.includes(story) : mode !== 'refresh-only' && mode !== 'unserved';

/** Only a plan of tfk's can warn, and an `accept` rule silences it. */
const warnsOfLeftovers = (story: Story, { mode }: Run, tfk: Side) =>
  mode !== 'by plain' && reachedApply(tfk) && !story.rules.accept.some(({ name }) => name === story.nameOf('workload'));

const saysLeftBehind = ({ output }: Side, name: string) =>
  new RegExp(`/${name} \\S+/containers/api/resources\\S*: is not in the configuration`).test(
    output.replace(/\s+/g, ' '),
  );

/** Also returns how many values it could compare. */
export function compare(story: Story, run: Run, plain: Side, tfk: Side): { faults: Fault[]; compared: number } {
  const faults: Fault[] = [];
  const [plainFails, tfkFails] = [plain, tfk].map((side) => !reachedApply(side) || errorsOf(side, story).length > 0);
  const inStep = story.diverged.size === 0;
  let compared = 0;

  if (!plainFails && tfkFails && inStep && run.mode !== 'unserved')
    faults.push({ harm: 'failed', text: [...errorsOf(tfk, story), ...tfk.errors][0] });
  for (const role of story.roles) {
    const name = story.nameOf(role);
    // A reader goes with what it reads, under plain Terraform too, if that gets as far.
    const follows =
      role === 'reader' &&
      (lost(tfk, story.nameOf(story.source)) ||
        !tfk.before.has(story.nameOf(story.source)) ||
        story.asked.has(story.source));
    const asked = story.asked.has(role) || follows || run.mode === 'destroy';
    if (lost(tfk, name) && !lost(plain, name) && !asked) faults.push({ harm: 'destroyed', text: name });
    if (plain.tracked.has(name) && !tfk.tracked.has(name) && tfk.after.has(name))
      faults.push({ harm: 'forgotten', text: name });
    if (run.mode === 'destroy' && inStep && !plain.after.has(name) && tfk.after.has(name) && !plainFails)
      faults.push({ harm: 'not written', text: `the delete of ${name}` });

    const [theirs, ours] = [plain, tfk].map(({ after }) => flatten(after.get(name)));
    for (const slot of inStep && !plainFails ? story.slotsOf(role) : []) {
      const { text } = story.values.get(`${role} ${slot}`)!;
      if (theirs.get(slot) !== text || story.ignored.has(`${role} ${slot}`)) continue;
      // An update changes only what its plan showed, and without a refresh that was not another's edit.
      if (run.mode === 'unrefreshed' && String(ours.get(slot)).startsWith('theirs')) continue;
      compared++;
      if (ours.get(slot) !== text)
        faults.push({ harm: 'not written', text: `${name} ${slot} is ${String(ours.get(slot))}` });
    }
    if (role === 'workload' && run.mode === 'by plain') story.limitLeftByPlain = ours.get(PARTS.block);
    // Plain Terraform keeps a removed block, so tfk may only be closer to the configuration.
    const comparesParts = role === 'workload' && inStep && !plainFails && writes(run, story);
    for (const [part, slot] of comparesParts ? Object.entries(PARTS) : []) {
      const wanted = story.parts[part] ? { block: '1', item: 'first:1' }[part] : undefined;
      // No configuration that tfk has seen declared it, so it is only warned of.
      const isLeftByPlain = part === 'block' && !wanted && ours.get(slot) === story.limitLeftByPlain;
      if (isLeftByPlain && (!warnsOfLeftovers(story, run, tfk) || saysLeftBehind(tfk, name))) continue;
      if (theirs.get(slot) === wanted && ours.get(slot) !== wanted)
        faults.push({ harm: 'not written', text: `${name} ${slot} is ${String(ours.get(slot))}` });
    }
    if (comparesParts && story.parts.block && run.mode !== 'by plain') story.limitLeftByPlain = undefined;
    if (lost(plain, name) !== lost(tfk, name) || plainFails !== tfkFails) story.diverged.add(role);
  }
  if (!tfkFails && ['apply', 'saved', 'by plain'].includes(run.mode)) story.asked.clear();
  return { faults, compared };
}

export const marksIn = (output: string): string[] => {
  const decoded = (output.match(/TUFSS[\w+/]+/g) ?? []).map((word) => Buffer.from(word, 'base64').toString());
  return [output, ...decoded].join(' ').match(/MARK-h\d+-\d+/g) ?? [];
};
