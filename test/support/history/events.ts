import { seeded } from '../random';
import { itemOf, KINDS } from './kinds';

/** One step of a history. Each is plain data, so that any of them can be left out to shrink a failure. */
export type Event =
  | { type: 'edit' | 'lost edit'; slot: string; value?: unknown }
  | { type: 'write'; manager: string; slot: string; value?: unknown }
  | { type: 'ignore' | 'accept'; path: string }
  | { type: 'take'; managers: string[] }
  | { type: 'import'; creator?: string }
  | { type: 'revert' | 'rename' | 'force' | 'webhook' };

export interface History {
  kind: keyof typeof KINDS;
  force: boolean;
  first: Record<string, unknown>;
  events: Event[];
}

/** Each text is used once, so where it turns up says whose it is. */
export function generateHistory(seed: number): History {
  const { pick, below, some } = seeded(seed);
  const kind = pick(Object.keys(KINDS)) as History['kind'];
  const { slots } = KINDS[kind];
  // Most steps meet at a few slots.
  const busy = [pick(slots), pick(slots), pick(slots)];
  let serial = 0;
  const valueFor = (slot: string, prefix: string) => (slot.endsWith('size') ? pick([0, 0, 5]) : `${prefix}${++serial}`);
  const change = (prefix: string) => {
    const slot = pick([...busy, pick(slots)]);
    const set = { slot, value: valueFor(slot, prefix) };
    return pick([set, set, set, { slot }, { slot: itemOf(slot) ?? slot }]);
  };
  const rule = (slot = pick(busy)) => {
    const anyItem = slot.replace(/\/(routes|tolerations)\/\w+/, '/$1/*');
    return `/${pick([anyItem, anyItem, anyItem.replace(/\/[abc](?=\/|$)/, '/*'), anyItem.replace(/(?<=\/.*)\/\w+$/, '')])}`;
  };
  const makers: (() => Event[])[] = [
    ...Array.from({ length: 4 }, () => (): Event[] => [{ type: 'edit', ...change('mine') }]),
    () => [{ type: 'revert' }],
    () => [{ type: 'lost edit', ...change('mine') }, ...some<Event>([{ type: 'revert' }])],
    () => [{ type: 'write', manager: 'operator', ...change('theirs') }],
    () => [{ type: 'write', manager: pick(['operator', 'kubectl-edit']), ...change('theirs') }],
    () => [{ type: 'write', manager: 'kubectl-edit', ...change('theirs') }],
    () => [{ type: 'ignore', path: rule() }],
    () => [{ type: 'ignore', path: rule(busy[0]) }],
    () => [{ type: 'accept', path: rule() }],
    () => [{ type: 'take', managers: pick([['kubectl*'], ['operator', 'helm'], ['kubectl*', 'operator', 'helm']]) }],
    () => [
      { type: 'write', manager: 'kubectl-edit', ...change('theirs') },
      { type: 'take', managers: ['kubectl*'] },
    ],
    () => [{ type: 'import', creator: pick([undefined, 'helm', 'kubectl-create']) }],
    () => [{ type: pick(['rename', 'force', 'force', 'webhook', 'webhook'] as const) }],
    () => [{ type: pick(['rename', 'force', 'force', 'webhook', 'webhook'] as const) }],
  ];
  const first = Object.fromEntries(some(slots).map((slot) => [slot, valueFor(slot, 'mine')]));
  const events = Array.from({ length: 10 }, () => pick(makers)()).flat();
  return { kind, force: pick([true, false]), first, events: events.slice(0, 5 + below(6)) };
}
