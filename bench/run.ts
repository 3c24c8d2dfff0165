// npm run bench [set or tool ...] [local]. Linux only: memory and CPU are read from /proc.
import { cpus } from 'node:os';
import { startControlPlane, type Access } from '../test/support/control-plane';
import { webhook } from '../test/support/servers';
import { typedResources } from '../test/support/typed';
import { workspace, type Workspace } from '../test/support/workspace';
import { startBackend } from './backend';
import { measure, median } from './measure';
import { countRequests } from './requests';
import { farCost, indexCost } from './releases';
import { EXECUTABLE, gateCost, rehearsalCost, summaryCost } from './review';
import { SETS } from './sets';
import { targets } from './targets';

const PLANS = 3;
const chosen = (names: string[], all = names) =>
  all.some((name) => process.argv.includes(name)) ? names.filter((name) => process.argv.includes(name)) : names;

function commandOf(tool: string, args: string[]): [string, string[]] {
  if (tool !== 'tfk' && tool !== 'lean') return ['terraform', args];
  return [EXECUTABLE, args];
}

/** A block for each object, as people write them. With `for_each`, Terraform would evaluate the whole set for each. */
function declare(ws: Workspace, tool: string, set: string) {
  const manifests = SETS[set].manifests(ws.ns);
  const blocks = Object.entries(manifests).map(([name, manifest]) => {
    return [
      name,
      tool === 'kubectl'
        ? { yaml_body: JSON.stringify(manifest), server_side_apply: true, wait_for_rollout: false }
        : { manifest },
    ];
  });
  const type = tool === 'kubectl' ? 'kubectl_manifest' : 'kubernetes_manifest';
  ws.write(
    'main.tf.json',
    SETS[set].typed ? typedResources(ws.ns, manifests) : { resource: { [type]: Object.fromEntries(blocks) } },
  );
  if (SETS[set].releases) ws.write('main.tf.json', { resource: { helm_release: SETS[set].releases(ws.ns) } });
  if (tool === 'lean') ws.write('.tfk.yaml', 'object: lean');
  return Object.values(manifests);
}

async function round(access: Access, backend: string, tool: string, set: string) {
  const ws = await workspace({
    access,
    checksums: true,
    providers: [SETS[set].releases ? 'helm' : tool === 'kubectl' ? 'kubectl' : 'kubernetes'],
  });
  // The tests tune Go's collector, and users do not.
  delete ws.env.GOGC;
  const manifests = declare(ws, tool, set);
  if (SETS[set].typed === 'rehearsed')
    await webhook(ws, ({ spec }) => spec && (spec.template.spec.tolerations ??= [{ key: 'arch', operator: 'Exists' }]));
  // Terraform rewrites a local state file after each resource, which takes time in the square of their number.
  if (!process.argv.includes('local')) {
    ws.write('backend.tf.json', { terraform: { backend: { http: { address: `${backend}/${ws.ns}` } } } });
    await ws.expect(0, ws.plain(['init']));
  }
  const step = async (...args: string[]) => {
    const requests = await countRequests(access);
    return { ...(await measure(...commandOf(tool, args), ws.options())), requests: await requests() };
  };
  const create = await step('apply', '-auto-approve');
  // Without tfk, some plans are never empty.
  const planning = ['plan', ...(tool === 'tfk' || tool === 'lean' ? ['-detailed-exitcode'] : [])];
  const plans = [await step(...planning)];
  while (plans.length < PLANS && plans[0].seconds < 20) plans.push(await step(...planning));
  const state = (await ws.plain(['state', 'pull'])).stdout.length / 1e6;
  // Definitions that stayed would slow every later run down.
  for (const { kind, metadata } of manifests) if (!metadata.namespace) await ws.kubectl('delete', kind, metadata.name);
  if (SETS[set].releases) {
    await ws.expect(0, ws.plain(['destroy', '-auto-approve']));
    await ws.kubectl('delete', 'crd', '-l', 'app.kubernetes.io/managed-by=Helm');
  }
  return { create: [create], plan: plans.map((plan) => ({ ...plan, state })) };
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

const COLUMNS: [string, string, string, number][] = [
  ['Create: s', 'create', 'seconds', 2],
  ['MB', 'create', 'megabytes', 0],
  ['requests', 'create', 'requests', 0],
  ['Plan: s', 'plan', 'seconds', 2],
  ['MB', 'plan', 'megabytes', 0],
  ['requests', 'plan', 'requests', 0],
  ['CPU s: Terraform', 'plan', 'terraform', 1],
  ['provider', 'plan', 'provider', 1],
  ['tfk', 'plan', 'tfk', 1],
  ['State: MB', 'plan', 'state', 1],
];

async function main() {
  const { access, stop } = await startControlPlane(undefined, true);
  const ws = await workspace({ access });
  console.log(
    `${cpus().length} x ${cpus()[0].model}, Node ${process.version}, ${(await ws.plain(['version'])).stdout.split('\n')[0]}\n`,
  );
  console.log(
    `| Set | Tool | ${COLUMNS.map(([title]) => title).join(' | ')} |\n| - | - |${' -: |'.repeat(COLUMNS.length)}`,
  );
  const backend = await startBackend();
  const rounds: Record<string, Awaited<ReturnType<typeof round>>[]> = {};
  const figure = (set: string, tool: string, step = 'plan', name = 'seconds') =>
    median(rounds[`${set} ${tool}`]?.flatMap((each) => each[step].map((sample) => sample[name])) ?? [NaN]);
  const sets = chosen([...Object.keys(SETS), 'review', 'releases']);
  for (const set of sets.filter((name) => name in SETS)) {
    const tools = chosen(SETS[set].tools, SETS['150'].tools);
    for (let run = 0; run < SETS[set].runs; run++)
      for (const tool of tools) (rounds[`${set} ${tool}`] ??= []).push(await round(access, backend, tool, set));
    for (const tool of tools)
      console.log(
        `| ${[set, tool, ...COLUMNS.map(([, step, name, digits]) => figure(set, tool, step, name).toFixed(digits))].join(' | ')} |`,
      );
  }

  const measured = targets(figure, Object.keys(SETS)).filter(([, value]) => !Number.isNaN(value));
  measured.push(['`output`, ms over plain', (await startup(access)) * 1000, 60]);
  if (sets.includes('review')) {
    measured.push(['plan of 30 changes with a summary, times without', await summaryCost(access), 1.2]);
    for (const kind of ['manifests', 'typed resources', 'objects of a release'] as const)
      measured.push([`saved plan's apply of 30 ${kind} with a gate, times without`, await gateCost(access, kind), 1.2]);
    if (SETS.charts) measured.push(['rehearsal of the charts, times their upgrade', await rehearsalCost(access), 1]);
  }
  if (sets.includes('releases')) {
    const far = await farCost(access);
    measured.push(
      ['far cluster: plan of an upgrade, times plain', far.plan, 8],
      ['far cluster: install, times plain', far.install, 1.25],
    );
    measured.push(['large index: MB over plain', await indexCost(access), 600]);
  }
  await stop();
  console.log('\n| Target | Measured | Limit |\n| - | -: | -: |');
  for (const [name, value, limit] of measured)
    console.log(`| ${name} | ${value.toFixed(limit < 50 ? 2 : 0)} | ${limit}${value > limit ? ', missed' : ''} |`);
  return measured.some(([, value, limit]) => value > limit) ? 1 : 0;
}

main().then(
  (code) => process.exit(code),
  (error) => {
    console.error(error.message);
    process.exit(1);
  },
);
