import { equal, type JsonObject } from '../../json/value';
import type { Intent } from '../intent/intent';
import { leftoversOfWrite } from '../write/write-leftovers';
import { isWarning, rulePathOf, type Finding } from './finding';
import type { Defaults } from './leftovers';
import { view, type View } from './view';

/** The view of an object that a write has just stored, or that a dry run says it would store. */
export function aftermath(intent: Intent, result: JsonObject, defaults?: Defaults): View {
  const shown = view(intent, result, result, defaults);
  const told = shown.findings.filter(isWarning).map((finding) => `${rulePathOf(finding)}/`);
  const unsaid = leftoversOfWrite(intent, result).filter((finding) => {
    const path = rulePathOf(finding);
    return !told.some((prefix) => `${path}/`.startsWith(prefix)) && !equal(defaults?.get(path)?.restored, finding.live);
  });
  return { ...shown, findings: [...shown.findings, ...unsaid] };
}

/**
 * The warnings that will hold after an update, when no dry run tells. `refreshed` were found with the earlier manifest:
 * a hand edit that the new one declares is among them, and is no longer worth a warning.
 */
export function likelyWarnings(intent: Intent, live: JsonObject, refreshed: readonly Finding[], defaults?: Defaults) {
  const declaredAt = new Map(refreshed.filter(isWarning).map((each) => [rulePathOf(each), each]));
  return aftermath(intent, live, defaults).findings.filter((finding) => {
    const before = declaredAt.get(rulePathOf(finding));
    return (
      finding.code === 'not-removed' || (before?.code === finding.code && equal(before.declared, finding.declared))
    );
  });
}
