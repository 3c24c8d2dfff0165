import { differsFromRecord, digestOf, hasDigest, localChartPath, partsOf } from '../../helm/chart';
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
    return files?.has('Chart.yaml') ? files : undefined;
  } catch {
    return undefined;
  }
}

export function digestsOf(files: ChartFiles | undefined): Pick<Applied, 'chart' | 'subcharts'> {
  const { own, subcharts } = files ? partsOf(files) : {};
  return { chart: own && digestOf(own), subcharts: subcharts && digestOf(subcharts) };
}

/** A release that tfk has not seen yet has only Helm's record, which tells nothing of subcharts. */
export function isEdited(files: ChartFiles, applied: Applied | undefined, record: JsonObject | undefined): boolean {
  const { own, subcharts } = partsOf(files);
  if (applied?.subcharts && subcharts && !hasDigest(subcharts, applied.subcharts)) return true;
  if (applied?.chart) return !hasDigest(own, applied.chart);
  return record !== undefined && differsFromRecord(files, record.chart);
}
