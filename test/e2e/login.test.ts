import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { Cluster } from '../../src/cluster/cluster';
import { kubeconfigOf } from '../support/control-plane';
import { execPlugin } from '../support/execs';
import { configMap, secret } from '../support/manifests';
import { issue } from '../support/pki';
import { run, TFK } from '../support/process';
import { inTerminal } from '../support/terminal';
import { defer, scratchFolder, test, until } from '../support/test';
import { cluster, workspace, type Workspace } from '../support/workspace';

const { host, ca, tokens } = cluster;
function logInWith(ws: Workspace, exec: object) {
  const config = kubeconfigOf({ server: host, 'certificate-authority-data': btoa(ca.cert) }, { exec });
  ws.env.KUBECONFIG = ws.env.KUBE_CONFIG_PATH = ws.write('config', config);
}

test('a plugin runs again for the apply and for each kubectl, and its stderr reaches the user', async () => {
  const ws = await workspace();
  logInWith(ws, execPlugin("console.error('open the page'); print({ token: fs.readFileSync('current', 'utf8') })"));
  ws.write('current', tokens.limited);
  ws.write('main.tf', 'data "kubernetes_server_version" "plan_time" {}');
  ws.provision(
    'kubectl auth whoami | grep limited',
    `printf ${tokens.admin} >current`,
    'kubectl auth whoami | grep admin',
  );
  const metadata = { name: 'a', namespace: ws.ns };
  ws.write('more.tf.json', {
    resource: { kubernetes_config_map_v1: { a: { metadata, depends_on: ['terraform_data.script'] } } },
  });
  assert.match((await ws.apply()).stderr, 'open the page');
});

test('on a terminal, a plugin can prompt', async () => {
  const ws = await workspace();
  const script = `if (JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.interactive) { fs.writeFileSync('/dev/tty', 'Code: ');
    process.stdin.once('data', (code) => (print({ token: String(code).trim() }), process.exit())) }`;
  logInWith(ws, { ...execPlugin(script), interactiveMode: 'IfAvailable' });
  ws.declare({ settings: configMap() });
  const terminal = inTerminal(ws, 'plan');
  await until('the prompt', () => terminal.output.stdout.includes('Code: '));
  terminal.child.stdin!.write(`${tokens.admin}\n`);
  assert.match((await ws.expect(0, terminal.done)).stdout, '1 to add');
});

test('a renewed client certificate is picked up, once both of its files are written', async () => {
  const folder = scratchFolder();
  const certificateFiles = { cert: `${folder}/cert`, key: `${folder}/key` };
  const [first, second] = [issue('first', ca), issue('second', ca)];
  for (const part of ['cert', 'key']) writeFileSync(certificateFiles[part], first[part]);
  const upstream = new Cluster(
    { server: host, ca: ca.cert, insecure: false, impersonation: {}, certificate: first, certificateFiles },
    { env: {}, cwd: '.', requestTimeout: 60, execTimeout: 60 },
  );
  defer(() => upstream.close());
  const refusal = async () => String((await upstream.ask({ method: 'GET', path: '/api/v1/secrets' })).body);
  assert.match(await refusal(), 'first');
  writeFileSync(certificateFiles.cert, second.cert);
  await sleep(1100);
  assert.match(await refusal(), 'first');
  writeFileSync(certificateFiles.key, second.key);
  await until('the new certificate', async () => (await refusal()).includes('second'));
});

test("the provider's log appears where the user asks for it, and nowhere else", async () => {
  const ws = await workspace();
  ws.declare({ app: secret({ stringData: { a: 'b' } }) });
  const line = /\[DEBUG\] provider\.terraform-provider-kubernetes\S*: .*plugin address/;
  const stderrWith = async (env: object) => (await ws.expect(0, ws.tfk(['plan'], { env }))).stderr;
  assert.match(await stderrWith({ TF_LOG: 'debug' }), line);
  assert.not.match(await stderrWith({ TF_LOG: 'debug', TF_LOG_PATH: 'own.log' }), line);
  assert.match(ws.read('own.log'), line);
  for (const env of [{ TF_LOG: 'error' }, { TF_LOG_CORE: 'debug' }]) assert.not.match(await stderrWith(env), line);
});

test('a data source sees a definition that was installed earlier in the same walk', async () => {
  const ws = await workspace();
  const group = `${ws.ns}.example.com`;
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  const head = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  const spec = { group, scope: 'Namespaced', names: { plural: 'things', kind: 'Thing' }, versions };
  ws.write('crd.json', { ...head, metadata: { name: `things.${group}` }, spec });
  ws.declare({ first: configMap() });
  ws.provision(': ${kubernetes_manifest.first.object.kind}', 'kubectl apply -f crd.json');
  const all = { api_version: head.apiVersion, kind: head.kind, depends_on: ['terraform_data.script'] };
  const output = { names: { value: '${data.kubernetes_resources.all.objects[*].metadata.name}' } };
  ws.write('more.tf.json', { data: { kubernetes_resources: { all } }, output });
  await ws.apply();
  assert.ok(ws.state.outputs.names.value.includes(`things.${group}`));
});

test('a provider that is left to Terraform fails --strict, and a temporary folder without room is named', async () => {
  const ws = await workspace();
  ws.declare({ settings: configMap() });
  const limited = run('/bin/sh', ['-c', 'ulimit -f 1; exec "$0" "$@"', process.execPath, TFK, 'plan'], ws.options());
  assert.match((await ws.expect(1, limited)).stderr, `the temporary folder ${ws.env.TMPDIR}`);
  ws.write('.terraform.lock.hcl', ws.read('.terraform.lock.hcl').replace(/hashes = \[[^\]]*\]/, ''));
  const build = ws.path('.terraform/providers/registry.terraform.io/hashicorp/kubernetes/3.1.0/*');
  const folder = (await run('/bin/sh', ['-c', `echo ${build}`])).stdout.split(/\s/)[0];
  const env = {
    TF_CLI_CONFIG_FILE: ws.write(
      'rc',
      `provider_installation {\n dev_overrides { "hashicorp/kubernetes" = "${folder}" }\n}`,
    ),
  };
  assert.match((await ws.expect(0, ws.tfk(['plan'], { env }))).stderr, 'is left to Terraform: dev_overrides');
  await ws.expect(1, ws.tfk(['--strict', 'plan'], { env }));
});
