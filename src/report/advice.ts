import { quote } from 'shlex';
import { groupOf, type ObjectRef } from '../identity/id';
import type { FindingCode } from '../rewrite/view/finding';
import { printable, WITHHELD } from './safe-text';

const scalar = (text: string) =>
  /^[\w/][\w./~-]*$/.test(text) && text !== 'null' ? text : printable(JSON.stringify(text));

/** A rule as it can be pasted. Terraform does not wrap a line that starts with a space. */
export function ruleToPaste(list: string, object: ObjectRef, more: Record<string, string | string[]> = {}): string {
  const [namespace, name] = [object.namespace, object.name].map((each) => (each === WITHHELD ? '*' : each));
  const group = groupOf(object).includes('.') ? groupOf(object) : '';
  const pairs = Object.entries({ group, kind: object.kind, namespace, name, ...more }).filter(
    ([, value]) => value !== '',
  );
  const spelt = pairs.map(
    ([key, value = '']) => `${key}: ${Array.isArray(value) ? `[${value.map(scalar).join(', ')}]` : scalar(value)}`,
  );
  return `\n\n  ${list}:\n    - { ${spelt.join(', ')} }`;
}

export const HOW_TO_ACCEPT = 'To accept this warning, add to .tfk.yaml:';

const MOST_RULES = 10;

export function howToAccept(objects: readonly ObjectRef[], code: string, path = ''): string {
  const [first = '', ...more] = objects.slice(0, MOST_RULES).map((each) => ruleToPaste('accept', each, { path, code }));
  return HOW_TO_ACCEPT + first + more.map((rule) => rule.slice(rule.lastIndexOf('\n'))).join('');
}

export const takeFlag = (managers: readonly string[]): string => printable(`--take-from ${quote(managers.join())}`);

const ADVICE: Partial<Record<FindingCode, (take: string) => string>> = {
  overridden: () =>
    'No apply can change that. Declare the value that the cluster keeps, or change the webhook or policy that sets it.',
  pruned: () => 'No apply can change that. Remove the field, or enable the feature that it needs.',
  'unknown-field': () => 'Correct its spelling (kubectl explain lists the fields), or remove it.',
  status: () => 'Remove it from the manifest.',
  computed: (take) =>
    `Declare the new value, or have Terraform restore it: ${take && `once with ${take}, or `}always, by a computed_fields list without it (the default has labels and annotations).`,
  'not-removed': (take) =>
    take
      ? `Another field manager owns it, such as the object's creator. Declare it, or remove it with ${take}.`
      : 'The server restores it. Declare it, or remove it with kubectl.',
  'not-written': () =>
    'To write it, remove the ignore rule, and give a manifest force_conflicts. Otherwise undo the edit.',
  'not-taken': () => 'Declare it, or take the fields of all its managers. An immutable field goes only with -replace.',
  displaced: () => 'To keep that, declare it, or give up its fields with an ignore rule.',
  'not-sent': () => 'Undo the edit, or destroy and recreate the object with -replace=ADDRESS.',
  'left-behind': () => 'Declare it with the values that you want, or remove it with kubectl.',
  unplanned: () => 'To keep the value, declare it, or manage the object with kubernetes_manifest.',
  unasked: () => "Set run_as_non_root in the container's security_context too.",
  'has-class': () => 'Declare the class that it has, or set storage_class_name to null.',
  'write-only': () => 'Set data_wo_revision or binary_data_wo_revision, or raise it.',
  'beside-write-only': () => 'Move the key to binary_data, or to data_wo with a revision of its own.',
  'release-drift': (take) =>
    `Change the release's values, or restore it with ${take || `tfk ${takeFlag(['kubectl*'])} apply`}.`,
  undone: () => "To keep it, put it into the configuration, or the release's values.",
  'hand-edit': (take) => `Declare it, or remove it with ${take}.`,
};

export const adviceFor = (code: FindingCode, manager: string | undefined): string | undefined =>
  ADVICE[code]?.(manager === undefined ? '' : `tfk ${takeFlag([manager])} apply`);
