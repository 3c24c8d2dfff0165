import type { Holder, Surroundings } from '../bridge/run-context';
import { idOf, type ObjectRef } from '../identity/id';
import { PARTIAL } from '../identity/typed-kinds';
import { overlap, type Path } from '../json/path';
import { allFiles, type SourceFile } from '../terraform/configuration';
import { savesPlan, type Invocation } from '../terraform/invocation';
import { lifecyclesIn, type Lifecycle } from '../terraform/lifecycle';
import type { Program } from '../terraform/program';
import { pathsReadInObjects } from '../terraform/references';
import { instancesInState, keysOf, type Instance } from './instances';

/** An instance's address without instance keys, as the configuration has it. */
const resourceOf = ({ address }: Instance) => address.replace(/\[(\d+|"([^"\\]|\\.)*")\]/g, '');

/** Few runs ask for any of this, so nothing is read before then. */
export class FolderSurroundings implements Surroundings {
  private sources?: SourceFile[];
  private reads?: Path[];
  private declared?: Map<string, Lifecycle>;
  private state?: Promise<Instance[]>;
  private byObject?: Map<string, Instance[]>;

  constructor(
    private readonly program: Program,
    private readonly invocation: Invocation,
  ) {}

  pathsRead(): readonly Path[] {
    // A test's assertions may read anything.
    return this.invocation.subcommand === 'test' ? [[]] : (this.reads ??= pathsReadInObjects(this.files));
  }

  async holderOf(object: ObjectRef): Promise<Holder> {
    const holders = await this.holdersOf(object);
    const forgotten = [...this.lifecycles]
      .filter(([, { isForgotten }]) => isForgotten)
      .map(([address]) => `${address}.`);
    const staying = holders.filter((each) => !forgotten.some((prefix) => `${resourceOf(each)}.`.startsWith(prefix)));
    if (staying.some(({ isTainted }) => isTainted)) return 'tainted';
    return staying.length > 0 ? 'managed' : 'none';
  }

  async typeHolding(object: ObjectRef): Promise<string | undefined> {
    return (await this.holdersOf(object))[0]?.type;
  }

  async createsFirst(object: ObjectRef): Promise<boolean> {
    if (!this.anyResource('createsFirst')) return false;
    const setting = (await this.instances).filter((each) => {
      const lifecycle = this.lifecycles.get(resourceOf(each));
      // A resource that has been moved is known only to the state.
      return lifecycle ? lifecycle.createsFirst : each.createsFirst;
    });
    // Terraform passes the setting on to all that such a resource depends on.
    const resources = new Set(setting.flatMap((each) => [resourceOf(each), ...(each.dependencies ?? [])]));
    return (await this.holdersOf(object)).some((each) => resources.has(resourceOf(each)));
  }

  async ignoresManifest(object: ObjectRef): Promise<boolean> {
    // Nothing but the marks would reach the apply of an encrypted plan.
    if (savesPlan(this.invocation) && this.encrypts) return false;
    return (await this.ignoredIn('kubernetes_manifest', object, ['manifest'])).some(({ length }) => length <= 1);
  }

  hasGeneratedCode({ name }: ObjectRef): boolean {
    return this.files.some(({ text }) => text.includes('__generated__') && text.includes(JSON.stringify(name)));
  }

  async ignoredIn(type: string, object: ObjectRef, at: Path): Promise<Path[]> {
    const pathsOf = (lifecycle?: Lifecycle) => (lifecycle?.ignored ?? []).filter((path) => overlap(path, at));
    const ofType = [...this.lifecycles].filter(([address]) => address.split('.').at(-2) === type);
    const ofAny = ofType.flatMap(([, lifecycle]) => pathsOf(lifecycle));
    if (ofAny.length === 0) return [];
    const lifecycles = (await this.holdersOf(object)).map((each) => this.lifecycles.get(resourceOf(each)));
    // A resource that has been moved or imported may be any of them.
    return lifecycles.length === 0 || lifecycles.includes(undefined) ? ofAny : lifecycles.flatMap(pathsOf);
  }

  private get encrypts(): boolean {
    return Boolean(process.env.TF_ENCRYPTION) || this.files.some(({ text }) => /\bkey_provider\b/.test(text));
  }

  private get files(): SourceFile[] {
    return (this.sources ??= allFiles(this.invocation.cwd, process.env));
  }

  private get lifecycles(): Map<string, Lifecycle> {
    return (this.declared ??= lifecyclesIn(this.files));
  }

  private anyResource(setting: keyof Lifecycle): boolean {
    return [...this.lifecycles.values()].some((lifecycle) => lifecycle[setting]);
  }

  /** Those of the state, as it was when this was first asked. A test keeps its state in memory. */
  get instances(): Promise<Instance[]> {
    if (this.invocation.subcommand === 'test') return Promise.resolve([]);
    return (this.state ??= instancesInState(this.program, this.invocation));
  }

  private async holdersOf(object: ObjectRef): Promise<Instance[]> {
    const instances = await this.instances;
    this.byObject ??= indexByObject(instances);
    return this.byObject.get(idOf(object)) ?? [];
  }
}

function indexByObject(instances: readonly Instance[]): Map<string, Instance[]> {
  const index = new Map<string, Instance[]>();
  for (const instance of instances.filter(({ type }) => !(type in PARTIAL)))
    for (const key of keysOf(instance)) index.set(key, [...(index.get(key) ?? []), instance]);
  return index;
}
