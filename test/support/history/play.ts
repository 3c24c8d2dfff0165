// Plays many histories side by side, each on an object of its own, so that they share Terraform's runs.
import { isDeepStrictEqual } from 'node:util';
import * as assert from 'uvu/assert';
import { apiClient, pathOf } from '../api';
import { behindGateway, isWrite, webhook } from '../servers';
import { workspace, type Workspace } from '../workspace';
import type { Event, History } from './events';
import { flatten, KINDS, SCHEMA, setAt } from './kinds';
import { judge, judgeChanges } from './oracle';

class Subject {
  readonly manifests: any[];
  readonly path: string;
  readonly retired = new Set<unknown>();
  readonly ignored = new Set<string>();
  readonly accepted = new Set<string>();
  readonly faults: string[] = [];
  /** For one step. */
  taking: string[] = [];
  manager = 'Terraform';
  force: boolean;
  hooked = false;
  imported = false;
  losing = false;

  constructor(
    readonly name: string,
    readonly history: History,
    widget: object,
    private readonly ws: Workspace,
    private readonly api: ReturnType<typeof apiClient>,
  ) {
    const manifest = { ...KINDS[history.kind].head(widget), metadata: { name, namespace: ws.ns } };
    for (const [slot, value] of Object.entries(history.first)) setAt(manifest, slot, value);
    this.manifests = [structuredClone(manifest)];
    this.path = pathOf(manifest, ws.ns, name);
    this.force = history.force;
  }

  get manifest() {
    return this.manifests.at(-1);
  }

  live = async () => (await this.api('GET', this.path)).body;

  async happen(event: Event) {
    for (const value of flatten(this.manifest).values()) if (String(value).startsWith('mine')) this.retired.add(value);
    this.taking = event.type === 'take' ? event.managers : [];
    if (event.type === 'edit' || event.type === 'lost edit') {
      this.manifests.push(structuredClone(this.manifest));
      setAt(this.manifest, event.slot, event.value);
      this.losing = event.type === 'lost edit';
    } else if (event.type === 'revert' && this.manifests.length > 1) this.manifests.pop();
    else if (event.type === 'write') await this.write(event.manager, event.slot, event.value);
    else if (event.type === 'ignore' && !this.ignored.delete(event.path)) this.ignored.add(event.path);
    else if (event.type === 'accept') this.accepted.add(event.path);
    else if (event.type === 'rename') this.manager = this.manager === 'Terraform' ? 'release' : 'Terraform';
    else if (event.type === 'force') this.force = !this.force;
    else if (event.type === 'import') await this.import(event.creator);
    // A webhook acts on the next write, whoever makes it. No plan could foresee that, so the write comes at once.
    else if (event.type === 'webhook' && (this.hooked = !this.hooked)) await this.write('operator');
  }

  private async write(manager: string, slot?: string, value?: unknown) {
    for (let status: number | undefined = 409; status === 409;) {
      const live = await this.live();
      const encoded = typeof value === 'string' && live.kind === 'Secret' ? btoa(value) : value;
      if (slot) setAt(live, slot.replace('stringData', 'data'), encoded);
      ({ status } = await this.api('PUT', `${this.path}?fieldManager=${manager}`, live));
    }
  }

  private async import(creator?: string) {
    this.imported = true;
    if (!creator) return;
    await this.api('DELETE', this.path);
    const made = await this.api('POST', `${this.path.replace(/\/[^/]+$/, '')}?fieldManager=${creator}`, this.manifest);
    assert.ok(made.ok, JSON.stringify(made.body));
  }

  get importBlock() {
    const { apiVersion, kind } = this.manifest;
    const id = `apiVersion=${apiVersion},kind=${kind},namespace=${this.ws.ns},name=${this.name}`;
    return { to: `kubernetes_manifest.${this.name}`, id };
  }
}

function mutate(object: any) {
  for (const [slot, value] of flatten(object))
    if (/(note|\/w|role|workingDir|data\/a|weight)$/.test(slot) && !String(value).startsWith('mirror-'))
      setAt(object, slot, `mirror-${String(value)}`);
  if (object.spec?.size === 0) delete object.spec.size;
}

