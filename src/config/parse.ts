import { fromPointer } from '../json/path';
import { CLASSES, WARNING_CODES } from '../report/classes';
import type { PathRule } from '../rewrite/intent/rules';
import {
  combined,
  HELM_MODES,
  managersProblem,
  modeIn,
  OBJECT_MODES,
  RULE_LISTS,
  type Config,
  type RuleList,
} from './config';
import { isConstraint, TFK_VERSION, violates } from './version';
import { isEmpty, YamlFile } from './yaml-file';

const VERSION = 1;
const TEXTS = ['group', 'kind', 'namespace', 'name', 'reason'];
const KEYS: Record<RuleList, string[]> = {
  ignore: [...TEXTS, 'path', 'managers', 'typed'],
  accept: [...TEXTS, 'path', 'code', 'until'],
  take: [...TEXTS, 'path', 'managers'],
  replace: TEXTS,
};

/** A file for a later tfk may have any key, so this comes first. */
export function checkVersions(text: string, name: string): void {
  const file = new YamlFile(text, name);
  const [required, format] = [file.at('required_version'), file.at('version')];
  const constraints = required ? file.text(required, 'required_version') : undefined;
  if (constraints?.split(',').every(isConstraint) === false)
    throw file.refusal(
      required,
      `"${constraints}" is no version constraint. Write it as in Terraform, such as "~> ${TFK_VERSION}".`,
    );
  if (constraints?.split(',').some((each) => violates(TFK_VERSION, each)))
    throw file.refusal(
      required,
      `this is tfk ${TFK_VERSION}, and "required_version" is "${constraints}". Install such a version, or change the constraint.`,
    );
  if (format && Number(file.text(format, 'version')) !== VERSION)
    throw file.refusal(format, `this tfk reads version ${VERSION} only. Upgrade tfk, or correct "version".`);
}

export function parseConfig(text: string, name: string): Config {
  checkVersions(text, name);
  const file = new YamlFile(text, name);
  if (isEmpty(file.root)) return combined([]);
  const keys = ['version', 'required_version', 'strict', 'fail_on', ...RULE_LISTS, 'people', 'object', 'helm'];
  const entries = file.entries(file.root, keys, 'the file must be a map. Put the rules under a key such as "ignore:".');
  const lists = RULE_LISTS.map((list) => ({
    [list]: file.list(entries.get(list), list).map((node) => parseRule(file, list, node)),
  }));
  const modeAt = <Mode extends string>(key: string, modes: readonly Mode[]) => {
    const node = entries.get(key);
    return modeIn(modes, node ? file.text(node, key) : undefined, `${file.sourceOf(node)}: "${key}"`);
  };
  const modes = { object: modeAt('object', OBJECT_MODES), helm: modeAt('helm', HELM_MODES) };
  const strict = entries.has('strict') ? file.flag(entries.get('strict'), 'strict') : undefined;
  const failOn = entries.has('fail_on') ? parseClasses(file, entries.get('fail_on')) : undefined;
  return combined([...lists, modes, { strict, failOn, people: parseManagers(file, entries.get('people'), 'people') }]);
}

function parseClasses(file: YamlFile, node: unknown): Config['failOn'] {
  // An empty key would lift the gate of a file further up without a word.
  if (isEmpty(node))
    throw file.refusal(node, `"fail_on" has no value. List some of ${CLASSES.join(', ')}, or write [].`);
  const where = (item: unknown) => `${file.sourceOf(item)}: each class of "fail_on"`;
  return file.list(node, 'fail_on').flatMap((item) => modeIn(CLASSES, file.text(item, 'fail_on'), where(item)) ?? []);
}

/** February has no 30th. */
const isDay = (text: string) => Date.parse(text) > 0 && new Date(text).toISOString() === `${text}T00:00:00.000Z`;

function parseManagers(file: YamlFile, node: unknown, key: string): string[] {
  const patterns = file.list(node, key).map((item) => file.text(item, key));
  const problem = managersProblem(patterns);
  if (problem) throw file.refusal(node, problem);
  return patterns;
}

function parseRule(file: YamlFile, list: RuleList, node: unknown): PathRule {
  const entries = file.entries(node, KEYS[list], 'a rule is a map, such as {kind: Service, path: /spec/clusterIP}.');
  const textAt = (key: string) => (entries.has(key) ? file.text(entries.get(key), key) : undefined);
  const texts = TEXTS.filter((key) => entries.has(key)).map((key) => [key, textAt(key)] as const);
  const [path, managers] = [textAt('path'), parseManagers(file, entries.get('managers'), 'managers')];

  if (list === 'take' && managers.length === 0)
    throw file.refusal(node, 'the rule has no "managers". Name those to take from, such as managers: [kubectl*].');
  if (list === 'ignore' && path === undefined && managers.length === 0)
    throw file.refusal(node, 'the rule has no "path". Add one, such as /spec/replicas, or name "managers".');
  if ([...entries.keys()].every((key) => key === 'reason' || key === 'until'))
    throw file.refusal(node, 'the rule selects nothing in particular. Give it a kind, a namespace or a name.');
  const code = modeIn(WARNING_CODES, textAt('code'), `${file.sourceOf(entries.get('code'))}: "code"`);
  const until = textAt('until');
  if (until !== undefined && !isDay(until))
    throw file.refusal(
      entries.get('until'),
      `"until" must be a day as YEAR-MONTH-DAY, such as 2030-01-31, and is "${until}".`,
    );
  const typed = entries.has('typed') && file.flag(entries.get('typed'), 'typed');
  const problem = path !== undefined && pathProblem(path, list === 'ignore' && managers.length === 0);
  if (problem) throw file.refusal(entries.get('path'), problem);
  return {
    ...Object.fromEntries(texts),
    ...(managers.length > 0 && { managers }),
    ...(typed && { typed }),
    ...(code && { code }),
    ...(until && { until }),
    path: fromPointer(path ?? ''),
    source: file.sourceOf(node),
  };
}

function pathProblem(path: string, hidesAll: boolean): string | undefined {
  const bad = `the path "${path}"`;
  if (!path.startsWith('/')) return `${bad} does not start with a slash. Write it like /spec/containers/*/image.`;
  if (path.slice(1).split('/').includes('')) return `${bad} has an empty step. Remove the extra slash.`;
  if (/~(?![01])/.test(path)) return `${bad} has a bare ~. Write ~1 for a slash in a key, and ~0 for a tilde.`;
  if (/\[(\d+|\*)?\]/.test(path)) return `${bad} has brackets. Write a list's item as /0, /* or /its-name.`;
  if (hidesAll && /^\/(\*+|apiVersion|kind|(\*+|metadata)(\/(\*+|name|namespace))?)$/.test(path))
    return `${bad} covers what identifies the object. Name a field below it.`;
  return undefined;
}
