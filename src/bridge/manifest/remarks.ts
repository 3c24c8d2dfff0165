import type { Config } from '../../config/config';
import type { ObjectRef } from '../../identity/id';
import { field } from '../../json/value';
import type { Subject } from '../../report/report';
import { FREE, type Shape } from '../../rewrite/schema/shape';
import type { Finding } from '../../rewrite/view/finding';
import { unknownFields, unsentStatus } from '../../rewrite/view/plan';
import type { ManifestResource } from './resource';

export const subjectOf = ({ fieldManager, accepted }: ManifestResource, object: ObjectRef): Subject => ({
  object,
  writer: fieldManager.name,
  accept: accepted,
});

/** The declared fields that the schema lacks. */
export function unknownFieldsIn(resource: ManifestResource, shape: Shape, config: Config): Finding[] {
  return unknownFields({ ...resource.intent(FREE, config), shape, declared: resource.sendable(shape) ?? {} });
}

/** What the manifest declares and no apply sends. */
export function unsentParts(resource: ManifestResource, shape: Shape, config: Config): Finding[] {
  if (!resource.manifest) return [];
  const status = unsentStatus(resource.intent(FREE, config), field(resource.given, 'status'));
  return [...unknownFieldsIn(resource, shape, config), ...status];
}
