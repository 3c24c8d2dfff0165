import { differsFromRecord, hasDigest, lacksSubcharts, localChartPath } from '../../helm/chart';
import { loadChart, type ChartFiles } from '../../helm/chart-files';
import type { JsonObject } from '../../json/value';
import { holdsUnknown, type Attributes } from '../../plugin/cty';
import type { Needs } from '../block';
import type { Applied } from './private';
import { textAt } from './resource';

/** Undefined for a chart that the provider downloads, and for one that cannot be read, on which Helm fails by itself. */
export function localChartOf(state: Attributes, { cwd }: Needs<'cwd'>): ChartFiles | undefined {
  const path =
    !holdsUnknown(state.repository) && localChartPath(textAt(state, 'chart'), textAt(state, 'repository'), cwd);
  try {
    const files = path ? loadChart(path) : undefined;
    return files?.has('Chart.yaml') && !lacksSubcharts(files) ? files : undefined;
  } catch {
    return undefined;
  }
}

/** A digest tells of subcharts too. A release that tfk has not seen yet has only Helm's record. */
export function isEdited(files: ChartFiles, applied: Applied | undefined, record: JsonObject | undefined): boolean {
  if (applied?.chart) return !hasDigest(files, applied.chart);
  return record !== undefined && differsFromRecord(files, record.chart);
}
