import { isUtf8 } from 'node:buffer';
import { REPLACEMENT, TYPED_SECRETS, WAY_OUT, type LossyValue } from '../bridge/typed/secret/lossy';
import { withField } from '../json/build';
import { valueAt } from '../json/path';
import { field, fieldsOf, itemsOf, scalarsIn, textOf, type Json, type Maybe } from '../json/value';

// A Secret's copy may belong to any provider, so only the output of `terraform show -json` has them all.

export interface PlanVerdict {
  readonly problems: string[];
  /** The resources that would be given a stand-in. */
  readonly copies: string[];
  /** No Secret needed its stand-in, and the stand-ins may have added a change or hidden one. */
  readonly betterWithout: boolean;
}

/** `suspects` are the copies that an earlier plan showed. With the true bytes, they cannot be told by their value. */
export function judgeSavedPlan(plan: Maybe, values: readonly LossyValue[], suspects?: readonly string[]): PlanVerdict {
  const writes = itemsOf(field(plan, 'resource_changes')).filter(
    (each) => does(each, 'create') || does(each, 'update'),
  );
  const addressOf = (resource: Json) => textOf(field(resource, 'address'));
  const copies = writes.filter(
    (each) => textsPlanned(each, !suspects).length > 0 || suspects?.includes(addressOf(each)),
  );
  const problems = copies.map((copy) => {
    const planned = textsPlanned(copy, !suspects);
    const exact = values.filter(({ text }) => planned.some((each) => each.includes(text)));
    return problem(`${addressOf(copy)} would get a corrupt copy of`, exact.length > 0 ? exact : values);
  });

  const uses = usesOf(plan, values);
  const derived = uses.filter(({ certain }) => certain).map(({ value }) => value);
  if (copies.length === 0 && writes.length > 0 && derived.length > 0)
    problems.push(problem('a change would be computed from a corrupt copy of', derived));
  const given = values.filter(({ standsIn }) => standsIn);
  const alike = given.filter(({ text, base64 }) =>
    values.some((other) => other.text === text && other.base64 !== base64),
  );
  if (alike.length > 0) problems.push(problem('a saved plan could hide a change to', alike));

  const needed = writes.some(
    (each) => updatesSecret(each) && scalarsIn(valueAt(each, ['change', 'before', 'data'])).some(isLossy),
  );
  const doubtful = (problems.length > 0 || uses.length > 0) && !copies.some((each) => does(each, 'create'));
  return { problems, copies: copies.map(addressOf), betterWithout: given.length > 0 && !needed && doubtful };
}

function problem(what: string, values: readonly LossyValue[]): string {
  const keys = new Set(values.map(({ key, secret }) => `the key "${key}" of Secret ${secret}`));
  return `${what} ${[...keys].join(' or ')}, whose bytes are not UTF-8. ${WAY_OUT}`;
}

const does = (resource: Json, action: string) => itemsOf(valueAt(resource, ['change', 'actions'])).includes(action);
const isTypedSecret = (resource: Json) => TYPED_SECRETS.includes(textOf(field(resource, 'type')));
const updatesSecret = (resource: Json) => isTypedSecret(resource) && does(resource, 'update');
const isLossy = (text: string) => text.includes(REPLACEMENT);

/** With `standIns`, what a Secret already holds was judged when it was planned. */
function textsPlanned(resource: Json, standIns: boolean): string[] {
  let after = valueAt(resource, ['change', 'after']);
  if (standIns && updatesSecret(resource)) {
    const before = valueAt(resource, ['change', 'before', 'data']);
    const changed = fieldsOf(field(after, 'data')).filter(([key, value]) => field(before, key) !== value);
    after = withField(after, 'data', changed);
  }
  return scalarsIn(after).flatMap(withReplacements);
}

/** The values that the plan's changes refer to. A reference to all of `data` may be for another key. */
function usesOf(plan: Maybe, values: readonly LossyValue[]): { value: LossyValue; certain: boolean }[] {
  const secrets = resourcesIn(valueAt(plan, ['prior_state', 'values', 'root_module'])).filter(isTypedSecret);
  const ids = new Map(secrets.map((each) => [field(each, 'address'), valueAt(each, ['values', 'id'])]));
  return itemsOf(field(plan, 'relevant_attributes')).flatMap((reference) => {
    const [name = 'data', key] = itemsOf(field(reference, 'attribute'));
    const held = values.filter(({ secret }) => name === 'data' && secret === ids.get(field(reference, 'resource')));
    return held
      .filter((value) => (key ?? value.key) === value.key)
      .map((value) => ({ value, certain: key !== undefined }));
  });
}

function resourcesIn(module: Maybe): Json[] {
  return [...itemsOf(field(module, 'resources')), ...itemsOf(field(module, 'child_modules')).flatMap(resourcesIn)];
}

/** The text and the base64 in it, where they hold U+FFFD. A stand-in is valid UTF-8, and random bytes are not. */
function withReplacements(text: string): string[] {
  const decoded = (text.match(/[A-Za-z\d+/]{4,}/g) ?? []).map((run) => Buffer.from(run, 'base64'));
  return [text, ...decoded.filter((bytes) => isUtf8(bytes)).map(String)].filter(isLossy);
}
