import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_COMPUTED_FIELDS } from '../../rewrite/computed';
import { refOf, type Intent, type ObjectRef } from '../../rewrite/intent';
import { field, isObject, itemsOf, textOf, type JsonObject, type Maybe } from '../../json/value';
import { normalize } from '../../rewrite/normalize';
import type { Shape } from '../../rewrite/shape';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { RunContext } from '../run-context';
import {
  attributesIn,
  dynamicValue,
  plainJson,
  toJson,
  unwrap,
  wrap,
  type Attributes,
  type Value,
} from '../../plugin/cty';

/** A `kubernetes_manifest`, as a state or as a plan. */
export class ManifestResource {
  /** Undefined for an object that was imported and not applied yet. */
  readonly manifest?: JsonObject;
  readonly object: Value;
  readonly ref: ObjectRef;

  constructor(readonly attributes: Attributes) {
    const manifest = toJson(unwrap(attributes.manifest));
    this.manifest = isObject(manifest) ? manifest : undefined;
    this.object = unwrap(attributes.object);
    this.ref = refOf(this.manifest ?? toJson(this.object));
  }

  static in(value: DynamicValue | undefined): ManifestResource | undefined {
    const attributes = attributesIn(value);
    return attributes && new ManifestResource(attributes);
  }

  withObject(object: Value): DynamicValue {
    return dynamicValue({ ...this.attributes, object: wrap(object) });
  }

  isSameObject(other: ManifestResource): boolean {
    return isDeepStrictEqual(this.ref, other.ref);
  }

  get waits(): boolean {
    return itemsOf(plainJson(this.attributes.wait)).length > 0 || plainJson(this.attributes.wait_for) !== null;
  }

  get fieldManager(): { name: string; force: boolean } {
    const [block] = itemsOf(plainJson(this.attributes.field_manager));
    return { name: textOf(field(block, 'name')) || 'Terraform', force: field(block, 'force_conflicts') === true };
  }

  /** `prior` is the state before a write. `sent` is the body of the provider's own write, where there is one. */
  intent(shape: Shape, { ignore }: RunContext, prior?: ManifestResource, sent?: Maybe): Intent {
    const computed = plainJson(this.attributes.computed_fields);
    const { name, force } = this.fieldManager;
    return {
      shape,
      declared: normalize(this.manifest, shape, sent),
      prior: prior?.manifest && normalize(prior.manifest, shape),
      recorded: prior && normalize(toJson(prior.object), shape),
      fieldManager: name,
      force,
      newlyForced: force && prior?.fieldManager.force === false,
      computedFields: computed === null ? DEFAULT_COMPUTED_FIELDS : itemsOf(computed).map(textOf),
      ignore,
    };
  }
}
