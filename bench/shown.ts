// How much of a chart's upgrade a reviewer sees under `hidden`: tsx bench/shown.ts OLD_CHART NEW_CHART. It needs `helm`.
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { diffArrays } from 'diff';
import { parse } from 'yaml';
import { declareReleases } from '../test/support/charts';
import { startControlPlane } from '../test/support/control-plane';
import { workspace } from '../test/support/workspace';

/** The lines of each object but a Secret, by the name that the summary gives it. */
function rendered(chart: string, namespace: string) {
  const args = ['template', 'app', chart, `--namespace=${namespace}`, '--kube-version=1.34.3'];
  const documents = execFileSync('helm', args, { encoding: 'utf8', maxBuffer: 2 ** 28 }).split(/^---$/m);
  const objects = documents.map((text) => ({ text, ...parse(text) })).filter(({ kind }) => kind && kind !== 'Secret');
  const linesIn = (text: string) => text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
  return new Map(objects.map(({ kind, metadata, text }) => [`${kind} ${metadata.name}`, linesIn(text)]));
}

const wordsIn = (text: string) => text.replaceAll('~1', '/').match(/[\p{L}\p{N}]+/gu) ?? [];

/** The words under each object's entry. */
function entriesIn(summary: string) {
  const entries = summary.split(/^- /m).map((entry) => {
    const [, kind, name] = /`(\w+) (?:[^/`]+\/)?([^`]+)`/.exec(entry) ?? [];
    return [`${kind} ${name}`, new Set(wordsIn(entry))] as const;
  });
  return new Map(entries.toReversed());
}

async function main([old, anew]: string[]) {
  const { access, stop } = await startControlPlane();
  const ws = await workspace({ access, providers: ['helm'] });
  ws.write('.tfk.yaml', 'object: hidden\nhelm: hidden\n');
  declareReleases(ws, { app: { chart: old, disable_webhooks: true } });
  await ws.apply();
  declareReleases(ws, { app: { chart: anew, disable_webhooks: true } });
  await ws.expect(0, ws.tfk(['--summary=summary.md', 'plan']));
  await stop();

  const [before, after, entries] = [rendered(old, ws.ns), rendered(anew, ws.ns), entriesIn(ws.read('summary.md'))];
  const changed = [...new Set([...before.keys(), ...after.keys()])].flatMap((name) =>
    diffArrays(before.get(name) ?? [], after.get(name) ?? [])
      .filter(({ added, removed }) => added || removed)
      .flatMap(({ value }) => value.map((line) => ({ name, line }))),
  );
  const missed = changed.filter(({ name, line }) => !wordsIn(line).every((word) => entries.get(name)?.has(word)));
  if (process.env.VERBOSE) console.log(ws.read('summary.md'));
  for (const { name, line } of missed) console.log(`not shown: ${name}: ${line.trim()}`);
  console.log(`${changed.length - missed.length} of ${changed.length} changed lines are shown`);
}

void main(process.argv.slice(2).map((path) => resolve(path))).then(() => process.exit(0));
