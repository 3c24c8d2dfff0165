// Histories of typed resources. Their provider cannot be made to apply an empty plan, so the oracle asks what the cluster holds.
import { isDeepStrictEqual } from 'node:util';
import { apiClient, pathOf } from '../api';
import { deployment, secret, service } from '../manifests';
import { seeded } from '../random';
import { webhook } from '../servers';
import { cronJob, typedResources } from '../typed';
import { workspace } from '../workspace';
import { flatten, setAt } from './kinds';
import { judgeChanges } from './oracle';

const STEPS = 8;
const inPod = (pod: string) =>
  ['containers/api/workingDir', 'containers/api/env/a/value', 'containers/api/env/b/value', 'subdomain'].map(
    (slot) => `${pod}/${slot}`,
  );
/** What the provider keeps from the state when it is not declared. Only the configuration edits these. */
const openInPod = (pod: string) =>
  ['containers/api/resources/limits/memory', 'containers/first/resources/limits/memory', 'serviceAccountName'].map(
    (slot) => `${pod}/${slot}`,
  );
const KINDS = [
  {
    head: () => deployment({ spec: { replicas: 0 } }),
    slots: inPod('spec/template/spec'),
    open: openInPod('spec/template/spec'),
  },
  {
    head: () => cronJob(),
    slots: inPod('spec/jobTemplate/spec/template/spec'),
    open: openInPod('spec/jobTemplate/spec/template/spec'),
  },
  {
    head: () => service({ selector: { app: 'a' }, ports: [{ name: 'web', port: 80 }] }),
    slots: ['spec/selector/a', 'spec/selector/b'],
  },
  { head: () => secret({ stringData: { first: 'x' } }), slots: ['stringData/a', 'stringData/b'] },
];

function subjectOf(seed: number, namespace: string) {
  const { head, slots, open = [] } = KINDS[seed % KINDS.length];
  const name = `t${seed}`;
  const manifest: any = { ...structuredClone(head()), metadata: { name } };
  const path = pathOf(manifest, namespace, name);
  const state = {
    hooked: false,
    ignoring: false,
    log: [] as string[],
    remembered: undefined as Map<string, unknown> | undefined,
  };
  return {
    ...seeded(seed),
    ...state,
    name,
    manifest,
    path,
    open,
    slots: [...slots, 'metadata/labels/a', 'metadata/labels/b'],
  };
}
type Subject = ReturnType<typeof subjectOf>;

const isBy = (value: unknown, ...writers: string[]) => writers.some((writer) => String(value).startsWith(writer));

function judge(subject: Subject, change: any, [before, after]: any[]): string[] {
  const [was, is, declared] = [before, after, subject.manifest].map(flatten);
  const faults: string[] = [];
  const [empty, changed] = [change.actions.join() === 'no-op', !isDeepStrictEqual(was, is)];
  if (change.actions.includes('delete')) faults.push('the plan destroys the object');
  if (empty === changed)
    faults.push(
      empty ? 'the plan is empty, and the apply is not idle' : 'the plan shows a change, and the apply makes none',
    );
  if (!isDeepStrictEqual(before.metadata.finalizers, after.metadata.finalizers)) faults.push('a finalizer went');
  // A selector is atomic, so its last writer holds all of it.
  const holdsSelector = before.metadata.managedFields.some(
    ({ manager, fieldsV1 }) => manager === 'operator' && fieldsV1['f:spec']?.['f:selector'],
  );
  const isRight = (slot: string) => {
    const [theirs, mine] = [is.get(slot) === was.get(slot), is.get(slot) === declared.get(slot)];
    if (!subject.ignoring) return mine;
    if (!slot.includes('selector')) return isBy(was.get(slot), 'operator') ? theirs : mine;
    const last = subject.remembered?.get(slot);
    if (subject.remembered && was.get(slot) === last && declared.get(slot) !== last) return mine;
    return holdsSelector && isBy(was.get(slot), 'operator') ? theirs : theirs || mine;
  };
  for (const slot of subject.open) {
    const hasItem = !slot.includes('first') || declared.has(slot.replace(/resources.*/, 'name'));
    const stays = hasItem && !subject.remembered?.has(slot);
    if (is.get(slot) !== (declared.get(slot) ?? (stays ? was.get(slot) : undefined)))
      faults.push(`${slot} is ${String(is.get(slot))}`);
  }
  for (const { name, port, targetPort } of after.spec?.ports ?? []) {
    const own = before.spec.ports.find((each) => each.name === name)?.targetPort ?? port;
    if (targetPort !== own) faults.push(`the port ${name} leads to ${targetPort}`);
  }
  for (const slot of subject.slots) {
    if (!isRight(slot)) faults.push(`${slot} is ${String(is.get(slot))}`);
    const [shownBefore, shownAfter] = [change.before, change.after].map((side) =>
      JSON.stringify(side).includes(`"${String(was.get(slot))}"`),
    );
    if (isBy(was.get(slot), 'operator', 'kubectl') && (shownBefore && !shownAfter) !== (is.get(slot) !== was.get(slot)))
      faults.push(`the plan and the apply disagree about ${slot}`);
  }
  return faults;
}

