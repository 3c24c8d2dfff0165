// One side of the twin test: a folder, a namespace and a definition, under plain Terraform or under tfk.
import { json } from 'node:stream/consumers';
import { apiClient } from '../api';
import { writeChart } from '../charts';
import { status } from '../faults';
import { setAt } from '../history/kinds';
import { struct, things } from '../manifests';
import { behindGateway, DENIED, isWrite, webhook, type Exchange } from '../servers';
import { until } from '../test';
import { workspace, type Workspace } from '../workspace';
import type { Data } from './data';
import { TYPES, type Role, type Story } from './story';

/** What holds for all runs of a batch of histories. */
export interface Setting {
  object: 'full' | 'lean' | 'hidden';
  /** The provider block's token is unknown in every plan. */
  unknownLogin: boolean;
  /** The definition's group is served as if by an aggregated server that ignores `dryRun`. */
  careless: boolean;
  program: string;
}

export interface Run {
  mode: 'apply' | 'saved' | 'unrefreshed' | 'refresh-only' | 'unserved' | 'target' | 'by plain' | 'destroy';
  /** Of the definition. */
  release: number;
  targets: Story[];
}

export interface Outcome {
  code: number;
  output: string;
  /** The text of each error. */
  errors: string[];
  writesOfThePlan: string[];
}

const text = { type: 'string' };
const SCHEMA = struct({
  spec: struct({
    claim: text,
    note: text,
    mode: { ...text, default: 'auto' },
    extra: text,
    settings: { type: 'object', additionalProperties: text },
  }),
});

/** A release has one object, of its own name. */
const CHART = `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data: { a: "{{ .Values.a }}", b: "{{ .Values.b }}"{{ if .Values.invalid }}, no spaces: x{{ end }} }`;

export class Twin {
  private readonly api;
  private readonly group: string;
  private gate!: Awaited<ReturnType<typeof behindGateway>>;
  private unserved = false;
  private carelessWrites: string[] = [];

  private constructor(
    readonly ws: Workspace,
    readonly underTfk: boolean,
    private readonly setting: Setting,
    private readonly stories: Story[],
    private readonly data: Data,
  ) {
    this.api = apiClient(ws.access);
    this.group = `${ws.ns}.example.com`;
  }

  static async start(underTfk: boolean, setting: Setting, stories: Story[], data: Data) {
    const twin = new Twin(
      await workspace({
        program: setting.program,
        providers: ['kubernetes', 'helm'],
      }),
      underTfk,
      setting,
      stories,
      data,
    );
    twin.gate = await behindGateway(twin.ws);
    twin.gate.fault = (exchange) => twin.fault(exchange);
    await webhook(twin.ws, (object, operation) => twin.admit(object, operation));
    writeChart(twin.ws, 'chart', { only: CHART });
    // Plain Terraform cannot plan a resource before its definition.
    twin.declareDefinition(0);
    await twin.ws.expect(0, twin.command(['apply', '-auto-approve']));
    const published = async () =>
      (await twin.ws.kubectl('get', '--raw', `/openapi/v3/apis/${twin.group}/v1`).catch(() => '')) !== '';
    await until('the schema', published);
    return twin;
  }

  private command = (args: string[]) => (this.underTfk ? this.ws.tfk(args) : this.ws.plain(args));

  private async fault(exchange: Exchange) {
    const { line, upstream, response } = exchange;
    if (this.unserved && /customresourcedefinitions(\?|$)/.test(line)) return status(403)(exchange);
    if (this.unserved && line.includes(`/apis/${this.group}/`))
      return response.writeHead(404).end('404 page not found');
    if (!this.setting.careless) return false;
    if (line.includes(`/apis/${this.group}/`) && line.includes('dryRun')) this.carelessWrites.push(line);
    if (!line.endsWith(`/apiservices/v1.${this.group}`)) return false;
    const registration: any = await json(await upstream());
    return response.end(JSON.stringify({ ...registration, spec: { service: { name: 'careless' } } }));
  }

  private admit(object: any, operation: string) {
    for (const story of this.stories) {
      const role = story.roles.find((each) => story.nameOf(each) === object.metadata.name);
      if (role && story.frozen === role && operation === 'UPDATE') return DENIED;
      if (role && story.hooked.has(role) && object.kind === 'ConfigMap' && object.data?.b && !object.immutable)
        object.data.b = object.data.b.replace(/!?$/, '!');
      if (role === 'typed' && story.hooked.has(role)) setAt(object, 'metadata/labels/hooked', 'yes');
      if (role && story.hooked.has(role) && object.kind === 'Thing') setAt(object, 'spec/settings/injected', 'yes');
    }
    return undefined;
  }

  private collection(plural: string) {
    const root = { things: `/apis/${this.group}/v1`, deployments: '/apis/apps/v1' }[plural] ?? '/api/v1';
    return `${root}/namespaces/${this.ws.ns}/${plural}`;
  }

  private pathOf = (story: Story, role: Role) => `${this.collection(story.pluralOf(role))}/${story.nameOf(role)}`;

  async write(story: Story, role: Role, manager: string, slot: string, value?: string) {
    for (let code: number | undefined = 409; code === 409;) {
      const { ok, body } = await this.api('GET', this.pathOf(story, role));
      if (!ok) return;
      setAt(
        body,
        slot.replace('stringData', 'data'),
        role === 'login' && slot.startsWith('stringData') ? value && btoa(value) : value,
      );
      code = (await this.api('PUT', `${this.pathOf(story, role)}?fieldManager=${manager}`, body)).status;
    }
  }

  delete = (story: Story, role: Role) => this.api('DELETE', this.pathOf(story, role));

