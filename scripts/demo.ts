// Starts a control plane on loopback, and runs examples/ against it: with plain Terraform, then with tfk.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startControlPlane } from '../test/support/control-plane';
import { mustRun, ROOT, run, TFK } from '../test/support/process';
import { toolEnvironment } from '../test/support/tools';

async function demo() {
  console.log('Starting etcd, kube-apiserver and kube-controller-manager on loopback...');
  const { access, stop } = await startControlPlane(await toolEnvironment(false));
  const root = mkdtempSync(join(tmpdir(), 'demo-'));
  const env = {
    ...access.tools,
    HOME: root,
    CHECKPOINT_DISABLE: '1',
    KUBECONFIG: access.kubeconfig,
    KUBE_CONFIG_PATH: access.kubeconfig,
  };

  async function folder(namespace: string) {
    const options = { cwd: join(root, namespace), env: { ...env, TF_VAR_namespace: namespace } };
    cpSync(join(ROOT, 'examples', 'main.tf'), join(options.cwd, 'main.tf'));
    await mustRun('kubectl', ['create', 'namespace', namespace], options);
    await mustRun('terraform', ['init'], options);
    return async (expected: number, program: string, ...args: string[]) => {
      console.log(`\n$ ${program} ${args.join(' ')}`);
      const [command, ...words] = program === 'tfk' ? [process.execPath, TFK, ...args] : [program, ...args];
      const { code, stdout, stderr } = await run(command, words, options);
      // The plan of a new object is long, and beside the point.
      console.log((stdout.replace(/^[^]*(?=Plan:.* [1-9] to add)/, '...\n') + stderr).trim());
      if (code !== expected) throw new Error(`expected exit code ${expected}, and got ${code}`);
    };
  }

  try {
    const without = await folder('without-tfk');
    await without(1, 'terraform', 'plan');
    await without(1, 'terraform', 'apply', '-auto-approve', '-target=kubernetes_manifest.quota');
    const step = await folder('with-tfk');
    await step(0, 'tfk', 'apply', '-auto-approve');
    await step(0, 'tfk', '--explain', 'plan', '-detailed-exitcode');
    const byHand = '{"spec":{"hard":{"requests.memory":"3Gi"}}}';
    await step(0, 'kubectl', '-n', 'with-tfk', 'patch', 'quota', 'team', '-p', byHand);
    await step(0, 'tfk', '--take-from=kubectl-patch', 'apply', '-auto-approve');
    await step(0, 'tfk', '--strict', 'plan', '-detailed-exitcode');
    console.log('\nPlain Terraform could neither plan the example nor apply a part of it.');
    console.log('Under tfk one apply built it, a hand edit showed and was undone, and the plan is empty.');
  } finally {
    await stop();
    rmSync(root, { recursive: true, force: true });
  }
}

demo().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
