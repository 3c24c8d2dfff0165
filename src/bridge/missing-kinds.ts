import { setTimeout as sleep } from 'node:timers/promises';
import type { Expectations } from '../proxy/patience';
import type { Note } from '../report/note';

const QUIET = 1500;
const LONGEST_HOLD = 30_000;

/** Without `depends_on`, Terraform may plan a custom resource before its definition. So a plan can wait to hear of that. */
export class MissingKinds {
  private readonly untold = new Map<string, Note>();
  private readonly told = new Set<string>();
  private readonly listeners = new Map<string, (() => void)[]>();
  private holding = false;
  private lastCall = 0;

  constructor(private readonly cluster: Expectations) {}

  /** A manifest's plan has begun or ended. With `kind`, it changes that kind's definition. */
  heard(kind = ''): void {
    this.lastCall = Date.now();
    for (const listener of this.listeners.get(kind) ?? []) listener();
  }

  onceExpected(kind: string, listener: () => void): void {
    if (this.cluster.expects(kind)) listener();
    else this.listeners.set(kind, [...(this.listeners.get(kind) ?? []), listener]);
  }

  async untilQuiet(isOver: () => boolean): Promise<void> {
    const deadline = Date.now() + LONGEST_HOLD;
    while (!isOver() && Date.now() < Math.min(deadline, this.lastCall + QUIET)) await sleep(50);
  }

  /** One call holds the notes of all missing kinds. The others return at once, and leave their slots to the definitions. */
  async notesFor(kind: string, note: Note): Promise<Note[]> {
    if (!this.told.has(kind)) this.untold.set(kind, note);
    if (this.holding) return [];
    const unexpected = () => [...this.untold].filter(([each]) => !this.cluster.expects(each));
    this.holding = true;
    await this.untilQuiet(() => unexpected().length === 0);
    this.holding = false;
    const due = unexpected();
    for (const [each] of due) this.told.add(each);
    this.untold.clear();
    return due.map(([, each]) => each);
  }
}
