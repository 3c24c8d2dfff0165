import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import picomatch from 'picomatch';
import { Parser } from 'tar/parse';

/** A chart's files by their path, as Helm loads them. A packed subchart is unpacked, for its bytes hold the time of packing. */
export type ChartFiles = Map<string, Buffer>;

/** Helm's own limit. */
const LARGEST_CHART = 100 * 2 ** 20;

/** `path` is a folder or an archive. Throws if it cannot be read. */
export function loadChart(path: string): ChartFiles {
  const isFolder = statSync(path).isDirectory();
  return isFolder ? withSubcharts(filesInFolder(path)) : unpackChart(readFileSync(path));
}

export const unpackChart = (archive: Buffer): ChartFiles => withSubcharts(filesInArchive(archive));

function withSubcharts(files: ChartFiles): ChartFiles {
  const all = [...files].flatMap(([name, data]): [string, Buffer][] => {
    if (!/^(charts\/[^/]+\/)*charts\/[^/]+\.tgz$/.test(name)) return [[name, data]];
    return [...withSubcharts(filesInArchive(data))].map(([inner, each]) => [`${name}/${inner}`, each]);
  });
  return new Map(all);
}

function filesInArchive(archive: Buffer): ChartFiles {
  const files: ChartFiles = new Map();
  const parser = new Parser({
    strict: true,
    filter: (_, entry) => 'type' in entry && entry.type !== 'Directory',
    onReadEntry(entry) {
      // Helm drops the chart's own folder, and takes the separators of an archive from Windows.
      const name = posix.join(...entry.path.split(/[\\/]/).slice(1));
      const chunks: Buffer[] = [];
      entry.on('end', () => files.set(name, Buffer.concat(chunks))).on('data', (chunk) => chunks.push(chunk));
    },
  });
  parser.end(gunzipSync(archive, { maxOutputLength: LARGEST_CHART }));
  return files;
}

function filesInFolder(root: string): ChartFiles {
  const rules = join(root, '.helmignore');
  const isIgnored = ignoring(existsSync(rules) ? readFileSync(rules, 'utf8') : '');
  const files: ChartFiles = new Map();
  let size = 0;
  function visit(folder: string): void {
    for (const entry of readdirSync(`${root}/${folder}`, { withFileTypes: true })) {
      const name = folder + entry.name;
      const path = `${root}/${name}`;
      const isFolder = (entry.isSymbolicLink() ? statSync(path) : entry).isDirectory();
      if (isIgnored(name, isFolder)) continue;
      const found = isFolder ? undefined : statSync(path);
      if (!found) visit(`${name}/`);
      else if ((size += found.size) > LARGEST_CHART) throw new Error('it is over 100 MiB');
      else if (found.isFile()) files.set(name, readFileSync(path));
    }
  }
  visit('');
  return files;
}

const AS_IN_GO = { dot: true, nobrace: true, noext: true, nonegate: true, noglobstar: true };

/** The rules of a `.helmignore`. Unlike git's, `!a` ignores all that is not `a`. */
export function ignoring(text: string): (path: string, isFolder: boolean) => boolean {
  const lines = [...text.split('\n'), 'templates/.?*'].map((line) => line.trim());
  const rules = lines
    .filter((line) => /^[^#]/.test(line))
    .map((line) => {
      const pattern = line.replace(/^!/, '').replace(/\/$/, '');
      const glob = pattern.replace(/^\//, '') || '/';
      // Most rules are plain names, and a glob takes long to compile.
      const matches = /[*?[\\]/.test(glob) ? picomatch(glob, AS_IN_GO) : (given: string) => given === glob;
      return (path: string, name: string, isFolder: boolean) => {
        const isMatch = (isFolder || !line.endsWith('/')) && matches(pattern.includes('/') ? path : name);
        return isMatch !== line.startsWith('!');
      };
    });
  return (path, isFolder) => {
    const name = basename(path);
    return rules.some((rule) => rule(path, name, isFolder));
  };
}
