import type { Config } from '../../config/config';
import { refOf, type ObjectRef } from '../../identity/id';
import { mapFields, unlessEmpty } from '../../json/build';
import { valueAt, without, type Path } from '../../json/path';
import { field, fieldsOf, itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import {
  attributesIn,
  dynamicValue,
  holdsUnknown,
  plainJson,
  toJson,
  unwrap,
  wrap,
  type Attributes,
  type Value,
} from '../../plugin/cty';
import { unknownsIn, withJsonAt } from '../../plugin/cty-edit';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Intent } from '../../rewrite/intent/intent';
import type { PathRule } from '../../rewrite/intent/rules';
import { DEFAULT_COMPUTED_FIELDS } from '../../rewrite/schema/computed';
import { parseFieldPath } from '../../rewrite/schema/field-path';
import { normalize } from '../../rewrite/schema/normalize';
import { unlistedFields, type Shape } from '../../rewrite/schema/shape';
import { millisecondsIn } from '../../rewrite/schema/spelling';
import { hasMarks, splitMarks, withMarks, type Marks } from './marks';

const NAMESPACE = ['metadata', 'namespace'];

/** A `kubernetes_manifest`, as a state or as a plan. */
export class ManifestResource {
  /** What of `given` can be sent. Undefined for an object that was imported and not applied yet. */
  readonly manifest?: JsonObject;
  readonly object: Value;
  private json?: Json;
  private bytes?: DynamicValue;

  /** `given` is all of the `manifest` attribute, with null for what is not known yet. */
  constructor(
    readonly attributes: Attributes,
    readonly marks: Marks = {},
    readonly given: Json = toJson(unwrap(attributes.manifest)),
  ) {
    this.manifest = unlessEmpty(mapFields(given, (value, key) => (key === 'status' ? undefined : value)));
    this.object = unwrap(attributes.object);
  }

  static in(value: DynamicValue | undefined): ManifestResource | undefined {
    const attributes = attributesIn(value);
    if (!attributes) return undefined;
    const { manifest, marks } = splitMarks(attributes.manifest ?? null);
    const resource = new ManifestResource({ ...attributes, manifest }, marks);
    resource.bytes = value;
    return resource;
  }

  /** A resource that has not changed since it was decoded costs no encoding. */
  get encoded(): DynamicValue {
    const manifest = () => withMarks(this.attributes.manifest ?? null, this.marks);
    return (this.bytes ??= dynamicValue({ ...this.attributes, manifest: manifest() }));
  }

  withObject(object: Value): ManifestResource {
    if (object === this.object) return this;
    return new ManifestResource({ ...this.attributes, object: wrap(object) }, this.marks, this.given);
  }

  withManifest(manifest: Value): ManifestResource {
    return new ManifestResource({ ...this.attributes, manifest: wrap(manifest) }, this.marks);
  }

  marked(marks: Marks): ManifestResource {
    return hasMarks(marks) || hasMarks(this.marks) ? new ManifestResource(this.attributes, marks, this.given) : this;
  }

  /** The object that the manifest names. */
  get ref(): ObjectRef {
    return refOf(this.manifest ?? this.content);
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
  get held(): ObjectRef {
    return refOf(this.content);
  }

  /** The manifest's values that are not known yet. */
  get pending(): Path[] {
    return holdsUnknown(this.attributes.manifest) ? unknownsIn(unwrap(this.attributes.manifest)) : [];
  }

  /** Without what kubectl accepts and the provider refuses. */
  forProvider(shape?: Shape): ManifestResource {
    const unlisted = shape?.custom ? unlistedFields(this.manifest, shape) : [];
    const preserved = unlisted.filter(({ isPreserved }) => isPreserved).map(({ path }) => path);
    const unwelcome = [...preserved, ['status'], ...(shape?.clusterWide ? [NAMESPACE] : [])];
    const present = unwelcome.filter((path) => valueAt(this.given, path) !== undefined);
    const manifest = present.reduce(
      (value, path) => withJsonAt(value, path, undefined),
      unwrap(this.attributes.manifest),
    );
    return (present.length > 0 ? this.withManifest(manifest) : this).marked({});
  }

  sendable(shape: Shape): JsonObject | undefined {
    return this.manifest && shape.clusterWide ? (without(this.manifest, NAMESPACE) as JsonObject) : this.manifest;
  }

  /** In milliseconds, if the `timeouts` block has one. */
  timeout(step: 'create' | 'update'): number | undefined {
    return millisecondsIn(field(itemsOf(plainJson(this.attributes.timeouts))[0], step));
  }

  get waits(): boolean {
    return itemsOf(plainJson(this.attributes.wait)).length > 0 || plainJson(this.attributes.wait_for) !== null;
  }

  /** What its `wait` block waits for. A field's pattern is left out, for it may be sensitive. */
  get awaited(): string[] {
    const wait = itemsOf(plainJson(this.attributes.wait))[0] ?? plainJson(this.attributes.wait_for);
    const conditions = itemsOf(field(wait, 'condition')).map(
      (each) => `the condition ${textOf(field(each, 'type'))} to be ${textOf(field(each, 'status'))}`,
    );
    const fields = fieldsOf(field(wait, 'fields')).map(([path]) => `${path} to match`);
    return [...(field(wait, 'rollout') === true ? ['the rollout'] : []), ...conditions, ...fields];
  }

  get fieldManager(): { name: string; force: boolean } {
    const [settings] = itemsOf(plainJson(this.attributes.field_manager));
    return { name: textOf(field(settings, 'name')) || 'Terraform', force: field(settings, 'force_conflicts') === true };
  }

  /** `prior` is the state before a write. `sent` is the body of the provider's own write, where there is one. */
  intent(shape: Shape, config: Config, prior?: ManifestResource, sent?: Maybe): Intent {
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
