import { refOf } from '../../identity/id';
import { field, fieldsOf, isObject, type JsonObject } from '../../json/value';
import { Comparison, type Reveal } from './compare';
import { isDrift, type Finding } from './finding';
import type { Intent } from '../intent/intent';
import type { Defaults, PossibleDefault } from './leftovers';
import { foldPlace, unfoldFindings, unfoldView } from '../intent/secret';
import { contentOf, declaresSecret, foldedManifest, rootPlace, withBookkeeping } from '../intent/subject';

/** What the provider is shown of a live object. */
export interface View {
  readonly object: JsonObject;
  readonly findings: readonly Finding[];
  readonly reveals: readonly Reveal[];
  /** A dry run could change this view. */
  readonly inDoubt: boolean;
  /** Undeclared values that may be the server's defaults. Asking it could change this view too. */
  readonly possibleDefaults: readonly PossibleDefault[];
}

/** `dryRun` is what a forced apply would make of the live object. The answer to a real write is its own dry run. */
export function view(intent: Intent, live: JsonObject, dryRun?: JsonObject, defaults?: Defaults): View {
  const { declared, recorded } = intent;
  const root = rootPlace(intent, live);
  const comparison = new Comparison(intent, dryRun !== undefined, defaults);
  const secret = declaresSecret(intent);
  const shown = comparison.object(
    contentOf(foldedManifest(intent)),
    { live: contentOf(live), dry: dryRun, recorded, livePath: [] },
    secret ? foldPlace(root, declared) : root,
  );
  const { findings, reveals, possibleDefaults } = comparison;
  const inDoubt = comparison.presumed || findings.some(isDrift);
  if (!secret) return { object: withBookkeeping(shown, live), findings, reveals, inDoubt, possibleDefaults };

  const inData = findings.filter((finding) => finding.path[0] === 'data');
  const drifted = inData.filter(isDrift).flatMap(({ path, declared: lost, live: found }) => {
    return path.length > 1 ? path.slice(1).map(String) : Object.keys([lost, found].find(isObject) ?? {});
  });
  const masked = drifted.filter(
    (key) => !intent.mayBeCopied || field(declared.stringData, key) !== undefined || declared.data === undefined,
  );
  const mentioned = new Set(inData.map(({ path }) => path[1]));
  const folded = fieldsOf(declared.stringData).filter(([key]) => !mentioned.has(key));
  return {
    object: withBookkeeping(unfoldView(shown, intent, root, new Set(masked)), live),
    findings: [
      ...unfoldFindings(findings, declared),
      ...folded.map(([key]): Finding => ({ object: refOf(declared), path: ['stringData', key], code: 'string-data' })),
    ],
    // A revealed value would be printed in the plan.
    reveals: reveals.filter(({ path }) => path[0] !== 'data'),
    inDoubt,
    possibleDefaults,
  };
}
