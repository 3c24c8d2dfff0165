import pMap from 'p-map';
import { invalidFields, isVerdict } from '../cluster/refusal';
import { equal, type JsonObject } from '../json/value';
import { authorsOf, possibleDefaultsIn, withoutPaths, writtenBy, type Candidate } from '../rewrite/authored';
import { entriesOf, managerOf } from '../rewrite/fieldset';
import { contentOf, versionOf } from '../rewrite/subject';
import { readBeforeWrite } from './apply';
import { dryRunContent, dryRunCreate } from './dry-run';
import type { Target } from './target';

const AT_ONCE = 8;
const MOST_DRY_RUNS = 500;
const READS = 3;

export interface Adopted {
  readonly manifest: JsonObject;
  /** The server could not be asked, so the manifest may hold its defaults. */
  readonly isUnjudged: boolean;
}

/** The manifest that a person would have written. Undefined if the object cannot be read. */
export async function manifestFor(target: Target, people: readonly string[], reads = 1): Promise<Adopted | undefined> {
  const live = (await readBeforeWrite(target)).live;
  if (!live) return undefined;
  const written = await validPart(target, live, people);
  const candidates = possibleDefaultsIn(written, live, target.shape);
  let [isUnjudged, isOvertaken] = [candidates.length > MOST_DRY_RUNS, false];

  /** The server puts all of these back as they are. */
  const areDefaults = async (some: readonly Candidate[]): Promise<boolean> => {
    const content = contentOf(live);
    const { result, refusal } = await dryRunContent(
      target,
      live,
      withoutPaths(
        content,
        some.map(({ livePath }) => livePath),
      ),
    );
    isUnjudged ||= !result && !(refusal && isVerdict(refusal));
    const areBack = result !== undefined && equal(contentOf(result), content);
    isOvertaken ||= result !== undefined && versionOf(result) !== versionOf(live);
    return areBack;
  };

  const alone = await pMap(candidates.slice(0, MOST_DRY_RUNS), (each) => !isUnjudged && areDefaults([each]), {
    concurrency: AT_ONCE,
  });
  let defaults = candidates.filter((_, index) => alone[index]);
  if (defaults.length > 1 && !(await areDefaults(defaults))) {
    // `serviceAccount` and `serviceAccountName` each restore the other. The shorter name is the older, and goes.
    const inOrder = defaults.toSorted((a, b) => a.path.join().localeCompare(b.path.join(), 'en'));
    defaults = [];
    for (const each of inOrder) if (await areDefaults([...defaults, each])) defaults.push(each);
  }
  // What a controller has written meanwhile would pass for a default that did not come back.
  if (isOvertaken && reads < READS) return manifestFor(target, people, reads + 1);
  return {
    manifest: withoutPaths(
      written,
      defaults.map(({ path }) => path),
    ),
    isUnjudged,
  };
}

/** A controller may own a field without which the object could not be made, such as an image. Then its fields stay. */
async function validPart(target: Target, live: JsonObject, people: readonly string[]): Promise<JsonObject> {
  const own = writtenBy(authorsOf(live, people), live, target.shape);
  const all = writtenBy(new Set(entriesOf(live).map(managerOf)), live, target.shape);
  if (equal(own, all)) return own;
  const lacks = async (manifest: JsonObject) => {
    const reply = await dryRunCreate(target, manifest);
    return reply ? invalidFields(reply).length : 0;
  };
  const missing = await lacks(own);
  return missing > 0 && (await lacks(all)) < missing ? all : own;
}
