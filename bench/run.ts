// npm run bench [set or tool ...] [local]. Linux only: memory is read from /proc.
import { cpus } from 'node:os';
import { apiClient } from '../test/support/api';
import { startControlPlane, type Access } from '../test/support/control-plane';
import { TFK } from '../test/support/process';
import { workspace, type Workspace } from '../test/support/workspace';
import { startBackend } from './backend';
import { countRequests } from './requests';
import { measure, median } from './measure';
import { SETS } from './sets';

const TOOLS = ['plain', 'tfk', 'kubectl'];
const chosen = (names: string[]) => {
  const picked = names.filter((name) => process.argv.includes(name));
  return picked.length > 0 ? picked : names;
};
const commandOf = (tool: string, args: string[]): [string, string[]] =>
  tool === 'tfk' ? [process.execPath, [TFK, ...args]] : ['terraform', args];

/** A block for each object, as people write them. With `for_each`, Terraform would evaluate the whole set for each. */
function declare(ws: Workspace, tool: string, manifests: object) {
  const blocks = Object.entries(manifests).map(([name, manifest]) => {
    return [name, tool === 'kubectl' ? { yaml_body: JSON.stringify(manifest), server_side_apply: true } : { manifest }];
  });
  const type = tool === 'kubectl' ? 'kubectl_manifest' : 'kubernetes_manifest';
  ws.write('main.tf.json', { resource: { [type]: Object.fromEntries(blocks) } });
}

async function round(access: Access, backend: string, tool: string, set: string) {
  const ws = await workspace({ access, providers: [tool === 'kubectl' ? 'kubectl' : 'kubernetes'] });
  const manifests = SETS[set].manifests(ws.ns);
  declare(ws, tool, manifests);
  // Terraform rewrites a local state file after each resource, which takes time in the square of their number.
  if (!process.argv.includes('local')) {
    ws.write('backend.tf.json', { terraform: { backend: { http: { address: `${backend}/${ws.ns}` } } } });
    await ws.expect(0, ws.plain(['init']));
  }
  const step = async (...args: string[]) => {
    const requests = await countRequests(access);
    return { ...(await measure(...commandOf(tool, args), ws.options())), requests: await requests() };
  };
  const result = { create: await step('apply', '-auto-approve'), plan: await step('plan', '-detailed-exitcode') };
  // Definitions that stayed would slow every later run down.
  for (const { kind, metadata } of Object.values<any>(manifests)) {
    if (kind === 'CustomResourceDefinition')
      await apiClient(access)('DELETE', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${metadata.name}`);
  }
  return result;
}

async function startup(access: Access) {
  const ws = await workspace({ access });
  const seconds = { plain: [] as number[], tfk: [] as number[] };
  for (let run = 0; run < 21; run++) {
    for (const [tool, samples] of Object.entries(seconds))
      samples.push((await measure(...commandOf(tool, ['output']), ws.options())).seconds);
  }
  return median(seconds.tfk) - median(seconds.plain);
}

async function main() {
  const { access, stop } = await startControlPlane(undefined, true);
  const ws = await workspace({ access });
  console.log(
    `${cpus().length} x ${cpus()[0].model}, Node ${process.version}, ${(await ws.plain(['version'])).stdout.split('\n')[0]}\n`,
  );
  console.log(
    '| Set | Tool | Create: s | MB | requests | Empty plan: s | MB | requests |\n| - | - | -: | -: | -: | -: | -: | -: |',
  );
  const backend = await startBackend();
  const results = {};
  for (const set of chosen(Object.keys(SETS))) {
    // Plain Terraform would take a quarter of an hour for the largest set.
    const tools = chosen(TOOLS).filter((tool) => tool !== 'plain' || set !== '1500');
    const rounds = Object.fromEntries(tools.map((tool) => [tool, [] as Awaited<ReturnType<typeof round>>[]]));
    for (let run = 0; run < SETS[set].runs; run++)
      for (const tool of tools) rounds[tool].push(await round(access, backend, tool, set));
    for (const tool of tools) {
      const cells = ['create', 'plan'].flatMap((step) =>
        ['seconds', 'megabytes', 'requests'].map((figure) => {
          const value = (results[`${set} ${tool} ${step} ${figure}`] = median(
            rounds[tool].map((each) => each[step][figure]),
          ));
          return value.toFixed(figure === 'seconds' ? 2 : 0);
        }),
      );
      console.log(`| ${[set, tool, ...cells].join(' | ')} |`);
    }
  }

  const targets: [string, number, number][] = ['create', 'plan'].flatMap((step) => {
    const figure = (set: string, tool: string, name = 'seconds') => results[`${set} ${tool} ${step} ${name}`];
    return [
      [`${step} at 150, times plain`, figure('150', 'tfk') / figure('150', 'plain'), 0.25],
      [`${step} at 3, times plain`, figure('3', 'tfk') / figure('3', 'plain'), 1.2],
      [`${step} at 1,500, times that at 150`, figure('1500', 'tfk') / figure('150', 'tfk'), 12],
      [`${step} at 150, MB over plain`, figure('150', 'tfk', 'megabytes') - figure('150', 'plain', 'megabytes'), 600],
    ];
  });
  targets.push(['`output`, ms over plain', (await startup(access)) * 1000, 100]);
  await stop();
  const measured = targets.filter(([, value]) => !Number.isNaN(value));
  console.log('\n| Target | Measured | Limit |\n| - | -: | -: |');
  for (const [name, value, limit] of measured)
    console.log(`| ${name} | ${value.toFixed(limit < 100 ? 2 : 0)} | ${limit}${value > limit ? ', missed' : ''} |`);
  return measured.some(([, value, limit]) => value > limit) ? 1 : 0;
}

main().then(
  (code) => process.exit(code),
  (error) => {
    console.error(error.message);
    process.exit(1);
  },
);
