import { create } from '@bufbuild/protobuf';
import { Diagnostic_Severity as Severity, DiagnosticSchema, type Diagnostic } from './tfplugin_pb';

export type { Diagnostic };

export const error = (summary: string, detail = ''): Diagnostic =>
  create(DiagnosticSchema, { severity: Severity.ERROR, summary, detail });

export const warning = (summary: string, detail = ''): Diagnostic =>
  create(DiagnosticSchema, { severity: Severity.WARNING, summary, detail });

export const isError = ({ severity }: Diagnostic): boolean => severity === Severity.ERROR;

export function withDiagnostics<R extends { diagnostics: Diagnostic[] }>(response: R, added: readonly Diagnostic[]): R {
  return { ...response, diagnostics: [...response.diagnostics, ...added] };
}
