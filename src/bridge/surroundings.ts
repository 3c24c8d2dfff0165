import type { Fact } from '../errors';
import { groupedBy } from '../grouped';
import { idOf, type ObjectRef } from '../identity/id';
import { PARTIAL } from '../identity/typed-kinds';
import { overlap, type Path } from '../json/path';
import { Sensitivity } from '../report/evidence';
import { cannotRead } from '../report/notes';
import type { Report } from '../report/report';
import { Facts } from '../terraform/facts';
import { appliesSavedPlan, savesPlan } from '../terraform/invocation';
import { isAtOrBelow, isForgotten, withoutKeys, type Lifecycle, type Lifecycles } from '../terraform/lifecycle';
import { attributesOf, type SavedChange } from '../terraform/plan-file';
import { pathsReadInObjects } from '../terraform/references';
import { sensitivityIn } from '../terraform/sensitivity';
import { idsOf, type Instance } from '../terraform/state';

/** The state's resource for an object. One that a `removed` block forgets is none. */
export type Holder = 'none' | 'tainted' | 'managed' | 'unknown';

/** An instance's address without instance keys, as the configuration has it. */
const resourceOf = ({ address }: Instance) => withoutKeys(address);
const NONE: Lifecycles = { byAddress: new Map(), moved: [] };

/** What the state and the code say around a resource. Where a fact cannot be read, the answer does the least, and a note says why. */
export class Surroundings {
  private reads?: Path[];
  private marks?: Promise<Sensitivity>;
  private saved?: Map<string, SavedChange[]>;
  private byObject?: Map<string, Instance[]>;

  constructor(
    private readonly facts: Facts,
    private readonly report: Report,
  ) {}

  /** The paths that expressions read in any manifest's `object`. */
  pathsRead(): readonly Path[] {
    // A test's assertions may read anything.
    return this.facts.invocation.subcommand === 'test' ? [[]] : (this.reads ??= pathsReadInObjects(this.facts.files));
  }

  /** A plan that is being made cannot be read yet. */
  sensitivity(): Promise<Sensitivity> {
    return (this.marks ??= sensitivityIn(
      this.facts,
      appliesSavedPlan(this.facts.invocation) ? 'savedPlan' : undefined,
    ));
  }

  async holderOf(object: ObjectRef): Promise<Holder> {
    const holders = await this.holdersOf(object);
    if (holders?.length === 0) return 'none';
    const lifecycles = holders && (await this.lifecycles(DESTROY));
    if (!lifecycles) return 'unknown';
    const staying = holders.filter((each) => !isForgotten(each, lifecycles));
    if (staying.some(({ isTainted }) => isTainted)) return 'tainted';
    return staying.length > 0 ? 'managed' : 'none';
  }

  /** The saved plan that is being applied deletes this object, or upgrades this release. */
  async mayGo(object: ObjectRef): Promise<boolean> {
    const changes = await this.savedChangesOf(object);
    return changes.some(({ action, type }) => action !== 'update' || type === 'helm_release');
  }

  async replacementsOf(object: ObjectRef): Promise<SavedChange[]> {
    return (await this.savedChangesOf(object)).filter(({ action }) => action === 'replace');
  }

  /** It creates this object, in place of none. */
  async isOnlyCreated(object: ObjectRef): Promise<boolean> {
    const changes = await this.savedChangesOf(object);
    return changes.length > 0 && changes.every(({ action }) => action === 'create');
  }

  /** It deletes this object's manifest under one address, and creates it under another. */
  async changesAddress(object: ObjectRef): Promise<boolean> {
    const changes = await this.savedChangesOf(object);
    const actions = changes.filter(({ type }) => type === 'kubernetes_manifest').map(({ action }) => action);
    return actions.includes('delete') && actions.includes('create');
  }

  async typeHolding(object: ObjectRef): Promise<string | undefined> {
    return (await this.holdersOf(object))?.[0]?.type;
  }

  /** The object's resource has `destroy = false`, so a replacement leaves the old object in the cluster. */
  async isKept(object: ObjectRef): Promise<boolean> {
    const { byAddress } = (await this.lifecycles(DESTROY)) ?? NONE;
    if (![...byAddress.values()].some(({ isKept, isRemoved }) => isKept && !isRemoved)) return false;
    return ((await this.holdersOf(object)) ?? []).some((each) => byAddress.get(resourceOf(each))?.isKept);
  }

