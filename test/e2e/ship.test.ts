import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import which from 'which';
import { version } from '../../package.json';
import { configMap, quota } from '../support/manifests';
import { descendants, isRunning, mustRun, ROOT, run, start } from '../support/process';
import { defer, scratchFolder, test, until } from '../support/test';
import { cluster, workspace } from '../support/workspace';

const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();

test("the tutorial's commands print what it quotes", async () => {
  const tutorial = readFileSync(join(ROOT, 'docs', 'tutorial.md'), 'utf8');
  const env = { ...cluster.tools, HOME: scratchFolder(), TF_CLI_ARGS: '-no-color', CHECKPOINT_DISABLE: '1' };
  const demo = start(process.execPath, ['--import', 'tsx', 'scripts/demo-cluster.ts'], {
    cwd: ROOT,
    env: { ...process.env, ...cluster.tools },
  });
  defer(() => demo.child.kill('SIGINT') && demo.done);
  await until('the cluster', () => demo.output.stdout.includes('. dist/demo/env'), 180);

  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'main.tf'), /```hcl\n([^]*?)```/.exec(tutorial)![1]);
  const steps = [...tutorial.matchAll(/```console\n([^]*?)```/g)].flatMap(([, text]) => text.split(/^\$ /m).slice(1));
  assert.ok(steps.length > 10);
  for (const [command, ...quoted] of steps.map((step) => step.split('\n'))) {
    const { stdout } = await run('sh', ['-c', `. "$0"; ${command} 2>&1`, join(ROOT, 'dist/demo/env')], { cwd, env });
    let rest = squeezed(stdout);
    for (const part of quoted
      .join('\n')
      .split(/^\.\.\.$/m)
      .map(squeezed)) {
      assert.ok(rest.includes(part), `${command} does not print:\n${part}\n\n${stdout}`);
      rest = rest.slice(rest.indexOf(part) + part.length);
    }
  }
});

test('the executable needs no Node: for a run, a nested run, its guard, or the proxy', async () => {
  await mustRun(process.execPath, ['scripts/binary.mjs'], { cwd: ROOT });
  const ws = await workspace();
  const [tfk, bin] = [join(ROOT, 'dist', 'tfk'), join(ws.root, 'bin')];
  mkdirSync(bin);
  for (const name of ['terraform', 'sh', 'sleep', 'touch'])
    symlinkSync(which.sync(name, { path: ws.env.PATH }), join(bin, name));
  // Under Terraform's own name, and before it.
  symlinkSync(tfk, ws.write('../first/keep', '').replace(/keep$/, 'terraform'));
  const options = ws.options({ env: { PATH: `${ws.root}/first:${bin}` } });
  ws.declare({ team: quota() });
  ws.write('inner/main.tf.json', { output: { a: { value: 'inner' } } });
  ws.provision(`${tfk} -chdir=inner apply -auto-approve`);
  assert.match(
    (await ws.expect(0, run('terraform', ['apply', '-auto-approve'], options))).text,
    /a = "inner".*2 added/,
  );
  await ws.expect(0, run(tfk, ['--strict', 'plan', '-detailed-exitcode'], options));

  ws.provision('touch started', 'sleep 60');
  const killed = start(tfk, ['apply', '-auto-approve', '-replace=terraform_data.script'], options);
  await until('the provisioner', () => ws.exists('started'));
  const family = descendants(killed.child.pid!).filter(({ command }) => !command.startsWith('sleep'));
  killed.child.kill('SIGKILL');
  await until('the guard to end them all', () => !family.some(({ pid }) => isRunning(pid)));
  ws.assertUnlockedAndTidy();

  const proxy = start(tfk, ['proxy', '--kubeconfig-out', 'out', '--state-dir', 'state'], options);
  await until('the proxy', () => ws.exists('out'));
  assert.match(await mustRun('kubectl', ['--kubeconfig=out', '-n', ws.ns, 'get', 'quota'], ws.options()), 'team');
  proxy.child.kill();
  await ws.expect(0, proxy.done);
});

test("the repository's settings hold, and a bug report has versions, calls and requests but no value", async () => {
  const ws = await workspace();
  ws.declare({ settings: configMap({ mode: 'MARK-1' }) });
  ws.provision('kubectl get --raw /readyz');
  await ws.apply();
  await ws.patch('configmap/settings', { data: { stray: 'MARK-2' } });
  ws.write('.tfk.yaml', `required_version: "~> ${version}"\nstrict: true\naccept: [{ kind: configmap }]`);
  assert.match((await ws.expect(1, ws.tfk(['plan']))).text, /\.tfk\.yaml:3 .*"configmap" is spelt ConfigMap/);

  ws.declare({ settings: configMap({ mode: 'MARK-3' }) });
  await ws.expect(0, ws.tfk(['--no-strict', '--report=report.json', 'plan'], { env: { TFK_LOG: 'tfk.log' } }));
  assert.match(ws.read('tfk.log'), /PATCH \S+configmaps\/settings\?dryRun=All\S+ 200, \d+ ms/);
  assert.match(
    ws.read('tfk.log'),
    /PlanResourceChange of kubernetes_manifest \(ConfigMap \S+\): answered by the provider/,
  );
  assert.not.match(ws.read('tfk.log'), /MARK|bearer/i);
  assert.is(JSON.parse(ws.read('report.json')).tfkVersion, version);
  assert.match(
    (await ws.expect(0, ws.tfk(['doctor']))).text,
    new RegExp(`tfk ${version}.* version 1\\..* 3\\.1\\.0.* Kubernetes v1\\.`),
  );
  assert.match((await ws.expect(1, ws.tfk(['--log=absent/tfk.log', 'plan']))).text, 'cannot write the log');
});
