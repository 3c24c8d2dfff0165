import { field, fingerprint, textOf } from '../../json/value';
import { withDiagnostics } from '../../plugin/diagnostics';
import { PARTIAL, typedRef } from '../../rewrite/typed/key';
import type { Handler, Needs } from '../block';
import { tellNotes } from '../warnings';
import { jsonIn } from './subject';

export const planPartial: Handler<'plan', Needs<'claims' | 'report'>> = async (request, forward, block) => {
  const [config, response] = [jsonIn(request.config), await forward(request)];
  const object = {
    ...typedRef(config),
    apiVersion: textOf(field(config, 'api_version')) || 'v1',
    kind: PARTIAL[request.typeName] || textOf(field(config, 'kind')),
  };
  if (!object.name || !object.kind) return response;
  const manager = textOf(field(config, 'field_manager')) || 'Terraform';
  const clashes = block.claims.applies(object, manager, request.typeName + fingerprint(config));
  return withDiagnostics(response, tellNotes(block.report, clashes));
};