  /** Terraform would create this object's replacement before it destroys the object. */
  async createsFirst(object: ObjectRef): Promise<boolean> {
    const { byAddress, moved } = (await this.lifecycles(/\bcreate_before_destroy\b/)) ?? NONE;
    if (![...byAddress.values()].some(({ createsFirst }) => createsFirst)) return false;
    const setting = (this.valueOf('state', await this.facts.state()) ?? []).filter((each) =>
      moved.some((address) => isAtOrBelow(each, address))
        ? each.createsFirst
        : byAddress.get(resourceOf(each))?.createsFirst,
    );
    // Terraform passes the setting on to all that such a resource depends on.
    const resources = new Set(setting.flatMap((each) => [resourceOf(each), ...(each.dependencies ?? [])]));
    return ((await this.holdersOf(object)) ?? []).some((each) => resources.has(resourceOf(each)));
  }

  /** The private bytes of such a plan do not reach its apply. */
  get savesEncryptedPlan(): boolean {
    return (
      savesPlan(this.facts.invocation) && (Boolean(process.env.TF_ENCRYPTION) || this.mentions(/\bkey_provider\b/))
    );
  }

  async ignoresManifest(object: ObjectRef): Promise<boolean> {
    if (this.savesEncryptedPlan) return false;
    return (await this.ignoredIn('kubernetes_manifest', object, ['manifest'])).some(({ length }) => length <= 1);
  }

  /** The paths of the resource's `ignore_changes` that lie at, above or below this one. */
  async ignoredIn(type: string, object: ObjectRef, at: Path): Promise<Path[]> {
    const lifecycles = await this.lifecycles(/\bignore_changes\b/);
    if (!lifecycles) return [at];
    return this.settingsOf(type, object, lifecycles, ({ ignored = [] }) => ignored.filter((path) => overlap(path, at)));
  }

  async hasProvisioners(type: string, object: ObjectRef): Promise<boolean> {
    const lifecycles = await this.lifecycles(/\bprovisioner\b/);
    const pick = ({ hasProvisioners }: Lifecycle) => (hasProvisioners ? [true] : []);
    return !lifecycles || (await this.settingsOf(type, object, lifecycles, pick)).length > 0;
  }

  /** A file that `-generate-config-out` has written names this object. */
  hasGeneratedCode({ name }: ObjectRef): boolean {
    return this.facts.files.some(({ text }) => text.includes('__generated__') && text.includes(JSON.stringify(name)));
  }

  mentions(pattern: RegExp): boolean {
    return this.facts.files.some(({ text }) => pattern.test(text));
  }

  private async settingsOf<Setting>(
    type: string,
    object: ObjectRef,
    { byAddress, moved }: Lifecycles,
    pick: (lifecycle: Lifecycle) => Setting[],
  ): Promise<Setting[]> {
    const settingsAt = (address: string) => pick(byAddress.get(address) ?? {});
    const ofAny = [...byAddress.keys()].filter((address) => address.split('.').at(-2) === type).flatMap(settingsAt);
    if (ofAny.length === 0) return [];
    const holders = (await this.holdersOf(object)) ?? [];
    // A resource that is being moved or imported may be any of its type, and so may one of a state that cannot be read.
    const isPlaced = holders.length > 0 && !holders.some((each) => moved.some((address) => isAtOrBelow(each, address)));
    return isPlaced ? holders.map(resourceOf).flatMap(settingsAt) : ofAny;
  }

  /** Nothing is parsed for a setting whose name no file has. */
  private async lifecycles(setting: RegExp): Promise<Lifecycles | undefined> {
    return this.mentions(setting) ? this.valueOf('configuration', await this.facts.lifecycles()) : NONE;
  }

  private async savedChangesOf(object: ObjectRef): Promise<SavedChange[]> {
    const plan = appliesSavedPlan(this.facts.invocation) ? await this.facts.savedPlan() : undefined;
    const changes = plan && 'value' in plan ? plan.value.changes : [];
    this.saved ??= groupedBy(changes, ({ type, action, before, after }) =>
      action && !(type in PARTIAL) ? idsOf({ type, attributes: attributesOf(before ?? after) }) : [],
    );
    return this.saved.get(idOf(object)) ?? [];
  }

  private async holdersOf(object: ObjectRef): Promise<Instance[] | undefined> {
    const instances = this.valueOf('state', await this.facts.state())?.filter(({ type }) => !(type in PARTIAL));
    if (!instances) return undefined;
    this.byObject ??= groupedBy(instances, idsOf);
    return this.byObject.get(idOf(object)) ?? [];
  }

  private valueOf<Value>(what: string, fact: Fact<Value>): Value | undefined {
    if ('value' in fact) return fact.value;
    this.report.announce(cannotRead(what, fact.cause));
    return undefined;
  }
}

const DESTROY = /\bdestroy"?\s*[=:]/;
