import { valueAt, without, type Path } from '../../json/path';
import { unknownsIn, withJsonAt } from '../../plugin/cty-edit';
import { parseDuration } from '../../rewrite/spelling';
import { DEFAULT_COMPUTED_FIELDS } from '../../rewrite/computed';
import { refOf, type Intent, type ObjectRef } from '../../rewrite/intent';
import {
  field,
  itemsOf,
  textOf,
  unlessEmpty,
  isObject,
  mapFields,
  type Json,
  type JsonObject,
  type Maybe,
} from '../../json/value';
import { parseFieldPath } from '../../rewrite/field-path';
import type { PathRule } from '../../rewrite/rules';
import { normalize } from '../../rewrite/normalize';
import { unlistedFields, type Shape } from '../../rewrite/shape';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { RunContext } from '../run-context';
import {
  attributesIn,
  dynamicValue,
  holdsUnknown,
  infer,
  plainJson,
  toJson,
  unwrap,
  wrap,
  type Attributes,
  type Value,
} from '../../plugin/cty';

const NAMESPACE = ['metadata', 'namespace'];
/** The keys under which a refresh tells the plan something through the state's `manifest`. No configuration has them. */
export const [TAKEN, DRIFT] = ['(taken over)', '(changed outside Terraform)'];
const NOT_SENT = ['status', TAKEN, DRIFT];

/** A `kubernetes_manifest`, as a state or as a plan. */
export class ManifestResource {
  /** All of the `manifest` attribute. What is not known yet is null. */
  readonly written: Json;
  /** What of it can be sent. Undefined for an object that was imported and not applied yet. */
  readonly manifest?: JsonObject;
  /** In a refreshed state: the field managers to take from, by path. See `taking.ts`. */
  readonly taken?: JsonObject;
  readonly object: Value;
  readonly ref: ObjectRef;
  private json?: Json;

  constructor(readonly attributes: Attributes) {
    this.written = toJson(unwrap(attributes.manifest));
    this.manifest = unlessEmpty(mapFields(this.written, (value, key) => (NOT_SENT.includes(key) ? undefined : value)));
    this.taken = [field(this.written, TAKEN)].find(isObject);
    this.object = unwrap(attributes.object);
    this.ref = refOf(this.manifest ?? this.content);
  }

  static in(value: DynamicValue | undefined): ManifestResource | undefined {
    const attributes = attributesIn(value);
    return attributes && new ManifestResource(attributes);
  }

  withObject(object: Value): DynamicValue {
    return dynamicValue({ ...this.attributes, object: wrap(object) });
  }

  withTaken(taken: JsonObject): DynamicValue {
    const marked =
      this.written === null ? infer({ [TAKEN]: taken }) : withJsonAt(unwrap(this.attributes.manifest), [TAKEN], taken);
    return dynamicValue({ ...this.attributes, manifest: wrap(marked) });
  }

  /** The state without what a refresh has noted in its manifest. Undefined if there is no such note. */
  unmarked(): DynamicValue | undefined {
    const marks = [TAKEN, DRIFT].filter((key) => field(this.written, key) !== undefined);
    if (marks.length === 0) return undefined;
    const manifest = marks.reduce(
      (value, key) => withJsonAt(value, [key], undefined),
      unwrap(this.attributes.manifest),
    );
    return dynamicValue({ ...this.attributes, manifest: this.manifest ? wrap(manifest) : null });
  }

  get computedFields(): string[] {
    const computed = plainJson(this.attributes.computed_fields);
    return computed === null ? DEFAULT_COMPUTED_FIELDS : itemsOf(computed).map(textOf);
  }

  /** The user has said that these fields change, so each counts as an `accept` rule. */
  get accepted(): PathRule[] {
    return itemsOf(plainJson(this.attributes.computed_fields)).flatMap((text) => {
      const path = parseFieldPath(textOf(text)).map(([step = '']) => step);
      return path.length > 0 ? [{ path, source: 'computed_fields' }] : [];
    });
  }

  /** `object`, as JSON. */
  get content(): Json {
    return (this.json ??= toJson(this.object));
  }

  /** The object that a state holds. It has no namespace if its kind has none. */
  get stored(): ObjectRef {
    return refOf(this.content);
  }

  /** The manifest's values that are not known yet. */
  get pending(): Path[] {
    return holdsUnknown(this.attributes.manifest) ? unknownsIn(unwrap(this.attributes.manifest)) : [];
  }

  /** Without what kubectl accepts and the provider refuses. */
  forProvider(shape?: Shape): DynamicValue {
    const unlisted = shape?.custom ? unlistedFields(this.manifest, shape) : [];
    const preserved = unlisted.filter(({ isPreserved }) => isPreserved).map(({ path }) => path);
    const refused = [...preserved, ...NOT_SENT.map((key) => [key]), ...(shape?.clusterWide ? [NAMESPACE] : [])];
    const manifest = refused
      .filter((path) => valueAt(this.written, path) !== undefined)
      .reduce((value, path) => withJsonAt(value, path, undefined), unwrap(this.attributes.manifest));
    return dynamicValue({ ...this.attributes, manifest: wrap(manifest) });
  }

  sendable(shape: Shape): JsonObject | undefined {
    return this.manifest && shape.clusterWide ? (without(this.manifest, NAMESPACE) as JsonObject) : this.manifest;
  }

  /** In milliseconds, if the `timeouts` block has one. */
  timeout(step: 'create' | 'update'): number | undefined {
    const nanoseconds = parseDuration(field(itemsOf(plainJson(this.attributes.timeouts))[0], step));
    return nanoseconds === undefined ? undefined : Number(nanoseconds / 1_000_000n);
  }

  get waits(): boolean {
    return itemsOf(plainJson(this.attributes.wait)).length > 0 || plainJson(this.attributes.wait_for) !== null;
  }

  get fieldManager(): { name: string; force: boolean } {
    const [block] = itemsOf(plainJson(this.attributes.field_manager));
    return { name: textOf(field(block, 'name')) || 'Terraform', force: field(block, 'force_conflicts') === true };
  }

  /** `prior` is the state before a write. `sent` is the body of the provider's own write, where there is one. */
  intent(shape: Shape, { config }: RunContext, prior?: ManifestResource, sent?: Maybe): Intent {
    const { name, force } = this.fieldManager;
    return {
      shape,
      declared: normalize(this.sendable(shape), shape, sent),
      prior: prior?.manifest && normalize(prior.sendable(shape), shape),
      recorded: prior && normalize(prior.content, shape),
      fieldManager: name,
      force,
      newlyForced: force && prior?.fieldManager.force === false,
      computedFields: this.computedFields,
      ignore: config.ignore,
      people: config.people,
    };
  }
}
