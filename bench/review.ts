// What a plan with changes pays for telling a reviewer.
import { join } from 'node:path';
import type { Access } from '../test/support/control-plane';
import { deployment, times } from '../test/support/manifests';
import { ROOT } from '../test/support/process';
import { workspace, type Workspace } from '../test/support/workspace';
import { measure, median } from './measure';
import { SETS } from './sets';

export const EXECUTABLE = join(ROOT, 'dist', 'tfk');
const RUNS = 5;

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