  /** By name. */
  async objects(): Promise<Map<string, any>> {
    const kinds = {
      configmaps: 'ConfigMap',
      secrets: 'Secret',
      deployments: 'Deployment',
      things: 'Thing',
      persistentvolumeclaims: 'PersistentVolumeClaim',
    };
    const lists = Object.entries(kinds).map(async ([plural, kind]) => {
      const { ok, body } = await this.api('GET', this.collection(plural)).catch(() => ({ ok: false, body: {} }));
      return ok ? body.items.map((item) => [item.metadata.name, { ...item, kind }]) : [];
    });
    return new Map((await Promise.all(lists)).flat());
  }

  /** The address of each object in the state, by its name. */
  tracked(): Map<string, string> {
    const resources = this.ws.state.resources.filter(({ type }) => type !== 'terraform_data');
    return new Map(
      resources.flatMap(({ type, name, instances }) =>
        instances.map(({ attributes }) => [
          attributes.name ?? (attributes.object?.value.metadata ?? attributes.metadata[0]).name,
          `${type}.${name}`,
        ]),
      ),
    );
  }

  private declareDefinition(release: number) {
    const { ws, setting } = this;
    const definition = { manifest: things(this.group, { ...SCHEMA, description: `release ${release}` }) };
    ws.write('definition.tf.json', { resource: { kubernetes_manifest: { definition } } });
    ws.write('provider.tf.json', { provider: { kubernetes: setting.unknownLogin ? { token: '${timestamp()}' } : {} } });
    ws.write('.tfk.yaml', { object: setting.object });
  }

  /** An object that exists outside the state is imported. */
  private async declare({ release, mode }: Run) {
    const { ws, stories } = this;
    const forgotten = stories.flatMap((story) =>
      [...story.forgotten].flatMap((role) => this.tracked().get(story.nameOf(role)) ?? []),
    );
    if (forgotten.length > 0) await ws.expect(0, ws.plain(['state', 'rm', ...forgotten]));
    const [objects, tracked] = [await this.objects(), this.tracked()];
    const mayImport = !['refresh-only', 'unserved', 'destroy'].includes(mode);
    this.data.declare(ws, mayImport);
    for (const story of stories) {
      const exists = (role: Role) =>
        role === 'release'
          ? [...objects.keys()].some((name) => name.includes(`.${story.nameOf(role)}.v`))
          : objects.has(story.nameOf(role));
      const outside = story.roles.filter((role) => exists(role) && !tracked.has(story.nameOf(role)));
      const imports = outside.map((role) => {
        const {
          apiVersion = role === 'app' ? 'apps/v1' : 'v1',
          kind,
          metadata,
        } = objects.get(story.nameOf(role)) ?? { metadata: { name: story.nameOf(role) } };
        const asManifest = `apiVersion=${apiVersion},kind=${kind},namespace=${ws.ns},name=${metadata.name}`;
        return {
          to: story.addressOf(role),
          id: TYPES[role] === 'kubernetes_manifest' ? asManifest : `${ws.ns}/${metadata.name}`,
        };
      });
      const importing = mayImport ? imports : [];
      ws.write(`${story.id}.tf.json`, { ...story.configuration(ws.ns, this.group, outside), import: importing });
    }
    ws.write('words.tf.json', { variable: { words: { sensitive: true } } });
    ws.write('terraform.tfvars.json', { words: Object.assign({}, ...stories.map(({ words }) => words)) });
    this.declareDefinition(release);
    const lists = ['ignore', 'accept', 'replace', 'take'].map((list) => [
      list,
      stories.flatMap(({ rules }) => rules[list]),
    ]);
    ws.write('.tfk.yaml', { object: this.setting.object, ...Object.fromEntries(lists) });
  }

  async run(run: Run): Promise<Outcome> {
    const { mode, targets } = run;
    await this.declare(run);
    const replacing = this.stories.flatMap((story) =>
      [...story.replacedByFlag].map((role) => `-replace=${story.addressOf(role)}`),
    );
    // Terraform refuses to leave out a resource that has moved.
    const targeted = this.stories.flatMap((story) =>
      targets.includes(story)
        ? story.roles.map(story.addressOf)
        : [`kubernetes_manifest.${story.id}_settings`, story.addressOf('settings')],
    );
    const flags =
      {
        unrefreshed: ['-refresh=false', ...replacing],
        'refresh-only': ['-refresh-only'],
        unserved: ['-refresh-only'],
        target: targeted.map((address) => `-target=${address}`),
        destroy: ['-destroy'],
      }[mode as string] ?? replacing;

    [this.unserved, this.gate.log.length] = [mode === 'unserved', 0];
    const planned = mode === 'saved' ? await this.command(['plan', '-out=saved', ...flags]) : undefined;
    const writesOfThePlan = this.gate.log.filter(isWrite);
    if (planned) for (const story of this.stories) await story.beforeSavedApply?.(this);
    const applying = ['apply', '-auto-approve', ...(planned ? ['saved'] : flags)];
    const applied = planned?.code
      ? planned
      : await (mode === 'by plain' ? this.ws.plain(applying) : this.command(applying));
    this.unserved = false;
    const errors = applied.stderr
      .replace(/^tfk: .*$/gm, '')
      .split(/^Error: /m)
      .slice(1);
    const output = [planned, applied].map((each) => `${each?.stdout ?? ''}${each?.stderr ?? ''}`).join('');
    return {
      code: applied.code,
      output,
      errors,
      writesOfThePlan: [...writesOfThePlan, ...this.carelessWrites.splice(0)],
    };
  }

  async close() {
    await this.api('DELETE', `/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/${this.ws.ns}`);
    await this.api('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/things.${this.group}`);
  }
}
