import pMap from 'p-map';
import { invalidFields, isVerdict } from '../cluster/refusal';
import { without } from '../json/path';
import { equal, type JsonObject } from '../json/value';
import { contentOf, versionOf } from '../rewrite/intent/subject';
import { authorsOf, possibleDefaultsIn, withoutPaths, writtenBy, type Candidate } from '../rewrite/ownership/authored';
import { entriesOf, managerOf } from '../rewrite/ownership/fieldset';
import { covers } from '../rewrite/walk/covers';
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
  /** The managers whose fields outside `metadata` it lacks. */
  readonly leftTo: readonly string[];
}

/** The manifest that a person would have written. Undefined if the object cannot be read. */
export async function manifestFor(target: Target, people: readonly string[], reads = 1): Promise<Adopted | undefined> {
  const live = (await readBeforeWrite(target)).live;
  if (!live) return undefined;
  const authors = authorsOf(live, people);
  const written = await validPart(target, live, authors);
  const candidates = possibleDefaultsIn(written, live, target.shape);
  let [isUnjudged, isOvertaken] = [candidates.length > MOST_DRY_RUNS, false];

  /** The server puts all of these back as they are. */
  const areDefaults = async (some: readonly Candidate[]): Promise<boolean> => {
    const content = contentOf(live);
    const paths = some.map(({ livePath }) => livePath);
    const { result, refusal } = await dryRunContent(target, live, withoutPaths(content, paths));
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
  const adds = (name: string) =>
    !covers(written, without(writtenBy(new Set([name]), live, target.shape), ['metadata']), target.shape);
  const leftTo = [...new Set(entriesOf(live).map(managerOf))].filter((name) => !authors.has(name) && adds(name));
  // What a controller has written meanwhile would pass for a default that did not come back.
  if (isOvertaken && reads < READS) return manifestFor(target, people, reads + 1);
  const paths = defaults.map(({ path }) => path);
  return { manifest: withoutPaths(written, paths), isUnjudged, leftTo };
}

/** A controller may own a field without which the object could not be made, such as an image. Then its fields stay. */
async function validPart(target: Target, live: JsonObject, authors: ReadonlySet<string>): Promise<JsonObject> {
  const own = writtenBy(authors, live, target.shape);
  const all = writtenBy(new Set(entriesOf(live).map(managerOf)), live, target.shape);
  if (equal(own, all)) return own;
  const lacks = async (manifest: JsonObject) => {
    const reply = await dryRunCreate(target, manifest);
    return reply ? invalidFields(reply).length : 0;
  };
  const missing = await lacks(own);
  return missing > 0 && (await lacks(all)) < missing ? all : own;
}
