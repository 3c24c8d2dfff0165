import { dynamicValue } from '../plugin/cty';
import type { Request, Response } from '../plugin/protocol';
import { howToAccept } from '../report/advice';
import { nameOf } from '../report/describe';
import type { Note } from '../report/note';
import { printable } from '../report/safe-text';
import { keyOfObject, type ObjectRef } from '../rewrite/intent';

/** The provider's private data, in its own format. */
export const privateData = (imported: boolean): Uint8Array => dynamicValue({ IsImported: imported }).msgpack;

// To replace a resource, Terraform plans it twice: as an update, and then as a create with the update's private data.
export const recognisable = (update: Response<'plan'>): Response<'plan'> =>
  update.private.length > 0 ? update : { ...update, private: privateData(false) };
export const continuesReplacement = (create: Request<'plan'>): boolean => create.private.length > 0;

const TWICE = {
  rule: 'two-addresses',
  summary: 'is managed by two resources',
  detail:
    'Each undoes the other, and destroying either deletes it. Keep one, and forget the other with a removed block. If a loop repeats it, key for_each by kind and name.',
};
const MOVES = {
  rule: 'changes-addresses',
  summary: 'is deleted under one address, and wanted under another',
  detail:
    'It loses what it holds, and the delete may come last. Add a moved block. If count numbers the documents, use for_each with the kind and name as its key.',
};

const ONE_MANAGER = {
  rule: 'shared-manager',
  summary: 'is written by two resources under one field manager',
  detail: 'Each apply removes what the other wrote. Give each of them a field_manager of its own.',
};

/** Which objects the resources of one provider block hold, want and give up in one walk. */
export class Claims {
  private readonly held = new Set<string>();
  private readonly wanted = new Set<string>();
  private readonly writers = new Map<string, string>();
  private readonly given = new Set<string>();

  constructor(private readonly cluster: string) {}

  loaded(object: ObjectRef): void {
    this.held.add(keyOfObject(object));
  }

  isInState(object: ObjectRef): boolean {
    return this.held.has(keyOfObject(object));
  }

  /** One resource goes from one object to another, which is mostly the same. Returns the clashes that this reveals. */
  planned(from: ObjectRef | undefined, to: ObjectRef | undefined): Note[] {
    const notes: Note[] = [];
    if (to) {
      const key = keyOfObject(to);
      if (this.wanted.has(key) || this.given.has(key)) notes.push(this.note(to, this.wanted.has(key) ? TWICE : MOVES));
      this.wanted.add(key);
    }
    if (from && keyOfObject(from) !== (to && keyOfObject(to))) {
      if (this.wanted.has(keyOfObject(from))) notes.push(this.note(from, MOVES));
      this.given.add(keyOfObject(from));
    }
    return notes;
  }

  /** An apply removes all that its field manager wrote before, even for another resource. */
  applies(object: ObjectRef, manager: string, writer: string): Note | undefined {
    const key = keyOfObject({ ...object, namespace: object.namespace || 'default' }) + manager;
    const first = this.writers.get(key) ?? writer;
    this.writers.set(key, first);
    return first === writer ? undefined : this.note(object, ONE_MANAGER);
  }

  private note(object: ObjectRef, { rule, summary, detail }: typeof TWICE): Note {
    const words = { summary: printable(`${nameOf(object)} ${summary}`), detail: `${detail}\n\n${howToAccept(object)}` };
    return { rule, warning: true, cluster: this.cluster, object, ...words };
  }
}

export const isAboutAddresses = ({ rule }: { rule: string }): boolean =>
  [TWICE, MOVES, ONE_MANAGER].some((each) => each.rule === rule);
