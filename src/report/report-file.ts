import { TFK_VERSION } from '../config/version';
import { asJson } from './describe';
import type { Found, Results } from './report';

// The JSON report. Its format is `schemas/report.schema.json`.

export const VERSION = 1;

export const NOTHING_FOUND: Found = {
  hasFailed: false,
  wasStopped: false,
  failed: [],
  clusters: [],
  refreshesOnly: false,
  changes: [],
  hooks: [],
  others: [],
  findings: [],
  notes: [],
};

export function asReport(results: Results): string {
  const lists = { findings: results.findings.map(asJson), notes: results.notes.map(asJson) };
  return `${JSON.stringify({ version: VERSION, tfkVersion: TFK_VERSION, ...results, ...lists }, null, 2)}\n`;
}
