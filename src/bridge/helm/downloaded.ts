import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { labelsOf } from '../../helm/chart';
import { unpackChart, type ChartFiles } from '../../helm/chart-files';
import type { Attributes } from '../../plugin/cty';
import type { Needs } from '../block';
import { textAt } from './resource';

export type FindsCharts = Needs<'cwd' | 'env'> & { readonly settings?: Attributes };

export interface Archive {
  readonly path: string;
  readonly bytes: Buffer;
  readonly files: ChartFiles;
}

/** A file system may round a time down. */
const STARTED = Date.now() - process.uptime() * 1000 - 2000;

function cacheOf({ cwd, env, settings = {} }: FindsCharts): string {
  const caches = env.XDG_CACHE_HOME || join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  const home = env.HELM_CACHE_HOME || join(caches, 'helm');
  return resolve(cwd, textAt(settings, 'repository_cache') || env.HELM_REPOSITORY_CACHE || join(home, 'repository'));
}

const bare = (version = '') => version.replace(/^v/, '');

/**
 * The provider's plan leaves the chart in Helm's cache, under the last step of its URL. Only one that this run has downloaded
 * is sure to be from the release's repository: `isFresh` asks for that.
 */
export function downloadedChart(state: Attributes, block: FindsCharts, isFresh: boolean): Archive | undefined {
  const [cache, name, version] = [cacheOf(block), basename(textAt(state, 'chart')), bare(textAt(state, 'version'))];
  try {
    const candidates = readdirSync(cache).filter(
      (file) => file === name || (file.startsWith(name) && file.includes(version.split('+', 1).join())),
    );
    for (const file of version ? candidates.filter((each) => each.endsWith('gz')) : []) {
      const path = join(cache, file);
      if (isFresh && statSync(path).mtimeMs < STARTED) continue;
      const bytes = readFileSync(path);
      const files = unpackChart(bytes);
      const labels = labelsOf(files);
      if (bare(labels.version) === version && (file === name || labels.chart === name)) return { path, bytes, files };
    }
  } catch {
    // The provider then downloads it once more, and its words are not proven public.
  }
  return undefined;
}

/** By the last step of a chart's name, the places from which this run downloads one. */
const SOURCES = new Map<string, Set<string>>();

/** Call it before the provider's plan, which downloads the chart. */
export function noteDownload(state: Attributes): void {
  const [chart, repository] = [textAt(state, 'chart'), textAt(state, 'repository')];
  SOURCES.set(basename(chart), new Set(SOURCES.get(basename(chart))).add(`${repository} ${chart}`));
}

/** For a rehearsal. In Helm's cache, a chart of the same name from another repository would take its place. */
export function privateCopyOf(state: Attributes, block: FindsCharts & Needs<'folder'>): Archive | undefined {
  const archive = SOURCES.get(basename(textAt(state, 'chart')))?.size === 1 && downloadedChart(state, block, true);
  if (!archive) return undefined;
  const path = join(block.folder, `${randomUUID()}.tgz`);
  writeFileSync(path, archive.bytes);
  return { ...archive, path };
}
