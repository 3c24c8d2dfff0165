import { field, fingerprint, textOf } from '../../json/value';
import { withDiagnostics } from '../../plugin/diagnostics';
import { typedRef } from '../../rewrite/typed/key';
import type { Handler } from '../block';
import { recordNote } from '../warnings';
import { jsonIn } from './subject';

/** The resources that write a part of an object by server-side apply, with the kind where they do not name it. */
export const PARTIAL: Record<string, string> = {
  kubernetes_labels: '',
  kubernetes_annotations: '',
  kubernetes_env: '',
  kubernetes_config_map_v1_data: 'ConfigMap',
  kubernetes_secret_v1_data: 'Secret',
  kubernetes_node_taint: 'Node',
};

export const planPartial: Handler<'plan'> = async (request, forward, block) => {
  const [config, response] = [jsonIn(request.config), await forward(request)];
  const object = {
    ...typedRef(config),
    apiVersion: textOf(field(config, 'api_version')) || 'v1',
    kind: PARTIAL[request.typeName] || textOf(field(config, 'kind')),
  };
  if (!object.name || !object.kind) return response;
  const manager = textOf(field(config, 'field_manager')) || 'Terraform';
  return withDiagnostics(
    response,
    recordNote(block, block.claims.applies(object, manager, request.typeName + fingerprint(config))),
  );
};
