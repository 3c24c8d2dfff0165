// What a plan with changes pays for telling a reviewer.
import { join } from 'node:path';
import { declareReleases, writeChart } from '../test/support/charts';
import type { Access } from '../test/support/control-plane';
import { deployment, times } from '../test/support/manifests';
import { ROOT } from '../test/support/process';
import { workspace, type Workspace } from '../test/support/workspace';
import { measure, median } from './measure';
import { SETS } from './sets';

export const EXECUTABLE = join(ROOT, 'dist', 'tfk');
const RUNS = 9;

/** The median time of each command. They take turns. */
async function timesOf(ws: Workspace, commands: string[][], before = (_run: number) => {}) {
  delete ws.env.GOGC;
  const samples = commands.map((): number[] => []);
  for (let run = 0; run < RUNS; run++) {
    before(run);
    for (const [index, args] of commands.entries())
      samples[index].push((await measure(EXECUTABLE, args, ws.options())).seconds);
  }
  return samples.map(median);
}

export async function summaryCost(access: Access) {
  const ws = await workspace({ access, checksums: true });
  const declare = (image: string) =>
    ws.declare(times(30, () => deployment({ container: { image }, spec: { replicas: 0 } })));
  declare('api:1');
  await ws.apply();
  declare('api:2');
  const [without, summarized] = await timesOf(ws, [
    ['plan', '-out=saved'],
    ['--summary=summary.md', 'plan', '-out=saved'],
  ]);
  return summarized / without;
}

/** The apply of a saved plan of 30 changes with a gate, times that without one. */
export async function gateCost(access: Access, kind: 'manifests' | 'typed resources' | 'objects of a release') {
  const ws = await workspace({ access, checksums: true, providers: ['kubernetes', 'helm'] });
  delete ws.env.GOGC;
  function declare(image: string) {
    const each = (name: string) => deployment({ container: { image: name }, spec: { replicas: 0 } });
    if (kind === 'manifests') return ws.declare(times(30, () => each(image)));
    if (kind === 'typed resources') return ws.write('main.tf.json', typedDeployments(ws.ns, 30, image));
    writeChart(
      ws,
      'app',
      times(30, () => each('{{ .Values.image }}')),
    );
    return declareReleases(ws, { app: { values: { image } } });
  }
  declare('api:0');
  await ws.apply();
  const samples: number[][] = [[], []];
  for (let run = 0; run < 2 * RUNS; run++) {
    declare(`api:${run + 1}`);
    await ws.pending('-out=saved');
    const gate = run % 2 ? ['--fail-on=failure,loss'] : [];
    samples[run % 2].push((await measure(EXECUTABLE, [...gate, 'apply', 'saved'], ws.options())).seconds);
  }
  return median(samples[1]) / median(samples[0]);
}

function typedDeployments(namespace: string, count: number, image: string) {
  const labels = { app: 'api' };
  const template = { metadata: { labels }, spec: { container: { name: 'api', image } } };
  const spec = { replicas: 0, selector: { match_labels: labels }, template };
  const block = (index: number) => ({ metadata: { name: `api-${index}`, namespace }, wait_for_rollout: false, spec });
  return { resource: { kubernetes_deployment_v1: times(count, block) } };
}

/** Each of the charts gets a label. The rehearsal is what `--no-foresight` spares the plan. */
export async function rehearsalCost(access: Access) {
  const ws = await workspace({ access, checksums: true, providers: ['helm'] });
  function declare(run: number) {
    const labelled = JSON.stringify({
      commonLabels: { run: `r${run}` },
      additionalLabels: { run: `r${run}` },
      global: { additionalLabels: { run: `r${run}` } },
    });
    const releases = Object.entries<any>(SETS.charts.releases!(ws.ns)).map(([name, each]) => [
      name,
      { ...each, values: [...each.values, labelled] },
    ]);
    ws.write('main.tf.json', { resource: { helm_release: Object.fromEntries(releases) } });
  }
  declare(RUNS);
  await ws.apply();
  const commands = [
    ['--no-foresight', 'plan'],
    ['plan', '-out=saved'],
    ['apply', 'saved'],
  ];
  const [bare, rehearsed, upgrade] = await timesOf(ws, commands, declare);
  await ws.expect(0, ws.plain(['destroy', '-auto-approve']));
  return (rehearsed - bare) / upgrade;
}
