import { isSecret, type ObjectRef } from '../../identity/id';
import { typedRef } from '../../identity/typed-kinds';
import { valueAt, type Path } from '../../json/path';
import { field, fieldsOf, isAbsent, itemsOf, textOf, type JsonObject, type Maybe } from '../../json/value';
import type { Finding } from '../view/finding';
import { Owners } from '../ownership/owners';
import { toBase64 } from '../intent/secret';
import { TYPED_MANAGER } from './attributes';

// What the provider makes of some configurations is not what they say. These need no schema, and no object yet.

const TEMPLATE = ['spec', 'template', 'spec'];

/** By kind: the blocks that lead to the pod's `spec`. */
const PODS = new Map([
  ['Pod', ['spec']],
  ...['ReplicationController', 'Deployment', 'StatefulSet', 'DaemonSet', 'Job'].map(
    (kind) => [kind, TEMPLATE] as const,
  ),
  ['CronJob', ['spec', 'job_template', ...TEMPLATE]],
]);

export interface Planned {
  readonly config: Maybe;
  readonly planned: Maybe;
  /** With the state before the update. A create has neither. */
  readonly live?: JsonObject;
  readonly prior?: Maybe;
}

export function pitfallsOf(typeName: string, values: Planned): Finding[] {
  const object = typedRef(typeName, values.planned);
  if (isSecret(object)) return [...unsentData(object, values), ...unsentWriteOnly(object, values)];
  if (wantsNoClass(typeName, values.config)) return unwantedClass(object, values);
  const pod = PODS.get(object.kind);
  return pod ? rootContainers(object, values.config, pod) : [];
}

/** `storage_class_name = ""` means no class. The provider leaves it out, and the cluster then gives its default. */
export const wantsNoClass = (typeName: string, config: Maybe): boolean =>
  typedRef(typeName).kind === 'PersistentVolumeClaim' && valueAt(config, ['spec', 0, 'storage_class_name']) === '';

function unwantedClass(object: ObjectRef, { live }: Planned): Finding[] {
  const path = ['spec', 'storageClassName'];
  return valueAt(live, path)
    ? [{ object, path, stepValues: [], code: 'has-class', declared: '', live: valueAt(live, path) }]
    : [];
}

const camelCase = (name: string) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** A container's `security_context` always sends `runAsNonRoot`, and its `false` beats the pod's `true`. */
function rootContainers(object: ObjectRef, config: Maybe, blocks: readonly string[]): Finding[] {
  const pod = valueAt(
    config,
    blocks.flatMap((name) => [name, 0]),
  );
  const securityOf = (block: Maybe) => valueAt(block, ['security_context', 0]);
  if (field(securityOf(pod), 'run_as_non_root') !== true) return [];
  return ['init_container', 'container'].flatMap((list) =>
    itemsOf(field(pod, list)).flatMap((container, index): Finding[] => {
      if (field(securityOf(container), 'run_as_non_root') !== null) return [];
      const pathBy = <Step>(step: Step) => [
        ...[...blocks, `${list}s`].map(camelCase),
        step,
        'securityContext',
        'runAsNonRoot',
      ];
      const name = textOf(field(container, 'name')) || String(index);
      const aliases = pathBy([name, String(index)]).map((step) => [step].flat());
      const stepValues = pathBy(index).map((step) => ({ values: step === index ? [name] : [] }));
      return [{ object, path: pathBy(index), steps: pathBy(name), aliases, stepValues, code: 'unasked' }];
    }),
  );
}

/** The provider leaves `data` alone once any revision is set, and does not see its only value become empty. */
function unsentData(object: ObjectRef, { config, planned }: Planned): Finding[] {
  const declared = fieldsOf(field(config, 'data')).filter(([, value]) => value !== null);
  const unsent = declared.filter(([key, value]) => value !== valueAt(planned, ['data', key]));
  const hasRevision = !isAbsent(field(config, 'binary_data_wo_revision'));
  const certain = unsent.filter(([key, value]) => hasRevision || (value === '' && valueAt(planned, ['data', key])));
  return certain.map(([key]) => ({
    object,
    path: ['data', key],
    code: hasRevision ? 'beside-write-only' : 'not-sent',
  }));
}

const DATA: Path = ['data'];

/** Write-only values are sent when their revision changes. One that differs may be a generator's fresh one, so only a hand edit counts. */
function unsentWriteOnly(object: ObjectRef, { config, prior, live }: Planned): Finding[] {
  const isMissing = (attribute: string) => {
    const revisionIn = (value: Maybe) => field(value, `${attribute}_revision`) || 0;
    const declared = fieldsOf(field(config, attribute));
    if (!revisionIn(config)) return declared.length > 0;
    if (!live || revisionIn(config) !== revisionIn(prior)) return false;
    const owners = Owners.of(live, TYPED_MANAGER, [], 'Update').field('data');
    return declared.some(([key, value]) => {
      const stored = field(live.data, key);
      const wanted = attribute === 'data_wo' ? toBase64(textOf(value)) : value;
      return stored === undefined || (owners.field(key).person !== undefined && stored !== wanted);
    });
  };
  return ['data_wo', 'binary_data_wo'].some(isMissing) ? [{ object, path: DATA, code: 'write-only' }] : [];
}
