import { readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { labelsOf } from '../../helm/chart';
import { loadChart, type ChartFiles } from '../../helm/chart-files';
import type { Attributes } from '../../plugin/cty';
import type { Needs } from '../block';
import { textAt } from './resource';

export type FindsCharts = Needs<'cwd' | 'env'> & { readonly settings?: Attributes };

export interface Archive {
  readonly path: string;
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
      const files = loadChart(path);
      const labels = labelsOf(files);
      if (bare(labels.version) === version && (file === name || labels.chart === name)) return { path, files };
    }
  } catch {
    // The provider then downloads it once more, and its words are not proven public.
  }
  return undefined;
}
