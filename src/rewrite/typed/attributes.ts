import { refOf } from '../../identity/id';
import { fromEntries, mapFields, unlessEmpty } from '../../json/build';
import type { Path } from '../../json/path';
import { field, fieldsOf, isAbsent, isObject, isZero, itemsOf, type JsonObject, type Maybe } from '../../json/value';
import { cursorsFor, type PathRule } from '../intent/rules';
import { Owners } from '../ownership/owners';
import { fieldShape, itemShape, type Shape } from '../schema/shape';
import { enterField, placeAtRoot, type Place } from '../walk/place';

/** The field manager of the provider's typed resources. */
export const TYPED_MANAGER = 'HashiCorp';

/** The attributes that are not named after their field. A Secret has four for its `data`. */
const RENAMED = new Map([
  ['strategy', 'updateStrategy'],
  ['storage_provisioner', 'provisioner'],
  ['data_disk_uri', 'diskURI'],
  ['endpoints_name', 'endpoints'],
  ['ceph_monitors', 'monitors'],
  ['rados_user', 'user'],
  ['rbd_image', 'image'],
  ['rbd_pool', 'pool'],
  ['binary_data', 'data'],
  ['data_wo', 'data'],
  ['binary_data_wo', 'data'],
]);

/** The API has the members of this block directly in a volume's `spec`. */
const INLINED = 'persistent_volume_source';

export const isWriteOnly = (attribute: string): boolean => attribute.endsWith('_wo');

const lowerCaseNames = new WeakMap<Shape, Map<string, string>>();

/** The field that an attribute stands for: `clusterIP` for `cluster_ip`, and `containers` for `container`. */
export function fieldFor(attribute: string, shape: Shape): string {
  if (shape.form === 'map') return attribute;
  const names =
    lowerCaseNames.get(shape) ?? new Map([...(shape.fields?.keys() ?? [])].map((name) => [name.toLowerCase(), name]));
  lowerCaseNames.set(shape, names);
  const stem = attribute.replaceAll('_', '').toLowerCase();
  const forms = [stem, `${stem}s`, `${stem}es`, stem.replace(/y$/, 'ies'), RENAMED.get(attribute)?.toLowerCase() ?? ''];
  return forms.map((form) => names.get(form)).find(Boolean) ?? attribute;
}

export const enterAttribute = (place: Place, attribute: string): Place =>
  attribute === INLINED ? place : enterField(place, fieldFor(attribute, place.shape));

/** `spec[0].container[1]` as the API has it: `spec/containers/1`. */
export function fieldPathFor([step, ...rest]: Path, shape: Shape): Path {
  if (step === undefined) return [];
  if (step === INLINED || (typeof step === 'number' && shape.form === 'struct')) return fieldPathFor(rest, shape);
  if (typeof step === 'number') return [step, ...fieldPathFor(rest, itemShape(shape))];
  const name = fieldFor(step, shape);
  return [name, ...fieldPathFor(rest, fieldShape(shape, name))];
}

/** A block is a list of one, even where the API has a struct. */
export const isNestedBlock = (value: Maybe, shape: Shape): boolean => Array.isArray(value) && shape.form === 'struct';

/** A typed resource's attributes under the API's names. `empty_dir {}` stays as `{}`, and `false` as `false`. */
export function asFields(value: Maybe, shape: Shape): Maybe {
  if (Array.isArray(value) && value.length === 0) return undefined;
  if (isNestedBlock(value, shape)) return asFields(itemsOf(value)[0] ?? {}, shape);
  if (Array.isArray(value)) return value.map((item) => asFields(item, itemShape(shape)) ?? null);
  if (!isObject(value)) return value ?? undefined;
  if (shape.form === 'map') return unlessEmpty(value);

  const fields = new Map(fieldsOf(asFields(value[INLINED], shape)) as [string, Maybe][]);
  for (const [attribute, each] of fieldsOf(value).filter(([name]) => name !== INLINED)) {
    const name = fieldFor(attribute, shape);
    const [converted, earlier] = [asFields(each, fieldShape(shape, name)), fields.get(name)];
    fields.set(name, isObject(earlier) ? fromEntries([...fieldsOf(earlier), ...fieldsOf(converted)]) : converted);
  }
  return fromEntries([...fields]);
}

/** The attributes under the API's names, without zeros, which the provider's state cannot tell from absent values. */
export const asObject = (value: Maybe, shape: Shape): Maybe => withoutZeros(asFields(value, shape), shape);

function withoutZeros(value: Maybe, shape: Shape): Maybe {
  if (Array.isArray(value)) return value.map((item) => withoutZeros(item, itemShape(shape)) ?? null);
  if (!isObject(value)) return isZero(value) ? undefined : value;
  if (shape.form === 'map') return value;
  return unlessEmpty(mapFields(value, (each, name) => withoutZeros(each, fieldShape(shape, name))));
}

/** Of a field of `asFields`. A block is something even if it is empty, and so is `""` in a map. */
export const isUnset = (value: Maybe, parent: Shape): boolean => (parent.form === 'map' ? isAbsent(value) : !value);

/** What `asFields` has for a field. The server copies a pod's `serviceAccountName` to its older name, and back. */
export const fieldIn = (fields: Maybe, name: string): Maybe =>
  field(fields, name === 'serviceAccount' ? 'serviceAccountName' : name);

/** An attribute that is set here has no field that tfk knows of. So any field may stand for it. */
export function holdsStrangeAttribute(fields: Maybe, { shape, path }: Place): boolean {
  // At the top stand the settings that only Terraform keeps.
  if (path.length === 0 || shape.form !== 'struct') return false;
  return fieldsOf(fields).some(([name, value]) => !shape.fields?.has(name) && !isZero(value));
}

const HANDED_OVER =
  /^spec\/(replicas|ports\/\d+\/nodePort|healthCheckNodePort|clusterIPs?|ipFamilies|volumeName|claimRef|nodeName)$/;

/** People leave these to an autoscaler or to the server by not declaring them. */
export const isHandedOver = ({ path }: Place): boolean => HANDED_OVER.test(path.join('/'));

export function typedPlace(
  live: JsonObject,
  shape: Shape,
  config: { ignore: readonly PathRule[]; people: readonly string[] },
): Place {
  const rules = cursorsFor(
    refOf(live),
    config.ignore.filter(({ typed }) => typed),
  );
  const owners = Owners.of(live, TYPED_MANAGER, config.people, 'Update');
  return { ...placeAtRoot(shape, owners), rules };
}
