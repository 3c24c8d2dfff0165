import { chmodSync, mkdirSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import * as assert from 'uvu/assert';
import { quota } from '../support/manifests';
import { descendants, isRunning, run, TFK } from '../support/process';
import { longTest, test, until } from '../support/test';
import { cluster, workspace, Workspace } from '../support/workspace';

test("stdout, stdin, prompts, colour and exit codes are Terraform's own", async () => {
  const ws = await workspace();
  ws.declare({ team: quota() });
  ws.write('outputs.tf', 'output "name" { value = "team" }');
  assert.match(
    (await ws.expect(2, ws.tfk(['plan', '-detailed-exitcode'], { env: { TF_CLI_ARGS: '' } }))).stdout,
    '\u001B[32m',
  );
  await ws.expect(1, ws.tfk(['apply'], { input: 'no\n', env: { TF_INPUT: '1' } }));
  await ws.expect(0, ws.tfk(['apply'], { input: 'yes\n', env: { TF_INPUT: '1' } }));
  assert.is((await ws.tfk(['output', '-raw', 'name'])).stdout, 'team');
  assert.is((await ws.tfk(['console'], { input: '1 + 1' })).stdout, '2\n');
  for (const args of [['--version'], ['version', '-json'], ['plan', '-help'], ['no-such-command'], ['validate']])
    assert.equal(await ws.tfk(args), await ws.plain(args));
  for (const args of [['-help'], []]) {
    const [wrapped, plain] = [await ws.tfk(args), await ws.plain(args)];
    assert.equal([wrapped.code, wrapped.stdout], [plain.code, plain.stdout]);
    assert.is(wrapped.stderr, `${plain.stderr}tfk: that is Terraform's help. For tfk's own, run tfk --help.\n`);
  }
});

longTest('-target, -refresh=false, -refresh-only, a saved plan and destroy work', async () => {
  const ws = await workspace();
  ws.declare({ a: quota(), b: quota() });
  await ws.apply('-target=kubernetes_manifest.a');
  assert.equal(await ws.changes('-refresh=false'), ['b']);
  await ws.pending('-out=saved');
  assert.not.match((await ws.tfk(['show', '-json', 'saved'])).stdout, '127.0.0.1');
  await ws.apply('saved');
  await ws.settled('-refresh-only');

  await ws.patch('resourcequota/a', { spec: { hard: { 'requests.memory': '3Gi' } } });
  await ws.settled('-refresh=false');
  await ws.pending('-refresh-only');
  await ws.apply('-refresh-only');
  assert.equal(await ws.changes('-refresh=false'), ['a']);
  await ws.expect(0, ws.tfk(['destroy', '-auto-approve']));
  assert.is(await ws.kubectl('get', 'resourcequotas', '-o', 'name'), '');
});

longTest('terraform test passes under tfk and fails without it', async () => {
  const ws = await workspace();
  ws.declare({ team: quota() });
  const check =
    'assert {\n condition = kubernetes_manifest.team.object.spec.hard["requests.memory"] == "1.5Gi"\n error_message = "respelt"\n}';
  ws.write('main.tftest.hcl', `run "create" {\n${check}\n}\nrun "again" {\ncommand = plan\n${check}\n}`);
  assert.match((await ws.expect(0, ws.tfk(['test']))).text, '2 passed');
  await ws.expect(1, ws.plain(['test']));
});

test('no file, socket or process is left, and TF_DATA_DIR is followed', async () => {
  const ws = await workspace();
  renameSync(ws.path('.terraform'), join(ws.root, 'data'));
  ws.env.TF_DATA_DIR = '../data';
  ws.declare({ team: quota() });
  const { child, output, done } = ws.start(['apply'], { input: 'open', env: { TF_INPUT: '1' } });
  await until('the prompt', () => output.stdout.includes('Enter a value'));
  const started = descendants(child.pid!);
  assert.ok(started.some(({ command }) => command.includes('terraform-provider-kubernetes')));
  child.stdin!.end('yes\n');
  await ws.expect(0, done);
  assert.equal(
    started.filter(({ pid }) => isRunning(pid)),
    [],
  );
  assert.equal(readdirSync(ws.env.HOME!), []);
  assert.equal(readdirSync(ws.dir).toSorted(), [
    '.terraform.lock.hcl',
    'main.tf.json',
    'terraform.tfstate',
    'versions.tf.json',
  ]);
  ws.assertUnlockedAndTidy();
});

test('a TMPDIR that is too long for a socket does not stop tfk', async () => {
  const ws = await workspace();
  ws.declare({ team: quota() });
  mkdirSync((ws.env.TMPDIR = `${ws.root}/`.padEnd(85, 'x')));
  await ws.apply();
});

test('tfk works under the name terraform, as a link and behind a shim', async () => {
  const ws = await workspace();
  ws.declare({ team: quota() });
  mkdirSync(ws.path('link'));
  symlinkSync(TFK, ws.path('link/terraform'));
  chmodSync(ws.write('shim/terraform', `#!/bin/sh\n"${process.execPath}" "${TFK}" "$@"\n`), 0o755);
  const env = { TFK_BINARY: '', PATH: [ws.path('link'), ws.path('shim'), ws.env.PATH].join(delimiter) };
  await ws.expect(0, run(ws.path('link/terraform'), ['apply', '-auto-approve'], ws.options({ env })));
  const plan = await ws.expect(0, run(ws.path('shim/terraform'), ['plan', '-detailed-exitcode'], ws.options({ env })));
  assert.is(plan.stderr, '');
});

test('a folder set up for HCP Terraform runs unchanged, and says so in one line', async () => {
  const ws = await workspace();
  ws.write('.terraform/terraform.tfstate', { version: 3, backend: { type: 'cloud' } });
  // HCP Terraform is out of reach, so this program stands in for the run.
  chmodSync(ws.write('remote', '#!/bin/sh\necho "$KUBECONFIG $TF_REATTACH_PROVIDERS"\n'), 0o755);
  const { stdout, stderr } = await ws.expect(0, ws.tfk(['--binary', './remote', 'plan']));
  assert.is(stdout, `${ws.env.KUBECONFIG} \n`);
  assert.match(stderr, /^tfk: this folder runs on HCP Terraform.*\n$/);
  assert.match((await ws.tfk(['--binary', './remote', '--local-execution', 'plan'])).stdout, 'hashicorp/kubernetes');
});

test('mistakes on the command line get the cause and the next step', async () => {
  const ws = new Workspace(cluster, 'terraform');
  ws.declare({ team: quota() });
  const fails = async (args: string[], env = {}) => (await ws.expect(1, ws.tfk(args, { env }))).text;
  assert.match(
    await fails(['plan'], { PATH: ws.dir, TFK_BINARY: '' }),
    'neither terraform nor tofu is on PATH. Install one',
  );
  assert.match(await fails(['--binary=nothing', 'plan']), 'cannot find the program "nothing"');
  assert.match(await fails(['--explian', 'plan']), /Unknown argument: explian.*--explain/);
  assert.match(await fails(['plan', '--explain']), 'stands before the command');
  assert.match(await fails(['--report', 'plan']), 'no command follows "--report plan"');
  assert.match(await fails(['plan'], { TMPDIR: '/nowhere' }), /folder \/nowhere .*set TMPDIR to a writable folder/);
  assert.match(await fails(['plan'], { TFK_STRICT: 'maybe' }), 'TFK_STRICT needs 1 or 0');
  assert.match(await fails(['plan']), 'terraform init');
  assert.match(await fails(['-chdir=nowhere', 'plan']), 'nowhere');
  assert.match((await ws.tfk(['--tfk-version'])).stdout, /^tfk \d+\.\d+\.\d+\n$/);
});

test('a folder that OpenTofu has initialised is run by OpenTofu, unless a program is named', async () => {
  const ws = await workspace({ program: 'tofu' });
  const unnamed = { env: { TFK_BINARY: '' } };
  assert.match((await ws.tfk(['version'], unnamed)).stdout, 'OpenTofu');
  assert.match((await ws.tfk(['-chdir=work', 'version'], { ...unnamed, cwd: ws.root })).stdout, 'OpenTofu');
  assert.match((await ws.tfk(['version'], { ...unnamed, cwd: ws.root })).stdout, 'Terraform v');
  assert.match((await ws.tfk(['--binary=terraform', 'version'], unnamed)).stdout, 'Terraform v');
  const withoutTofu = ws.tfk(['version'], { env: { TFK_BINARY: '', PATH: ws.root } });
  assert.match((await ws.expect(1, withoutTofu)).stderr, /OpenTofu has initialised.*--binary terraform/);
});