/** The faults of each history, up to its first faulty step, and how the steps went. */
export async function play(histories: History[]) {
  const ws = await workspace();
  const api = apiClient(ws.access);
  const widget = await ws.define('Widget', SCHEMA);
  const subjects = histories.map((history, index) => new Subject(`h${index}`, history, widget, ws, api));
  const named = (name: string) => subjects[Number(name.slice(1))];
  await webhook(ws, (object) => named(object.metadata.name)?.hooked && mutate(object));
  const gate = await behindGateway(ws);
  gate.fault = async ({ line, upstream, response }) =>
    isWrite(line) &&
    subjects.some(({ name, losing }) => losing && line.includes(`/${name}?`)) &&
    (await upstream()).resume() &&
    response.writeHead(504).end();

  const stateOf = () =>
    new Map<string, any>(ws.state.resources.map(({ name, instances }) => [name, instances[0]?.attributes]));
  /** Another timeout makes Terraform apply a manifest, whatever the plan says of the object. */
  const declare = (active: Subject[], timeout: (name: string) => string) => {
    const entries = active.map(({ name, manifest, manager, force }) => [
      name,
      { manifest, field_manager: { name: manager, force_conflicts: force }, timeouts: { update: timeout(name) } },
    ]);
    ws.declare(Object.fromEntries(entries));
    const imports = active.filter(({ imported }) => imported).map(({ importBlock }) => importBlock);
    ws.write('imports.tf.json', imports.length > 0 ? { import: imports } : {});
    ws.write('.tfk.yaml', {
      ignore: active.flatMap(({ name, ignored }) => [...ignored].map((path) => ({ name, path }))),
      accept: active.flatMap(({ name, accepted }) => [...accepted].map((path) => ({ name, path }))),
      take: active.flatMap(({ name, taking }) => (taking.length > 0 ? [{ name, managers: taking }] : [])),
    });
  };
  declare(subjects, () => '1m');
  await ws.apply();

  const counts = { steps: 0, empty: 0, refused: 0, lost: 0 };
  for (let at = 0, active = subjects; ; at++) {
    const going = active.filter(({ history, faults }) => at < history.events.length && faults.length === 0);
    if (going.length === 0) return { faults: subjects.map(({ faults }) => faults), counts };
    const leaving = active.filter((each) => !going.includes(each) || each.history.events[at].type === 'import');
    const held = leaving.filter(({ name }) => stateOf().has(name)).map(({ name }) => `kubernetes_manifest.${name}`);
    if (held.length > 0) await ws.expect(0, ws.plain(['state', 'rm', ...held]));
    active = going;
    for (const subject of active) {
      const event = subject.history.events[at];
      await subject.happen(event);
      // What Terraform's own manager held before an import cannot be told from what plain Terraform sent back.
      if (event.type === 'import') subject.retired.clear();
    }

    const state = stateOf();
    declare(active, (name) => state.get(name)?.timeouts?.[0]?.update ?? '1m');
    await ws.expect(0, ws.tfk(['--report=report.json', 'plan', '-out=saved']));
    const plan = JSON.parse((await ws.expect(0, ws.plain(['show', '-json', 'saved']))).stdout);
    const { findings, notes, changes } = JSON.parse(ws.read('report.json'));
    const before = await Promise.all(active.map((subject) => subject.live()));
    declare(active, () => `${at + 2}m`);
    const { stdout } = await ws.tfk(['apply', '-auto-approve', '-json']);

    for (const [index, subject] of active.entries()) {
      const { name, manifest, manager, force } = subject;
      const about = ({ object, warning, acceptedBy }) => (warning || acceptedBy) && object?.name === name;
      const done = new RegExp(`manifest\\.${name}: Modifications complete`).test(stdout);
      const stored = state.get(name);
      const wanted = [manifest, [{ name: manager, force_conflicts: force }]];
      const change = plan.resource_changes.find((each) => each.name === name).change;
      const after = await subject.live();
      const refusalForeseen = notes.some(about);
      const outcome = done ? 'applied' : subject.losing ? 'lost' : 'refused';
      const faults = judge({
        manifest,
        argumentsChange: !isDeepStrictEqual([stored?.manifest?.value, stored?.field_manager], wanted),
        change,
        warned: findings.filter(about).map(({ rulePath, path }) => rulePath ?? path),
        loud: findings.filter((each) => about(each) && each.warning).map(({ rulePath }) => rulePath),
        accepted: [...subject.accepted],
        taking: subject.taking,
        refusalForeseen,
        ignored: [...subject.ignored],
        retired: subject.retired,
        before: before[index],
        after,
        outcome,
      });
      if (outcome === 'applied' && !refusalForeseen) faults.push(...judgeChanges(changes, before[index], after));
      const seen = `live ${JSON.stringify([...flatten(before[index])])}\n  then ${JSON.stringify([...flatten(after)])}`;
      subject.faults.push(...faults.map((fault) => `step ${at + 1}: ${fault}\n  ${seen}`));
      subject.losing = false;
      counts.steps++;
      if (change.actions.join() === 'no-op') counts.empty++;
      if (outcome !== 'applied') counts[outcome]++;
    }
  }
}

/** Leaves out one step or one first value at a time, for as long as the history still fails. */
export async function shrink(history: History, faults: string[]): Promise<{ history: History; faults: string[] }> {
  const events = history.events.slice(0, Number(/\d+/.exec(faults[0])![0]));
  const shorter = [
    ...events.map((_, left) => ({ ...history, events: events.toSpliced(left, 1) })),
    ...[0, 1].map((half) => {
      const kept = Object.entries(history.first).filter((_, index) => index % 2 === half);
      return { ...history, events, first: Object.fromEntries(kept) };
    }),
  ].filter((each) => each.events.length > 0 && !isDeepStrictEqual(each, { ...history, events }));
  const results = shorter.length > 0 ? (await play(shorter)).faults : [];
  const failing = results.findIndex((each) => each.length > 0);
  return failing < 0 ? { history: { ...history, events }, faults } : shrink(shorter[failing], results[failing]);
}
