import { Comparison, type Reveal } from './compare';
import { isDrift, type Finding } from './finding';
import { refOf, type Intent } from './intent';
import { field, fieldsOf, isObject, type JsonObject } from './json';
import { foldPlace, foldSecret, unfoldView } from './secret';
import { contentOf, declaresSecret, rootPlace, withBookkeeping } from './subject';

/** What the provider is shown of a live object. */
export interface View {
  readonly object: JsonObject;
  readonly findings: readonly Finding[];
  readonly reveals: readonly Reveal[];
}

/**
 * `dryRun` is what an apply would make of the live object. Leave it out at first: if no finding is drift, it cannot
 * change the result. The answer to a real write is its own dry run.
 */
export function view(intent: Intent, live: JsonObject, dryRun?: JsonObject): View {
  const { declared } = intent;
  const root = rootPlace(intent, live);
  const comparison = new Comparison(refOf(declared), dryRun !== undefined);
  const compare = (wanted: JsonObject, place = root) =>
    comparison.object(contentOf(wanted), contentOf(live), dryRun, place);

  if (!declaresSecret(intent)) {
    const object = withBookkeeping(compare(declared), live);
    return { object, findings: comparison.findings, reveals: comparison.reveals };
  }
  const shown = compare(foldSecret(declared), foldPlace(root, declared));
  const inData = comparison.findings.filter((finding) => finding.path[0] === 'data');
  const drifted = inData.filter(isDrift).flatMap(({ path, declared: lost }) => {
    return isObject(lost) ? Object.keys(lost) : path.slice(1).map(String);
  });
  const masked = drifted.filter(
    (key) => !intent.mayBeCopied || field(declared.stringData, key) !== undefined || declared.data === undefined,
  );
  const mentioned = new Set(inData.map(({ path }) => path[1]));
  const folded = fieldsOf(declared.stringData).filter(([key]) => !mentioned.has(key));
  const isFolded = ({ path }: Finding) =>
    path[0] === 'data' && field(declared.stringData, String(path[1])) !== undefined;
  return {
    object: withBookkeeping(unfoldView(shown, declared, root, new Set(masked)), live),
    findings: [
      ...comparison.findings.map((each) =>
        isFolded(each) ? { ...each, path: each.path.with(0, 'stringData') } : each,
      ),
      ...folded.map(([key]): Finding => ({ object: refOf(declared), path: ['stringData', key], rule: 'string-data' })),
    ],
    reveals: [],
  };
}
