// Runs the demo's control plane until Ctrl-C, for the tutorial.
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { quote } from 'shlex';
import { startControlPlane } from '../test/support/control-plane';
import { ROOT } from '../test/support/process';
import { toolEnvironment } from '../test/support/tools';

const FOLDER = join(ROOT, 'dist', 'demo');

async function serve() {
  console.log('Starting etcd, kube-apiserver and kube-controller-manager on loopback...');
  const { access } = await startControlPlane(await toolEnvironment(false));
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER);
  process.on('exit', () => rmSync(FOLDER, { recursive: true, force: true }));
  symlinkSync(join(ROOT, 'dist', 'tfk.js'), join(FOLDER, 'tfk'));

  const { kubeconfig, tools } = access;
  const variables = {
    ...tools,
    PATH: FOLDER + delimiter + tools.PATH,
    KUBECONFIG: kubeconfig,
    KUBE_CONFIG_PATH: kubeconfig,
  };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}\n`);
  // Any other of the provider's variables could lead to a real cluster.
  writeFileSync(
    join(FOLDER, 'env'),
    ["unset $(env | sed -n 's/^\\(KUBE_[A-Z_]*\\)=.*/\\1/p') KUBECONFIG\n", ...exports].join(''),
  );
  console.log(
    'The cluster runs until you press Ctrl-C. In another terminal, in this folder, run:\n\n  . dist/demo/env',
  );
}

serve().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
