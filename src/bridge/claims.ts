import { idOf, type ObjectRef } from '../identity/id';
import type { Note } from '../report/note';
import { clashOver } from '../report/notes';

/** Which objects the resources of one provider block want and give up in one walk. The later of two calls finds their clash. */
export class Claims {
  private readonly wanted = new Set<string>();
  private readonly given = new Set<string>();
  private readonly held = new Set<string>();
  private readonly writers = new Map<string, string>();

  /** A resource that has this object in its state has been planned. */
  isHeld(object: ObjectRef): boolean {
    return this.held.has(idOf(object));
  }

  /** One resource goes from one object to another, which is mostly the same. */
  planned(from: ObjectRef | undefined, to: ObjectRef | undefined): Note[] {
    const notes: Note[] = [];
    const [fromKey, toKey] = [from && idOf(from), to && idOf(to)];
    if (fromKey) this.held.add(fromKey);
    if (to && toKey) {
      if (this.wanted.has(toKey)) notes.push(clashOver(to, 'two-addresses'));
      else if (this.given.has(toKey)) notes.push(clashOver(to, 'changes-addresses'));
      this.wanted.add(toKey);
    }
    if (from && fromKey && fromKey !== toKey) {
      if (this.wanted.has(fromKey)) notes.push(clashOver(from, 'changes-addresses'));
      this.given.add(fromKey);
    }
    return notes;
  }

  /** An apply removes all that its field manager wrote before, even for another resource. */
  applies(object: ObjectRef, manager: string, writer: string): Note[] {
    const key = idOf({ ...object, namespace: object.namespace || 'default' }) + manager;
    const first = this.writers.get(key) ?? writer;
    this.writers.set(key, first);
    return first === writer ? [] : [clashOver(object, 'shared-manager')];
  }
}
