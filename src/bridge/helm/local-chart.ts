import { codeOf, messageOf, type Unread } from '../../errors';
import {
  digestOf,
  filesDiffer,
  hasDigest,
  localChartPath,
  partsOf,
  settingsMayDiffer,
  textsOfFiles,
  withValues,
  type LocalChart,
} from '../../helm/chart';
import { loadChart, type ChartFiles } from '../../helm/chart-files';
import { toText } from '../../json/text';
import type { JsonObject } from '../../json/value';
import { holdsUnknown, plainJson, type Attributes } from '../../plugin/cty';
import type { Provenance } from '../../report/evidence';
import type { Needs } from '../block';
import { downloadedChart, type FindsCharts } from './downloaded';
import type { Applied } from './private';
import { textAt } from './resource';

/** Undefined for a chart that the provider downloads. */
export function localPathOf(state: Attributes, { cwd }: Needs<'cwd'>): string | undefined {
  if (holdsUnknown(state.repository)) return undefined;
  return localChartPath(textAt(state, 'chart'), textAt(state, 'repository'), cwd);
}

/** By Terraform's call. Between two calls, another resource may write the chart. */
const LOADED = new WeakMap<Provenance, ChartFiles>();

export function localChartOf(
  state: Attributes,
  block: Needs<'cwd' | 'provenance'>,
): { chart?: LocalChart; unread?: Unread } {
  const path = localPathOf(state, block);
  if (!path) return {};
  try {
    const files = LOADED.get(block.provenance) ?? loadChart(path);
    LOADED.set(block.provenance, files);
    const given = toText(['values', 'set', 'set_list'].map((name) => plainJson(state[name])));
    if (files.has('Chart.yaml')) return { chart: partsOf(withValues(files, given), state.dependency_update === true) };
    return { unread: { cause: 'tfk finds no Chart.yaml in its local chart' } };
  } catch (error) {
    return { unread: { cause: `tfk cannot read its local chart (${codeOf(error) || messageOf(error)})` } };
  }
}

export function digestsOf(chart: LocalChart | undefined): Pick<Applied, 'chart' | 'subcharts'> {
  return { chart: chart && digestOf(chart.own), subcharts: chart?.subcharts && digestOf(chart.subcharts) };
}

/** Why a chart may have been edited. `settings` rests on tfk's own reading of what Helm has recorded. */
export type Suspicion = 'subcharts' | 'files' | 'settings';

/** A release that tfk has not seen yet has only Helm's record, which tells nothing of subcharts. */
export function suspicionOf(
  { files, own, subcharts }: LocalChart,
  applied: Pick<Applied, 'chart' | 'subcharts'> | undefined,
  record: JsonObject | undefined,
): Suspicion | undefined {
  if (applied?.subcharts && subcharts && !hasDigest(subcharts, applied.subcharts)) {
    // A stored digest may cover the downloaded ones too: 0.2.0 made it so, as does a release without `dependency_update`.
    const all = partsOf(files, false).subcharts ?? subcharts;
    if (!hasDigest(all, applied.subcharts)) return 'subcharts';
  }
  if (applied?.chart) return hasDigest(own, applied.chart) ? undefined : 'files';
  if (!record) return undefined;
  if (filesDiffer(own, record.chart)) return 'files';
  return settingsMayDiffer(own, record.chart) ? 'settings' : undefined;
}

/** Only the chart's files have its subcharts. */
export function noteChartFiles(state: Attributes, block: FindsCharts & Needs<'provenance'>): void {
  block.provenance.charts.push(() => {
    const files = localPathOf(state, block)
      ? localChartOf(state, block).chart?.files
      : downloadedChart(state, block, false)?.files;
    return files ? textsOfFiles(files) : [];
  });
}
