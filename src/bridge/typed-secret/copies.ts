import { isUtf8 } from 'node:buffer';
import { field, fieldsOf, itemsOf, textOf, withField, type Maybe } from '../../rewrite/json';
import { REPLACEMENT, WAY_OUT, type LossyValue } from './lossy';

export const TYPED_SECRETS = ['kubernetes_secret', 'kubernetes_secret_v1'];

/**
 * Finds the resources that would be given a stand-in, in the output of `terraform show -json`. They may belong to any
 * provider, so the bridge does not see them.
 */
export function describeLossyCopies(plan: Maybe, values: readonly LossyValue[]): string[] {
  return itemsOf(field(plan, 'resource_changes')).flatMap((resource) => {
    const change = field(resource, 'change');
    const actions = itemsOf(field(change, 'actions'));
    if (!actions.includes('create') && !actions.includes('update')) return [];
    let after = field(change, 'after');
    if (actions.includes('update') && TYPED_SECRETS.includes(textOf(field(resource, 'type')))) {
      // What a Secret already holds was judged when it was planned.
      const before = field(field(change, 'before'), 'data');
      const changed = fieldsOf(field(after, 'data')).filter(([key, value]) => field(before, key) !== value);
      after = withField(after, 'data', changed);
    }
    const texts = textsIn(after).flatMap(withReplacements);
    if (texts.length === 0) return [];
    const exact = values.filter((value) => texts.some((text) => text.includes(value.text)));
    const sources = (exact.length > 0 ? exact : values).map(
      ({ key, secret }) => `the key "${key}" of Secret ${secret}`,
    );
    const address = textOf(field(resource, 'address'));
    return [`${address} would get a corrupt copy of ${sources.join(' or ')}, whose bytes are not UTF-8. ${WAY_OUT}`];
  });
}

/** The text and the base64 in it, where they hold U+FFFD. A stand-in is valid UTF-8, and random bytes are not. */
function withReplacements(text: string): string[] {
  const decoded = (text.match(/[A-Za-z\d+/]{4,}/g) ?? []).map((run) => Buffer.from(run, 'base64'));
  return [text, ...decoded.filter((bytes) => isUtf8(bytes)).map(String)].filter((each) => each.includes(REPLACEMENT));
}

function textsIn(value: Maybe): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : [];
}