/** Adds or removes a list's first item, or else a block or a value that the provider would keep. */
function reshape({ manifest, open, pick }: Subject, step: number): string {
  const toggle = (list: any[], item: { name: string }) =>
    list[0].name === item.name ? list.shift() : list.unshift(item);
  const { ports, jobTemplate } = manifest.spec ?? {};
  if (ports) toggle(ports, { name: 'first', port: 7000 + step } as any);
  if (open.length === 0) return 'the first port';
  const { containers } = (jobTemplate ?? manifest).spec.template.spec;
  const slot = pick(open);
  if (slot.includes('first') && (containers.length === 1 || pick([true, false]))) {
    toggle(containers, { name: 'first', image: 'first:1', resources: { limits: { memory: `${step}0Mi` } } } as any);
    return 'the first container';
  }
  setAt(
    manifest,
    slot,
    flatten(manifest).has(slot) ? undefined : slot.endsWith('memory') ? `${step}Mi` : `mine${step}`,
  );
  return slot;
}

export async function playTyped(seeds: number[]) {
  const ws = await workspace();
  const api = apiClient(ws.access);
  const subjects = seeds.map((seed) => subjectOf(seed, ws.ns));
  await webhook(
    ws,
    (object) =>
      subjects.some(({ name, hooked }) => hooked && name === object.metadata.name) &&
      setAt(object, 'metadata/labels/zone', 'edge'),
  );
  const live = async ({ path }: Subject) => (await api('GET', path)).body;

  async function write(subject: Subject, manager: string, edit: (object: any) => unknown) {
    for (let status: number | undefined = 409; status === 409;) {
      const object = await live(subject);
      edit(object);
      ({ status } = await api('PUT', `${subject.path}?fieldManager=${manager}`, object));
    }
  }

  async function happen(subject: Subject, step: number) {
    if (subject.below(2) === 0) subject.log.push(`reshaped ${reshape(subject, step)}`);
    const who = subject.pick([
      'mine',
      'mine',
      'mine',
      'operator',
      'operator',
      'kubectl-edit',
      'rule',
      'webhook',
      'finalizer',
    ]);
    const [slot, value] = [subject.pick(subject.slots), subject.pick([`${who}${step}`, `${who}${step}`, undefined])];
    // A variable without a value goes whole.
    const target = value === undefined ? slot.replace(/\/value$/, '') : slot;
    subject.log.push(`${who} ${target}=${value}`);
    if (who === 'mine') setAt(subject.manifest, target, value);
    else if (who === 'rule') subject.ignoring = !subject.ignoring;
    else if (who === 'webhook') await write(subject, 'operator', () => (subject.hooked = true));
    else if (who === 'finalizer')
      await write(subject, 'operator', ({ metadata }) => (metadata.finalizers = ['example.com/a']));
    else
      await write(subject, who, (object) =>
        setAt(
          object,
          target.replace('stringData', 'data'),
          slot.startsWith('stringData') ? value && btoa(value) : value,
        ),
      );
  }

  const declare = () => {
    ws.write(
      'main.tf.json',
      typedResources(ws.ns, Object.fromEntries(subjects.map(({ name, manifest }) => [name, manifest]))),
    );
    ws.write('.tfk.yaml', {
      ignore: subjects
        .filter(({ ignoring }) => ignoring)
        .map(({ name }) => ({ name, typed: true, managers: ['operator'] })),
    });
  };
  declare();
  await ws.apply();
  for (const subject of subjects) subject.remembered = flatten(subject.manifest);
  const plainStep = 2 + (seeds[0] % 4);
  const [faults, counts] = [new Map<string, string>(), { steps: 0, empty: 0 }];
  for (let step = 1; step <= STEPS; step++) {
    for (const subject of subjects) await happen(subject, step);
    declare();
    if (step === plainStep) {
      const { stdout } = await ws.expect(0, ws.plain(['apply', '-auto-approve']));
      for (const subject of subjects.filter(({ name }) => stdout.includes(`.${name}: Modifying`))) {
        subject.log.push('updated by plain Terraform');
        subject.remembered = undefined;
      }
      continue;
    }
    await ws.expect(0, ws.tfk(['--report=report.json', 'plan', '-out=saved']));
    const { changes } = JSON.parse(ws.read('report.json'));
    const plan = JSON.parse((await ws.expect(0, ws.plain(['show', '-json', 'saved']))).stdout);
    const before = await Promise.all(subjects.map(live));
    await ws.apply('saved');
    for (const [index, subject] of subjects.entries()) {
      const { change } = plan.resource_changes.find(({ name }) => name === subject.name);
      const after = await live(subject);
      const [fault] = [
        ...judge(subject, change, [before[index], after]),
        ...judgeChanges(changes, before[index], after),
      ];
      if (fault && !faults.has(subject.name))
        faults.set(subject.name, `${subject.name}: ${fault}, after ${subject.log.join('; ')}`);
      counts.steps++;
      if (change.actions.join() === 'no-op') counts.empty++;
      else subject.remembered = flatten(subject.manifest);
    }
  }
  return { faults: [...faults.values()], counts };
}
