import { attributesIn, encodedValue, jsonIn } from '../plugin/cty';
import type { SavedPlan } from '../terraform/plan-file';
import { keyOfInstall, refOfRelease, RELEASE, resourceKeyOfRelease } from './helm/resource';
import { noteSavedManifest } from './manifest/plan/second-plan';
import { Records } from './objects';
import { reviewedIn } from './review/reviewed';
import { resourceKeyOf } from './typed/subject';

/** The records with which the apply of a saved plan starts. */
export function recordsOf({ changes, lacksTypes }: SavedPlan): Records {
  const records = new Records(lacksTypes);
  for (const { type, action, before, after, private: own } of changes) {
    if (!action || !after) continue;
    // The second half of a replacement is planned as a create.
    const prior = action === 'update' && before ? encodedValue(before.value) : undefined;
    const plan = { state: encodedValue(after.value), private: own };
    if (prior && /^(kubernetes|helm)_/.test(type))
      for (const each of reviewedIn(type, plan).writers ?? []) records.writers.add(each);
    if (type === 'kubernetes_manifest') {
      if (!lacksTypes) noteSavedManifest(prior, plan, records.unplaced);
    } else if (type === RELEASE) {
      const attributes = attributesIn(prior ?? plan.state) ?? {};
      records.unplaced.notePlan(
        prior ? resourceKeyOfRelease(attributes) : keyOfInstall(refOfRelease(attributes)),
        plan,
      );
    } else if (prior && type.startsWith('kubernetes_')) {
      records.unplaced.notePlan(resourceKeyOf(type, jsonIn(prior)), plan);
    }
  }
  return records;
}
