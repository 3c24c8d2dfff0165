import { symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import * as assert from 'uvu/assert';
import { kubeconfigOf } from '../support/control-plane';
import { execPlugin } from '../support/execs';
import { configMap, quota } from '../support/manifests';
import { listen } from '../support/servers';
import { test } from '../support/test';
import { cluster, workspace } from '../support/workspace';

const { host, ca, admin, tokens } = cluster;
const trusted = { server: host, 'certificate-authority-data': btoa(ca.cert) };
const certificate = { 'client-certificate-data': btoa(admin.cert), 'client-key-data': btoa(admin.key) };
const whoAmI = (flags = '') => `kubectl auth whoami -o 'jsonpath={.status.userInfo.username} ' ${flags} >> who`;

/** A folder whose KUBECONFIG is the file `own`. The file `limited` has another user under the same names. */
async function withOwnKubeconfig(user: object = certificate) {
  const ws = await workspace();
  ws.env.KUBECONFIG = ws.write('own', kubeconfigOf(trusted, user));
  ws.write('limited', kubeconfigOf(trusted, { token: tokens.limited }));
  const own = async () =>
    JSON.parse(await ws.kubectl('--kubeconfig', ws.path('own'), 'config', 'view', '--raw', '-o', 'json'));
  return { ws, own };
}

test('kubectl in a provisioner goes through the proxy, sees the truth, and loses no write to its kubeconfig', async () => {
  const { ws, own } = await withOwnKubeconfig({ token: tokens.admin });
  ws.declare({ team: quota() });
  await ws.apply();
  ws.provision(
    'cp "$KUBECONFIG" mirror',
    `kubectl config set-context --current --namespace ${ws.ns}`,
    'kubectl get resourcequota team -o yaml > seen',
    'kubectl config set-cluster test --tls-server-name cluster.test',
    'kubectl config set-cluster made --server https://127.0.0.1:1',
  );
  assert.match((await ws.apply()).stderr, 'The change was saved to');
  assert.match(ws.read('seen'), '1536Mi');
  assert.match(ws.read('mirror'), host);
  assert.match(ws.read('mirror'), /proxy-url: "?http:\/\/tfk:/);

  const { clusters, users, contexts } = await own();
  assert.equal(contexts[0].context, { cluster: 'test', user: 'test', namespace: ws.ns });
  assert.equal(clusters, [
    { name: 'made', cluster: { server: 'https://127.0.0.1:1' } },
    { name: 'test', cluster: { ...trusted, 'tls-server-name': 'cluster.test' } },
  ]);
  assert.equal(users, [{ name: 'test', user: { token: tokens.admin } }]);

  await ws.expect(0, ws.tfk(['--no-kubeconfig', 'apply', '-auto-approve', '-replace=terraform_data.script']));
  assert.not.match(ws.read('mirror'), 'proxy-url');
});

test("clusters and users keep their names, and a caller's own token gets none of the user's rights", async () => {
  const { ws, own } = await withOwnKubeconfig({ token: tokens.admin });
  ws.provision(
    whoAmI(),
    whoAmI(`--token ${tokens.limited}`),
    `! ${whoAmI('--token wrong')}`,
    `kubectl config set-credentials ci --token ${tokens.admin}`,
    whoAmI('--cluster test --user ci'),
    'kubectl config unset users.test',
  );
  await ws.apply();
  assert.is(ws.read('who'), 'token-admin limited token-admin ');
  assert.equal((await own()).users, [{ name: 'ci', user: { token: tokens.admin } }]);
});

test('a mirror that is overwritten replaces the entries that it names, and deletes none', async () => {
  const { ws, own } = await withOwnKubeconfig();
  await ws.kubectl('--kubeconfig', ws.path('own'), 'config', 'set-credentials', 'other', '--token', 'precious');
  ws.provision('cp limited "$KUBECONFIG"');
  await ws.apply();
  assert.equal((await own()).users, [
    { name: 'other', user: { token: 'precious' } },
    { name: 'test', user: { token: tokens.limited } },
  ]);
});

test("the mirror follows the user's own file, and a relative KUBECONFIG follows -chdir", async () => {
  const { ws } = await withOwnKubeconfig();
  ws.provision(whoAmI(), 'cp limited own', whoAmI());
  const options = { cwd: ws.root, env: { KUBECONFIG: 'own', TF_CLI_ARGS: '' } };
  await ws.expect(0, ws.tfk(['-chdir=work', 'apply', '-auto-approve'], options));
  assert.is(ws.read('who'), 'admin limited ');
});

test("a copy of the mirror over the user's own file costs no credential", async () => {
  const { ws, own } = await withOwnKubeconfig();
  const before = await own();
  ws.provision('kubectl config view --raw > merged', 'mv merged own', whoAmI());
  assert.match((await ws.apply()).stderr, 'has taken it out again');
  const { clusters, users } = await own();
  assert.equal([clusters, users, ws.read('who')], [before.clusters, before.users, 'admin ']);
});

test("a resource that is given the proxy's address is told of", async () => {
  const { ws } = await withOwnKubeconfig();
  ws.provision('cp "$KUBECONFIG" mirror');
  const server =
    '${tostring(yamldecode(file(terraform_data.script.id == "" ? "" : "mirror")).clusters[0].cluster["proxy-url"])}';
  ws.declare({ info: configMap({ server }) });
  assert.match((await ws.apply()).stderr, /the address of tfk's proxy.*--no-kubeconfig/);
});

test("a provisioner logs in by itself and sees the real server, and the proxy leads to the kubeconfig's alone", async () => {
  const { ws } = await withOwnKubeconfig({
    exec: execPlugin(`print({ token: process.env.PROFILE ?? '${tokens.admin}' })`),
  });
  let visits = 0;
  const { port } = await listen(createServer((socket) => (visits++, socket.destroy())));
  ws.provision(
    whoAmI(),
    `PROFILE=${tokens.limited} ${whoAmI()}`,
    "kubectl config view --minify -o 'jsonpath={.clusters[0].cluster.server}' > server",
    'kubectl get --raw /version',
    `! kubectl get --raw /version --server https://127.0.0.1:${port}`,
    `sed 's/tfk:[^@]*@/tfk:wrong@/' "$KUBECONFIG" > guessed`,
    '! kubectl --kubeconfig guessed get --raw /version',
  );
  assert.match((await ws.apply()).stderr, `127.0.0.1:${port} is no server of the kubeconfig`);
  assert.equal([ws.read('who'), ws.read('server'), visits], ['token-admin limited ', host, 0]);
});

test('a provisioner acts as the user whom it chooses by a link, a new file, its folder or its HOME', async () => {
  const choices: [string | undefined, string][] = [
    ['link', 'ln -sf limited link && sleep 1'],
    ['new/first', 'mkdir new && cp limited new/first && sleep 1'],
    ['relative', 'mkdir team && cp limited team/own && ln -s ../who team/who && cd team'],
    [undefined, 'export KUBECONFIG=$KUBECONFIG:$PWD/limited'],
    [undefined, 'mkdir -p other/.kube && cp limited other/.kube/config && export HOME=$PWD/other'],
  ];
  for (const [first, choose] of choices) {
    const { ws } = await withOwnKubeconfig();
    symlinkSync('own', ws.path('link'));
    ws.write('home/.kube/config', ws.read('own'));
    ws.env.HOME = ws.path('home');
    ws.env.KUBECONFIG = first === 'relative' ? 'own' : first ? `${ws.path(first)}:${ws.path('own')}` : '';
    ws.provision(choose, whoAmI());
    await ws.apply();
    assert.is(ws.read('who'), 'limited ', choose);
  }
});
