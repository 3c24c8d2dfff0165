import type { Config } from '../../config/config';
import type { ObjectRef } from '../../identity/id';
import { field } from '../../json/value';
import type { Subject } from '../../report/report';
import type { Finding } from '../../rewrite/view/finding';
import { unknownFields, unsentStatus } from '../../rewrite/view/plan';
import { FREE, type Shape } from '../../rewrite/schema/shape';
import type { Needs } from '../block';
import { manifestExposure } from '../warnings';
import type { ManifestResource } from './resource';

export function subjectOf(resource: ManifestResource, object: ObjectRef, block: Needs<'objects' | 'config'>): Subject {
  const [cluster, writer] = [block.objects.server, resource.fieldManager.name];
  return { cluster, object, writer, exposure: manifestExposure(block), accept: resource.accepted };
}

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
