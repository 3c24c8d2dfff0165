import { idOf, type ObjectRef } from '../../identity/id';
import type { ApplyStatus } from '../../report/changes';
import type { Provenance } from '../../report/evidence';
import type { Note } from '../../report/note';
import { UNCHECKED } from '../../report/unchecked';
import type { Action, Effect } from '../../rewrite/write/effect';

/** Terraform gives a provider no address, so a resource goes by what it manages. */
export interface Resource {
  readonly type: string;
  readonly object: ObjectRef;
  /** Tells apart the resources that each write a part of one object. */
  readonly writer: string;
  /** Empty if tfk does not know it. */
  readonly cluster: string;
  readonly hasOpenNamespace?: boolean;
}

export interface ResourceChange extends Resource {
  readonly action: Action;
  /** Undefined if tfk knows no more than the resource's own action. */
  readonly effects?: readonly Effect[];
  /** Why there are no effects. */
  readonly unchecked?: string;
  readonly provenance?: Provenance;
  readonly outcome?: ApplyStatus;
}

export const keyOfResource = ({ type, object, writer, cluster }: Resource): string =>
  `${type} ${idOf(object, cluster)} ${writer}`;

/** Several creates may look the same until their names and namespaces are known. */
const isNamed = ({ object, action, outcome, hasOpenNamespace, unchecked }: ResourceChange) =>
  object.name !== '' && !(hasOpenNamespace && action === 'create' && !outcome && unchecked === UNCHECKED.unknownValues);

/** The changes of a whole run, put together from Terraform's calls. */
export class Ledger {
  private readonly changes = new Map<string, ResourceChange>();
  private readonly held = new Set<string>();
  private nameless = 0;
  /** The warnings that only a finished plan can give. */
  readonly atEnd: (() => Promise<Note[]>)[] = [];

  /** Unless a report or a summary reads it, it has only what was planned, and no empty plan is decoded for it. */
  constructor(readonly isRead: boolean) {}

  /** A change whose name was unknown in the plan is listed again by its apply. */
  get all(): ResourceChange[] {
    const all = [...this.changes.values()];
    const isApplied = all.some(({ outcome }) => outcome);
    return all.filter((change) => isNamed(change) || change.outcome || !isApplied);
  }

  /** The resource is in the state. With `-replace`, an empty plan of it comes before the plan of a create. */
  noteHeld(resource: Resource): void {
    this.held.add(keyOfResource(resource));
  }

  /** The resource's old object is forgotten, so what follows is a plain create. */
  noteKept(resource: Resource): void {
    this.held.delete(keyOfResource(resource));
  }

  /** A replacement comes as a delete and a create, in either order. A second plan repeats the first, without effects. */
  note(change: ResourceChange): void {
    const key = isNamed(change) ? keyOfResource(change) : String(this.nameless++);
    const unplaced = keyOfResource({ ...change, cluster: '' });
    const earlier = this.changes.get(key) ?? this.changes.get(unplaced);
    this.changes.delete(unplaced);

    const isRecreated = change.action === 'create' && this.held.has(key);
    const isOpposite = earlier && earlier.action !== change.action && change.action !== 'update';
    const action = isRecreated || isOpposite ? 'replace' : change.action;
    const staysAsItWas = earlier && !change.effects && (earlier.action === action || earlier.action === 'delete');
    const { effects, provenance, unchecked = effects ? undefined : change.unchecked } = staysAsItWas ? earlier : change;
    // Of a replacement, one half may fail before the other succeeds.
    const outcome = earlier?.outcome === 'failed' && change.action === 'delete' ? 'failed' : change.outcome;
    this.changes.set(key, { ...change, action, effects, provenance, unchecked, outcome });
  }
}
