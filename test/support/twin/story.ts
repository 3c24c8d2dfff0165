// One history of the twin test: a few resources that refer to each other, and what happens to them.
import { deployment } from '../manifests';
import { seeded } from '../random';
import type { Twin } from './twin';

export type Role = 'settings' | 'thing' | 'app' | 'typed' | 'workload' | 'release' | 'login' | 'reader';

export const TYPES: Record<Role, string> = {
  settings: 'kubernetes_manifest',
  thing: 'kubernetes_manifest',
  app: 'kubernetes_manifest',
  typed: 'kubernetes_config_map_v1',
  workload: 'kubernetes_deployment_v1',
  release: 'helm_release',
  login: 'kubernetes_secret_v1',
  reader: 'kubernetes_config_map_v1',
};
const PLURALS = { thing: 'things', app: 'deployments', workload: 'deployments', login: 'secrets' };
const ENV = 'spec/template/spec/containers/api/env';

/** The values that the configuration declares, by the slots of `history/kinds.ts`. */
const SLOTS: Record<Role, string[]> = {
  settings: ['data/a', 'data/b'],
  thing: ['spec/note', 'spec/settings/a'],
  app: [`${ENV}/a/value`, `${ENV}/b/value`],
  typed: ['data/a', 'data/b'],
  workload: [`${ENV}/a/value`, `${ENV}/b/value`],
  release: ['data/a', 'data/b'],
  login: ['stringData/a'],
  reader: [],
};

/** What comes and goes in the configuration of a typed workload. */
export const PARTS = {
  block: 'spec/template/spec/containers/api/resources/limits/cpu',
  item: 'spec/template/spec/containers/first/image',
};

const READS = ['thing.object.spec.claim', 'thing.object.spec.mode', 'settings.object.data.key'];

export interface Declared {
  text: string;
  as: 'plain' | 'sensitive' | 'unknown';
}

export class Story {
  readonly random: ReturnType<typeof seeded>;
  readonly roles: Role[];
  readonly log: string[] = [];
  readonly values = new Map<string, Declared>();
  readonly rules = {
    ignore: [] as object[],
    accept: [] as { name: string }[],
    replace: [] as object[],
    take: [] as object[],
  };
  /** The resources that the history has asked to replace, until an apply has had the chance. */
  readonly asked = new Set<Role>();
  /** The twins have fared differently, as when plain Terraform failed. These can no longer be expected to agree. */
  readonly diverged = new Set<Role>();
  readonly hooked = new Set<Role>();
  readonly ignored = new Set<string>();
  readonly parts = { block: true, item: true };
  /** What the last plain apply left in the block under tfk, until tfk applies the block itself. */
  limitLeftByPlain?: string;
  /** Every text that a manifest has declared. */
  readonly ofManifests: string[] = [];
  /** For one step. */
  frozen?: Role;
  invalid = false;
  beforeSavedApply?: (twin: Twin) => Promise<void>;
  readonly forgotten = new Set<Role>();
  readonly replacedByFlag = new Set<Role>();

  private readonly traits;
  private label = 'settings';
  private ignoresChanges = false;
  private createsFirst = false;
  private serial = 0;

  constructor(
    readonly id: string,
    readonly seed: number,
    private readonly objectIsHidden: boolean,
  ) {
    const { pick, below } = (this.random = seeded(seed));
    this.roles = [
      'settings',
      'thing',
      'reader',
      pick<Role>(['app', 'typed', 'workload', 'release', 'release', 'login']),
    ];
    this.traits = {
      force: below(4) > 0,
      immutable: below(4) === 0,
      numbered: below(12) === 0,
      triggered: below(5) === 0,
      reads: pick(READS),
    };
    if (below(2) === 0) this.rules.replace.push({ name: `${id}-*` });
    for (const role of this.roles) for (const slot of SLOTS[role]) this.declare(role, slot, ['plain', 'sensitive']);
    this.log.push(JSON.stringify({ ...this.traits, roles: this.roles, replace: this.rules.replace.length > 0 }));
  }

  addressOf = (role: Role) => `${TYPES[role]}.${this.id}_${role === 'settings' ? this.label : role}`;
  pluralOf = (role: Role): string => PLURALS[role] ?? 'configmaps';
  slotsOf = (role: Role) => SLOTS[role];

  nameOf(role: Role): string {
    if (role === 'reader') return `${this.id}-${this.traits.reads.endsWith('mode') ? 'auto' : 'data'}`;
    return role === 'settings' && this.traits.numbered ? `47${this.id.slice(1)}` : `${this.id}-${role}`;
  }

