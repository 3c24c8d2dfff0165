import * as assert from 'uvu/assert';
import { inTerminal } from '../support/terminal';
import { longTest, onEach, test, until } from '../support/test';
import { workspace } from '../support/workspace';

const metadata = (name: string) => `metadata {\n name = "${name}"\n namespace = local.ns\n}`;

const REWRITTEN_FILE = `
  resource "terraform_data" "issue" {
    provisioner "local-exec" { command = "printf issued > tls.crt; echo ran >> runs" }
  }
  resource "kubernetes_secret_v1" "tls" {
    ${metadata('tls')}
    data       = { crt = file("tls.crt") }
    depends_on = [terraform_data.issue]
  }`;

async function withRewrittenFile(program = 'terraform', more = '') {
  const ws = await workspace({ program });
  ws.write('tls.crt', 'placeholder');
  ws.write('main.tf', `${REWRITTEN_FILE}\n${more}`);
  return ws;
}

for (const program of onEach(['tofu', 'terraform'])) {
  test(`a file rewritten during the run is cured by one more pass, and -json stays valid (${program})`, async () => {
    const ws = await withRewrittenFile(program);
    const { stdout, stderr } = await ws.apply('-json');
    assert.match(stderr, /^tfk: an input, such as a file .* plans and applies once more.*\n$/);
    assert.is(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
        .filter(({ type }) => type === 'version').length,
      2,
    );
    assert.is((await ws.get('secret/tls')).data.crt, btoa('issued'));
    assert.is(ws.read('runs'), 'ran\n');
  });
}

longTest('a deferred placeholder is planned again, unless the plan was saved', async () => {
  const ws = await workspace({ providers: ['kubernetes', 'local'] });
  ws.write(
    'main.tf',
    `
    resource "kubernetes_secret_v1" "login" {
      ${metadata('login')}
      data = { user = "ada" }
    }
    data "kubernetes_secret_v1" "login" {
      ${metadata('${kubernetes_secret_v1.login.metadata[0].name}')}
      binary_data = { user = "" }
    }
    resource "local_file" "user" {
      content  = data.kubernetes_secret_v1.login.binary_data["user"]
      filename = "user.txt"
    }`,
  );
  await ws.pending('-out=saved');
  assert.match((await ws.failingApply('saved')).stderr, /binary_data placeholder.*a saved plan is what was reviewed/);
  assert.not.ok(ws.exists('user.txt'));
  await ws.expect(0, ws.tfk(['destroy', '-auto-approve']));
  await ws.apply();
  assert.is(ws.read('user.txt'), btoa('ada'));
});

const other = (command: string) =>
  `resource "terraform_data" "other" {\n provisioner "local-exec" { command = "${command}" }\n}`;
const OBSTACLES: [string, string[], object, string][] = [
  ['because of --no-replan', ['--no-replan', 'apply'], {}, ''],
  ['because -replace would', ['apply'], { TF_CLI_ARGS_apply: '-replace=terraform_data.issue' }, ''],
  ['because there was another error', ['apply'], {}, other('exit 1')],
];
for (const [reason, args, env, more] of OBSTACLES) {
  test(`there is no second pass ${reason}`, async () => {
    const ws = await withRewrittenFile('terraform', more);
    assert.match((await ws.expect(1, ws.tfk([...args, '-auto-approve'], { env }))).stderr, reason);
    assert.not.match(await ws.kubectl('get', 'secrets'), 'tls');
  });
}

test('a terminal keeps its colours and its width, and a user who was asked is asked again', async () => {
  const ws = await withRewrittenFile();
  const { child, output, done } = inTerminal(ws, 'apply');
  for (const [asked, answer] of [
    [1, 'yes'],
    [2, 'no'],
  ] as const) {
    await until('the prompt', () => output.stdout.match(/Enter a value/g)?.length === asked);
    child.stdin!.write(`${answer}\n`);
  }
  const { stdout } = await ws.expect(1, done);
  assert.match(stdout, '\u001B[31m');
  // Through a pipe, Terraform would wrap this at 78 columns.
  assert.match(
    stdout,
    /generate the following execution plan. Resource actions are indicated with the following symbols/,
  );
  assert.match(stdout, 'Apply cancelled');
});
