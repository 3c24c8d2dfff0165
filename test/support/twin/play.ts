// Plays a batch of histories twice. They share Terraform's runs, and so each run's flags.
import { seeded } from '../random';
import { compare, marksIn, type Fault, type Side } from './compare';
import { Data, dataIn, lossesOfData } from './data';
import { Story } from './story';
import { Twin, type Run, type Setting } from './twin';

const STEPS = 5;
const MODES = [
  'apply',
  'apply',
  'apply',
  'saved',
  'saved',
  'saved',
  'unrefreshed',
  'refresh-only',
  'unserved',
  'target',
];

async function sideOf(twin: Twin, run: Run): Promise<Side> {
  const before = await twin.objects();
  const outcome = await twin.run(run);
  return { ...outcome, before, after: await twin.objects(), tracked: twin.tracked() };
}

/** Each history counts up to its first fault. */
export async function playTwins(seed: number, size: number) {
  const { pick, below, some } = seeded(seed);
  const setting: Setting = {
    object: pick(['full', 'full', 'lean', 'hidden']),
    unknownLogin: below(4) === 0,
    careless: below(5) === 0,
    program: pick(['terraform', 'terraform', 'terraform', 'tofu']),
  };
  const stories = Array.from(
    { length: size },
    (_, at) => new Story(`h${at}`, seed * 1000 + at, setting.object === 'hidden'),
  );
  const data = new Data(seed % 3 === 0 ? 2 : 1, seed % 2 === 0);
  const held = new Set<string>();
  const twins = await Promise.all([false, true].map((underTfk) => Twin.start(underTfk, setting, stories, data)));
  const faults = new Map<string, Fault>();
  const counts = { steps: 0, compared: 0, inStep: 0 };
  const [printedByPlain, runs] = [new Set<string>(), [] as string[]];
  const blame = (id: string, { harm, text }: Fault) => {
    const log = stories.find((story) => story.id === id)?.log.join('; ') ?? '';
    const context = `SEED=${seed} ${id} ${JSON.stringify(setting)}\n  runs: ${runs.join('; ')}\n  ${log}`;
    if (!faults.has(id)) faults.set(id, { harm, text: `${harm}: ${text}\n  ${context}` });
  };

  for (let [step, release] = [0, 0]; step <= STEPS + 1; step++) {
    const modes = setting.object === 'full' ? [...MODES, 'by plain'] : MODES;
    const mode = (step === 0 ? 'apply' : step > STEPS ? 'destroy' : pick(modes)) as Run['mode'];
    if (step > 0 && below(3) === 0) release++;
    const run = { mode, release, targets: some(stories) };
    runs.push(`${mode} ${release}`);
    if (step > 0 && step <= STEPS) for (const story of stories) await story.happen(twins);
    await data.happen(step, twins);
    const [plain, tfk] = await Promise.all(twins.map((twin) => sideOf(twin, run)));

    for (const story of stories) {
      const judged = compare(story, run, plain, tfk);
      if (judged.faults.length > 0) blame(story.id, judged.faults[0]);
      counts.steps++;
      counts.compared += judged.compared;
      if (story.diverged.size === 0) counts.inStep++;
    }
    for (const name of dataIn(tfk.after)) held.add(name);
    for (const fault of mode === 'destroy' ? [] : lossesOfData(plain, tfk, mode === 'by plain'))
      blame(fault.text, fault);
    // For manifests, a hidden object promises more than plain Terraform does.
    const hidden =
      setting.object === 'hidden' ? marksIn(stories.flatMap(({ ofManifests }) => ofManifests).join(' ')) : [];
    for (const mark of marksIn(plain.output)) if (!hidden.includes(mark)) printedByPlain.add(mark);
    for (const mark of marksIn(tfk.output).filter((each) => !printedByPlain.has(each)))
      blame(mark.split('-')[1], {
        harm: 'printed',
        text: tfk.output.split('\n').find((line) => line.includes(mark)) ?? mark,
      });
    if (tfk.writesOfThePlan.length > 0) blame('a plan', { harm: 'plan wrote', text: tfk.writesOfThePlan[0] });
    const plainPlan = () => twins[1].ws.plain(['plan']);
    const { code, stderr } = reachesPlan(plain) && mode !== 'destroy' ? await plainPlan() : { code: 0, stderr: '' };
    if (code !== 0) blame('the state', { harm: 'unreadable', text: stderr });
    if (process.env.TWIN_LOG) console.log(`${seed} ${mode}\n${plain.errors.join('')}\n----\n${tfk.output}`);
  }
  await Promise.all(twins.map((twin) => twin.close()));
  return { faults: [...faults.values()], counts, held };
}

const reachesPlan = ({ code, output }: Side) => code === 0 || /^Plan: /m.test(output);
