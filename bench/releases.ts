// What a rehearsal costs where the cluster is far away, or the repository's index is large.
import { setTimeout as sleep } from 'node:timers/promises';
import { declareReleases, writeChart } from '../test/support/charts';
import type { Access } from '../test/support/control-plane';
import { configMap, times } from '../test/support/manifests';
import { repository } from '../test/support/chart-repository';
import { behindGateway } from '../test/support/servers';
import { workspace, type Workspace } from '../test/support/workspace';
import { measure, median } from './measure';
import { EXECUTABLE } from './review';

const [DELAY, OBJECTS, RUNS] = [50, 200, 3];
const PROGRAMS = ['terraform', EXECUTABLE];

async function folder(access: Access): Promise<Workspace> {
  const ws = await workspace({ access, checksums: true, providers: ['helm'] });
  delete ws.env.GOGC;
  return ws;
}

async function farSeconds(access: Access, program: string) {
  const ws = await folder(access);
  (await behindGateway(ws)).fault = () => sleep(DELAY, false);
  writeChart(
    ws,
    'app',
    times(OBJECTS, () => configMap({ mode: '{{ .Values.mode }}' })),
  );
  const seconds = async (mode: string, ...args: string[]) => {
    declareReleases(ws, { app: { values: { mode }, disable_openapi_validation: true } });
    return (await measure(program, args, ws.options({ env: { TFK_REPORT: 'report.json' } }))).seconds;
  };
  return {
    install: await seconds('slow', 'apply', '-auto-approve'),
    plan: await seconds('fast', 'plan', '-out=saved'),
  };
}

/** Times plain Terraform. */
export async function farCost(access: Access) {
  const ratios = { install: [] as number[], plan: [] as number[] };
  for (let run = 0; run < RUNS; run++) {
    const [plain, tfk] = [await farSeconds(access, PROGRAMS[0]), await farSeconds(access, PROGRAMS[1])];
    console.log(
      `far: install ${plain.install.toFixed(1)} s and ${tfk.install.toFixed(1)} s, plan ${plain.plan.toFixed(2)} s and ${tfk.plan.toFixed(2)} s`,
    );
    ratios.install.push(tfk.install / plain.install);
    ratios.plan.push(tfk.plan / plain.plan);
  }
  return { install: median(ratios.install), plan: median(ratios.plan) };
}

/** Megabytes over plain Terraform, for the plan that raises the version of three releases. */
export async function indexCost(access: Access) {
  const ws = await folder(access);
  const repo = await repository(ws, { only: configMap({}, { name: '{{ .Release.Name }}' }) });
  const declare = (version: string) =>
    declareReleases(
      ws,
      times(3, () => ({ chart: 'app', repository: repo.url, version })),
    );
  for (const version of ['1.0.0', '1.1.0']) repo.publish(version);
  declare('1.0.0');
  await ws.apply();
  const entry = (index: number) => ({
    apiVersion: 'v2',
    name: 'other',
    version: `1.${index}.0`,
    description: 'A chart. '.repeat(100),
    urls: ['other.tgz'],
  });
  repo.others = { other: Array.from({ length: 20_000 }, (_, index) => entry(index)) };
  declare('1.1.0');
  const peaks: number[] = [];
  for (const program of PROGRAMS) peaks.push((await measure(program, ['plan'], ws.options())).megabytes);
  return peaks[1] - peaks[0];
}
