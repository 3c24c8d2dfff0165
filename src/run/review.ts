import { keyOfResource, Ledger, type ResourceChange } from '../bridge/review/ledger';
import { resourceOf } from '../bridge/review/observe';
import { groupedBy } from '../grouped';
import { idOf, type ObjectRef } from '../identity/id';
import { equal } from '../json/value';
import { changesOf, inReviewOrder, type Change } from '../report/changes';
import type { Discloses } from '../report/disclosure';
import { provenanceOf } from '../report/evidence';
import type { Results } from '../report/report';
import { UNCHECKED } from '../report/unchecked';
import { idsOf } from '../terraform/state';
import type { Declared } from './declared';

/** Terraform tells a provider no address. An object that two addresses could mean, as in two clusters, gets none. */
function onlyAddressOf(candidates: readonly Declared[] = []): string | undefined {
  const [address, other] = new Set(candidates.map((each) => each.address));
  return other ? undefined : address;
}

export function withAddresses<T extends Pick<Results, 'findings' | 'notes'>>(results: T, all: readonly Declared[]): T {
  const byObject = groupedBy(all, ({ type, before, after }) =>
    [before, after].flatMap((attributes) => idsOf({ type, attributes })),
  );
  const addressed = <Item extends { object?: ObjectRef; release?: ObjectRef }>(item: Item): Item => {
    const object = item.release ?? item.object;
    const address = object && onlyAddressOf(byObject.get(idOf(object)));
    return address ? { ...item, address } : item;
  };
  return { ...results, findings: results.findings.map(addressed), notes: results.notes.map(addressed) };
}

const resourcesOf = ({ type, before, after }: Declared) =>
  [before, after].flatMap((attributes) => resourceOf(type, attributes) ?? []);

const inAnyCluster = (change: ResourceChange) => keyOfResource({ ...change, cluster: '' });

interface Run {
  readonly disclose: Discloses;
  readonly applies: boolean;
  /** `all` are a saved plan's, which has every change. A state knows only what is tainted. */
  readonly hasSavedPlan: boolean;
}

/** The ledger's changes, with what Terraform knows of each. */
export function reviewOf(ledger: Ledger, all: readonly Declared[], run: Run): Change[] {
  const byResource = groupedBy(all, (declared) => resourcesOf(declared).map(keyOfResource));
  const seen = ledger.all;
  const changes = [...seen, ...unseen(seen, run.hasSavedPlan ? all : taintedAmong(all, seen))].flatMap((change) => {
    const known = byResource.get(inAnyCluster(change)) ?? [];
    const candidates = run.hasSavedPlan ? known.filter(({ action }) => action) : known;
    // Terraform plans a tainted resource as if it were new.
    const isReplaced = change.action === 'create' && candidates.some(({ action }) => action === 'replace');
    const isRenamed = candidates.some((each) => new Set(resourcesOf(each).map(keyOfResource)).size > 1);
    return changesOf(
      {
        ...change,
        action: isReplaced && !isRenamed ? 'replace' : change.action,
        address: onlyAddressOf(candidates),
        outcome: change.outcome ?? (run.applies ? 'not-applied' : undefined),
      },
      run.disclose(change.provenance ?? provenanceOf(change.type), change.object),
    );
  });
  return inReviewOrder(changes);
}

/** A tainted resource reaches its provider only as a create, which may have another name. */
function taintedAmong(all: readonly Declared[], seen: readonly ResourceChange[]): Declared[] {
  const isCreated = (type: string) => seen.some((each) => each.type === type && each.action === 'create');
  return all.filter(({ type, action }) => action === 'replace' && isCreated(type));
}

/** The changes of a saved plan that no call has shown, as those of a provider that is left to Terraform. */
function unseen(seen: readonly ResourceChange[], all: readonly Declared[]): ResourceChange[] {
  const keys = new Set(seen.map(inAnyCluster));
  const ledger = new Ledger(true);
  for (const { type, action, before, after, hasUnknowns } of all) {
    // Only what Terraform masks has changed.
    if (action === 'update' && equal(before, after) && !hasUnknowns) continue;
    const [old, planned] = [resourceOf(type, before), resourceOf(type, after)];
    if (old && (action === 'delete' || action === 'replace'))
      ledger.note({ ...old, action: 'delete', unchecked: action === 'replace' ? UNCHECKED.renamed : undefined });
    const unchecked = UNCHECKED.unrouted;
    if (old && action === 'update') ledger.note({ ...old, action, unchecked });
    else if (planned && action) ledger.note({ ...planned, action: 'create', unchecked });
  }
  const isSeen = (change: ResourceChange) =>
    change.object.name ? keys.has(keyOfResource(change)) : seen.some(({ type }) => type === change.type);
  return ledger.all.filter((change) => !isSeen(change));
}
