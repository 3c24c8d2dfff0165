import { groupedBy } from '../../grouped';
import { valueAt } from '../../json/path';
import { field, textOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import { PEOPLE, RESTARTER } from '../intent/built-in';
import { matchesAny } from '../intent/rules';
import type { Shape } from '../schema/shape';
import { identify } from '../walk/align';
import { entriesOf, FieldSet, managerOf } from './fieldset';

/** One entry of `managedFields`, narrowed to what it owns at and below one path. */
export interface Claim {
  readonly manager: string;
  readonly role: 'terraform' | 'person' | 'former' | 'other';
  /** The manager uses server-side apply. */
  readonly applies: boolean;
  /** The manager writes through `scale` or `status`. */
  readonly indirect: boolean;
  readonly fields: FieldSet;
}

/** Who owns one path of a live object. */
export class Owners {
  static readonly NOBODY = new Owners([]);

  private items?: Map<string, Claim[]>;

  private constructor(readonly claims: readonly Claim[]) {}

  static of(live: Maybe, terraformManager: string, people: readonly string[] = [], operation = 'Apply'): Owners {
    const metadata = field(live, 'metadata');
    const claims = entriesOf(live).flatMap((entry): Claim[] => {
      const manager = managerOf(entry);
      const applies = field(entry, 'operation') === 'Apply';
      const ours = manager === terraformManager && field(entry, 'operation') === operation;
      const indirect = Boolean(field(entry, 'subresource'));
      const byHand = (PEOPLE.test(manager) || matchesAny(people, manager)) && !isCreator(manager, entry, metadata);
      const role = indirect ? 'other' : ours ? 'terraform' : byHand ? 'person' : 'other';
      return withPauseApart({ manager, role, applies, indirect, fields: FieldSet.ofEntry(entry) });
    });
    return new Owners(claims);
  }

  withFormer(managers: ReadonlySet<string>): Owners {
    const isFormer = (claim: Claim) => isStranger(claim) && managers.has(claim.manager);
    return new Owners(this.claims.map((claim) => (isFormer(claim) ? { ...claim, role: 'former' } : claim)));
  }

  /** The managers that are neither Terraform nor a person, and write the object itself. */
  get strangers(): Claim[] {
    return this.claims.filter(isStranger);
  }

  get former(): Claim | undefined {
    return this.claims.find((claim) => claim.role === 'former');
  }

  get terraform(): boolean {
    return this.claims.some((claim) => claim.role === 'terraform');
  }

  get terraformAlone(): boolean {
    return this.terraform && !this.other;
  }

  /** Terraform owns the value as one piece. */
  get terraformWhole(): boolean {
    return this.claims.some((claim) => claim.role === 'terraform' && claim.fields.isLeaf);
  }

  /** Terraform owns this very value, and not just something inside it. */
  get terraformItself(): boolean {
    return this.claims.some((claim) => claim.role === 'terraform' && wroteIt(claim));
  }

  /** The field manager of a person's edit. */
  get person(): string | undefined {
    return this.claims.find((claim) => claim.role === 'person')?.manager;
  }

  /** A person or a former owner wrote this very value, and not just something inside it. */
  get authored(): boolean {
    return this.claims.some((claim) => (claim.role === 'person' || claim.role === 'former') && wroteIt(claim));
  }

  get controllerWrote(): boolean {
    return this.claims.some((claim) => claim.role === 'other' && wroteIt(claim));
  }

  get other(): string | undefined {
    return this.claims.find((claim) => claim.role !== 'terraform')?.manager;
  }

  /** Another manager of the object itself. An autoscaler is none: a field is dropped to leave it to one. */
  get coOwner(): string | undefined {
    return this.claims.find((claim) => claim.role !== 'terraform' && !claim.indirect)?.manager;
  }

  /** One of these managers wrote this single value, or they alone wrote this list item. A map is judged key by key. */
  isHeldBy(managers: readonly string[], isItem: boolean): boolean {
    const theirs = this.claims.filter(({ role, manager }) => role !== 'terraform' && matchesAny(managers, manager));
    const isSingle = this.claims.every(({ fields }) => fields.isLeaf);
    return theirs.some(wroteIt) && (isSingle || (isItem && theirs.length === this.claims.length));
  }

  /** The managers that are neither Terraform nor a person. */
  get controllers(): string[] {
    return this.claims.filter(({ role }) => role === 'other').map(({ manager }) => manager);
  }

  field(key: string): Owners {
    if (this.claims.length === 0) return this;
    const narrowed = this.claims.map((claim) => ({ ...claim, fields: claim.fields.field(key) }));
    return new Owners(narrowed.filter(({ fields }) => !fields.isEmpty));
  }

  item(item: Maybe, list: Shape): Owners {
    const ofItems = (claim: Claim) => claim.fields.items.map(([key, fields]) => ({ ...claim, key, fields }));
    this.items ??= groupedBy(this.claims.flatMap(ofItems), ({ key }) => [identify(key, list)]);
    return new Owners(this.items.get(identify(item, list)) ?? []);
  }
}

const isStranger = ({ role, indirect }: Claim) => role === 'other' && !indirect;
const wroteIt = ({ fields }: Claim) => fields.itself;

const PAUSE = FieldSet.of(false, [['f:spec', FieldSet.of(false, [['f:paused', FieldSet.ITSELF]])]]);

/** `kubectl rollout restart` is an operation. But after `kubectl rollout pause`, no release reaches a pod. */
function withPauseApart(claim: Claim): Claim[] {
  if (claim.manager !== RESTARTER || claim.fields.field('spec').field('paused').isEmpty) return [claim];
  const rest = { ...claim, fields: claim.fields.difference(PAUSE) };
  return [{ ...claim, role: 'person', fields: PAUSE }, ...(rest.fields.isEmpty ? [] : [rest])];
}

/** Whoever created an object owns every default in it. After an import, those are nobody's edits. */
function isCreator(manager: string, entry: Json, metadata: Maybe): boolean {
  const age = Date.parse(textOf(field(entry, 'time'))) - Date.parse(textOf(field(metadata, 'creationTimestamp')));
  return /-(create|run|expose)$/.test(manager) || (manager.endsWith('-apply') && age <= 1000);
}

export const uidOf = (object: JsonObject): string => textOf(valueAt(object, ['metadata', 'uid']));