  /** Each text is used once, so where it turns up says whose it is. */
  private declare(role: Role, slot: string, forms: Declared['as'][]) {
    const as = this.random.pick(forms);
    const text = `${as === 'sensitive' ? 'MARK' : 'mine'}-${this.id}-${++this.serial}-end`;
    this.values.set(`${role} ${slot}`, { text, as });
    if (TYPES[role] === 'kubernetes_manifest') this.ofManifests.push(text);
    return text;
  }

  /** The next step, which happens to both twins. */
  async happen(twins: Twin[]) {
    const { pick } = this.random;
    const role = pick(this.roles.filter((each) => each !== 'reader'));
    const slot = pick(SLOTS[role]);
    [this.frozen, this.invalid, this.rules.take, this.beforeSavedApply] = [undefined, false, [], undefined];
    for (const each of [this.forgotten, this.replacedByFlag]) each.clear();
    const write = (manager: string, at: string, value?: string) =>
      Promise.all(twins.map((twin) => twin.write(this, role, manager, at, value)));
    const theirs = `theirs-${++this.serial}`;
    const edit = (at = slot) => {
      this.declare(role, at, ['plain', 'plain', 'sensitive', 'unknown']);
      if (role === 'settings' && this.traits.immutable && this.rules.replace.length > 0) this.asked.add(role);
    };
    const addByHand = async () => {
      if (role !== 'app' && role !== 'workload') return write('kubectl-edit', slot.replace(/\w+$/, 'extra'), theirs);
      await write('kubectl-edit', 'spec/template/spec/containers/debug/image', theirs);
      if (pick([true, false])) await write('operator', 'spec/template/spec/containers/debug/env/hash/value', theirs);
    };
    const take = () => this.rules.take.push({ name: this.nameOf(role), managers: ['kubectl*'] });
    const events: Record<string, () => unknown> = {
      edit,
      'edit again': edit,
      'edit once more': edit,
      'newly sensitive': () => (this.values.get(`${role} ${slot}`)!.as = 'sensitive'),
      'frozen edit': () => (edit(), (this.frozen = role)),
      'invalid edit': () => (this.invalid = true),
      'hand edit': () => write('kubectl-edit', slot, pick([theirs, theirs, undefined])),
      "controller's edit": () => write('operator', pick([slot, 'metadata/labels/team']), theirs),
      'added by hand': addByHand,
      'added and taken': async () => (await addByHand(), take()),
      take,
      delete: () => Promise.all(twins.map((twin) => twin.delete(this, role))),
      webhook: () => (this.hooked.add(role), edit()),
      'ignore rule': () => {
        this.ignored.add(`${role} ${slot}`);
        this.rules.ignore.push({ name: this.nameOf(role), path: `/${slot}`, typed: true });
      },
      'accept rule': () => this.rules.accept.push({ name: this.nameOf(role) }),
      ignore_changes: () => (this.ignoresChanges = !this.ignoresChanges),
      create_before_destroy: () => (this.createsFirst = !this.createsFirst),
      moved: () => (this.label = 'renamed'),
      'sensitive under a webhook': () => (
        this.hooked.add(role),
        (this.values.get(`${role} ${slot}`)!.as = 'sensitive')
      ),
      'ignored and edited by a controller': async () => {
        await events['ignore rule']();
        await write('operator', slot, theirs);
        edit(pick(SLOTS[role]));
      },
      'ignored, and changes hands after the plan': async () => {
        await events['ignore rule']();
        for (const each of SLOTS[role]) edit(each);
        this.beforeSavedApply = (twin) => twin.write(this, role, 'operator', slot, theirs);
      },
      'ignore_changes and take': async () => ((this.ignoresChanges = true), await addByHand(), take()),
      'forget and import': () => this.forgotten.add(role),
      '-replace': () => (this.replacedByFlag.add(role), this.asked.add(role)),
    };
    for (const part of this.roles.includes('workload') ? this.random.some(Object.keys(PARTS)) : []) {
      this.parts[part] = !this.parts[part];
      this.log.push(`${part} ${this.parts[part] ? 'added' : 'removed'}`);
    }
    const event = pick(Object.keys(events));
    this.log.push(`${event} (${role} ${slot})`);
    await events[event]();
    // An invalid edit is always made to the settings too.
    if ((role === 'settings' || this.invalid) && this.traits.triggered) this.asked.add('reader');
  }

  /** What the reader's name comes from is unknown while that resource is created. */
  get source(): Role {
    return this.traits.reads.split('.')[0] as Role;
  }

