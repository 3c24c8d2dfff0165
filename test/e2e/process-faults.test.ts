import { buffer } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { faultyWorkspace } from '../support/faults';
import { configMap, quota, times, WIDGET } from '../support/manifests';
import { descendants, isRunning, run, TFK } from '../support/process';
import { isWrite } from '../support/servers';
import { inTerminal } from '../support/terminal';
import { longTest, oneIn, test, until } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const APPLY = ['apply', '-auto-approve'];

/** After the quota is made, the first apply stays in a provisioner until it is stopped. */
function pauseAfterTheQuota(ws: Workspace) {
  const provisioner = { 'local-exec': { command: 'test -e paused || { touch paused; exec sleep 120; }' } };
  ws.write('slow.tf.json', {
    resource: { terraform_data: { slow: { depends_on: ['kubernetes_manifest.team'], provisioner } } },
  });
  return () => until('the provisioner', () => ws.exists('paused'));
}

const allEnded = (started: { pid: number }[]) =>
  until('every process to end', () => !started.some(({ pid }) => isRunning(pid)));

const SIGNALS: [string, (pid: number) => unknown][] = [
  ['INT to its group, as from a terminal', (pid) => process.kill(-pid, 'SIGINT')],
  ['INT and then TERM, as from a CI runner', (pid) => process.kill(pid, 'SIGINT') && process.kill(pid, 'SIGTERM')],
  ['TERM', (pid) => process.kill(pid, 'SIGTERM')],
  ['HUP', (pid) => process.kill(pid, 'SIGHUP')],
  ['KILL', (pid) => process.kill(pid, 'SIGKILL')],
];
for (const [what, send] of oneIn(4, SIGNALS)) {
  test(`tfk gets ${what}: Terraform is interrupted once, and nothing is left`, async () => {
    const { ws, assertRecovers } = await faultyWorkspace();
    const paused = pauseAfterTheQuota(ws);
    const { child, done } = ws.start(APPLY, { detached: true });
    await paused();
    const started = descendants(child.pid!);
    send(child.pid!);
    const { text } = await done;
    assert.match(text, 'Interrupt received');
    assert.not.match(text, 'Two interrupts');
    await allEnded(started);
    await assertRecovers(1);
  });
}

const IN_A_TERMINAL: [string, (terminal, tfk: number) => unknown][] = [
  ['Ctrl-C', (terminal) => terminal.stdin.write('\u0003')],
  ['a TERM for tfk alone', (_, tfk) => process.kill(tfk, 'SIGTERM')],
  ['the terminal closing', (terminal) => terminal.kill('SIGKILL')],
];
for (const [what, act] of oneIn(3, IN_A_TERMINAL)) {
  test(`in a terminal, ${what} interrupts Terraform once`, async () => {
    const { ws, assertRecovers } = await faultyWorkspace();
    const paused = pauseAfterTheQuota(ws);
    const { child, done } = inTerminal(ws, APPLY.join(' '));
    await paused();
    const started = descendants(child.pid!);
    act(child, started[0].pid);
    assert.not.match((await done).text, 'Two interrupts');
    await allEnded(started);
    await assertRecovers(1);
  });
}

test('a closed stdout costs neither the state nor its lock', async () => {
  const { ws, assertRecovers } = await faultyWorkspace();
  const { stderr } = await run(
    'sh',
    ['-c', '"$0" "$1" apply -auto-approve | head -c 1', process.execPath, TFK],
    ws.options(),
  );
  assert.match(stderr, 'stdout was closed');
  await assertRecovers(1);
});

test('a provider that crashes is named, and what it wrote reaches the state', async () => {
  const { ws, gate, assertRecovers } = await faultyWorkspace();
  const inPlan = (line: string) => line.includes('/openapi/v2');
  const named = /terraform-provider-kubernetes\S* crashed \(SIGKILL\)/;
  for (const [args, crashes, code, says] of [
    [['--no-open-plan', ...APPLY], inPlan, 1, named],
    [['plan'], inPlan, 0, /crashed while it planned ResourceQuota.*so tfk has planned it/],
    [APPLY, isWrite, 0, named],
  ] as const) {
    const { child, done } = ws.start(['--no-speedups', ...args]);
    gate.fault = async ({ line, upstream, response }) => {
      if (!crashes(line)) return false;
      const answer = await upstream();
      const body = await buffer(answer);
      for (const { pid, command } of descendants(child.pid!))
        if (command.includes('terraform-provider')) process.kill(pid, 'SIGKILL');
      return response.writeHead(answer.statusCode!, answer.headers).end(body);
    };
    assert.match((await ws.expect(code, done)).text, says);
  }
  await assertRecovers(1);
});

longTest('several runs share a machine, and two share a folder', async () => {
  const [{ ws, assertRecovers }, ...others] = await Promise.all([faultyWorkspace(), workspace(), workspace()]);
  const paused = pauseAfterTheQuota(ws);
  const first = ws.start(APPLY);
  await paused();
  for (const other of others) {
    other.env.TMPDIR = ws.env.TMPDIR;
    other.declare({ team: quota() });
  }
  const [second] = await Promise.all([ws.failingApply(), ...others.map((other) => other.apply())]);
  assert.match(second.text, 'Error acquiring the state lock');
  first.child.kill('SIGINT');
  await first.done;
  await assertRecovers(1);
});

longTest("an object near etcd's size limit and a list of 10,000 items settle, and their drift shows", async () => {
  const ws = await workspace();
  const widget = await ws.define('Widget', WIDGET);
  const tags = Object.keys(times(10_000, String));
  ws.declare({ large: configMap({ text: 'x'.repeat(1_000_000) }), long: { ...widget, spec: { tags } } });
  await ws.apply();
  await ws.patch('configmap/large', { data: { added: 'yes' } }, 'controller');
  assert.equal(await ws.changes(), []);
  await ws.patch(`widgets.${ws.ns}.example.com/long`, [{ op: 'remove', path: '/spec/tags/5000' }]);
  await ws.patch('configmap/large', { data: { text: 'y' } });
  assert.equal(await ws.changes(), ['large', 'long']);
});