  get words() {
    const sensitive = [...this.values].filter(([, { as }]) => as === 'sensitive');
    return Object.fromEntries(sensitive.map(([key, { text }]) => [`${this.id}_${key.replace(/\W/g, '_')}`, text]));
  }

  /** The provider cannot plan an import whose manifest is ignored, and its error would stop every history. */
  configuration(namespace: string, group: string, imported: Role[]) {
    const { id, traits } = this;
    const later = {};
    const value = (role: Role, slot: string) => {
      const { text, as } = this.values.get(`${role} ${slot}`)!;
      const key = `${id}_${role}_${slot.replace(/\W/g, '_')}`;
      if (as === 'unknown') later[key] = { input: text };
      return { plain: text, sensitive: `\${var.words.${key}}`, unknown: `\${tostring(terraform_data.${key}.output)}` }[
        as
      ];
    };
    const metadata = (role: Role) => ({ name: this.nameOf(role), namespace });
    const manifest = (role: Role, content: object, more = {}) => ({
      manifest: { metadata: metadata(role), ...content },
      field_manager: { force_conflicts: traits.force },
      ...more,
    });
    const data = (role: Role) => ({ a: value(role, 'data/a'), b: value(role, 'data/b') });
    const [source, ...path] = traits.reads.split('.');
    const makers: Record<Role, () => object> = {
      settings: () => {
        const content = {
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { ...metadata('settings'), ...(traits.numbered && { name: Number(this.nameOf('settings')) }) },
          immutable: traits.immutable || undefined,
          data: { key: 'data', ...data('settings'), ...(this.invalid && { 'no spaces': 'x' }) },
        };
        const lifecycle = {
          create_before_destroy: this.createsFirst,
          ignore_changes: this.ignoresChanges && !imported.includes('settings') ? ['manifest'] : [],
        };
        return manifest('settings', content, { lifecycle });
      },
      thing: () => {
        const spec = {
          claim: 'data',
          note: value('thing', 'spec/note'),
          settings: { a: value('thing', 'spec/settings/a') },
        };
        return manifest(
          'thing',
          { apiVersion: `${group}/v1`, kind: 'Thing', spec },
          { depends_on: ['kubernetes_manifest.definition'] },
        );
      },
      app: () => {
        const env = ['a', 'b'].map((name) => ({ name, value: value('app', `${ENV}/${name}/value`) }));
        const container = { env: this.invalid ? [...env, { name: 'a', value: 'twice' }] : env };
        return manifest('app', deployment({ spec: { replicas: 0 }, container }));
      },
      typed: () => ({ metadata: metadata('typed'), data: data('typed') }),
      workload: () => {
        const env = ['a', 'b'].map((name) => ({ name, value: value('workload', `${ENV}/${name}/value`) }));
        const api = {
          name: 'api',
          image: 'api:1',
          env,
          ...(this.parts.block && { resources: { limits: { cpu: '1' } } }),
        };
        const first = this.parts.item ? [{ name: 'first', image: 'first:1', resources: { limits: { cpu: '2' } } }] : [];
        const template = { metadata: { labels: { app: id } }, spec: { container: [...first, api] } };
        const spec = { replicas: 0, selector: { match_labels: { app: id } }, template };
        return { metadata: metadata('workload'), wait_for_rollout: false, spec };
      },
      release: () => ({
        ...metadata('release'),
        chart: './chart',
        set: ['a', 'b'].map((name) => ({ name, value: value('release', `data/${name}`) })),
        values: this.invalid ? ['invalid: true'] : [],
      }),
      login: () => ({ metadata: metadata('login'), data: { a: value('login', 'stringData/a') } }),
      reader: () => ({
        metadata: {
          namespace,
          name: `${id}-\${${this.objectIsHidden ? 'try(nonsensitive(X), X)' : 'X'}}`.replaceAll(
            'X',
            `${this.addressOf(source as Role)}.${path.join('.')}`,
          ),
        },
        lifecycle: { replace_triggered_by: traits.triggered ? [this.addressOf('settings')] : [] },
      }),
    };
    const resource = {};
    for (const role of this.roles) {
      const [type, name] = this.addressOf(role).split('.');
      (resource[type] ??= {})[name] = makers[role]();
    }
    const moved =
      this.label === 'settings' ? [] : [{ from: `kubernetes_manifest.${id}_settings`, to: this.addressOf('settings') }];
    return { resource: { ...resource, ...(Object.keys(later).length > 0 && { terraform_data: later }) }, moved };
  }
}
