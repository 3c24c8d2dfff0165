import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { execPlugin } from '../support/execs';
import { forced, secret } from '../support/manifests';
import { behindGateway } from '../support/servers';
import { startProxy } from '../support/standalone';
import { test, until } from '../support/test';
import { workspace } from '../support/workspace';

const MARKER = 'marker-7f3a9c1e5b';
// Base64 of the marker at each of the three offsets at which it can start, less the characters that its neighbours change.
const FORMS = [MARKER, ...['', 'x', 'xx'].map((lead) => btoa(lead + MARKER).slice(4, -4))];
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));

test('no Secret value or credential is in anything that tfk prints or writes', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws, { token: `${MARKER}-token` });
  const seen: string[] = [];
  ws.write('out/summary', '');
  Object.assign(ws.env, {
    TFK_EXPLAIN: '1',
    TFK_REPORT: ws.path('out/report.json'),
    GITHUB_ACTIONS: 'true',
    GITHUB_STEP_SUMMARY: ws.path('out/summary'),
  });
  // Terraform prints a manifest in its plan, and tfk leaves stdout alone. In -json form there is no plan, only diagnostics.
  const record = async (code: number, ...args: string[]) => {
    const { stdout, stderr } = await ws.expect(
      code,
      ws.tfk([...args, '-json'].map((arg) => (args[0] === 'doctor' ? arg.replace('-json', '--json') : arg))),
    );
    seen.push(stdout, stderr, ...filesIn(ws.path('out')));
    return stdout + stderr;
  };
  ws.write(
    'values.json',
    secret({
      metadata: { name: 'app', namespace: ws.ns },
      data: { a: btoa(`${MARKER}-data`) },
      stringData: { b: `${MARKER}-text` },
    }),
  );
  ws.write('main.tf.json', {
    resource: { kubernetes_manifest: { app: forced('${jsondecode(file("values.json"))}' as any) } },
  });

  await record(0, 'apply', '-auto-approve');
  const theirs = { a: btoa(`${MARKER}-theirs`), b: btoa(`${MARKER}-theirs`), c: btoa(`${MARKER}-added`) };
  await ws.patch('secret/app', { metadata: { annotations: { [LAST_APPLIED]: `{"a":"${MARKER}"}` } }, data: theirs });
  assert.match(await record(0, 'plan'), /\/stringData\/b: drift.*\(withheld\)/);
  assert.not.match((await ws.pending()).text, /theirs|added(?! by| in)|last-applied-configuration"/);

  const refuse =
    (match: string) =>
    ({ line, response }) =>
      line.includes(match) &&
      response.writeHead(422).end(JSON.stringify({ kind: 'Status', message: match === 'dryRun' ? MARKER : 'no' }));
  gate.fault = refuse('dryRun');
  assert.match(await record(0, 'plan'), 'dry run of Secret');
  gate.fault = refuse('/secrets/app');
  assert.match(await record(1, 'plan'), 'Cannot GET resource Secret');
  gate.fault = () => false;
  await record(0, 'doctor');

  const prompted = ws.start(['apply'], { input: 'open', env: { TF_INPUT: '1' } });
  await until('the prompt', () => prompted.output.stdout.includes('Enter a value'));
  // The mirror is a copy of the user's kubeconfig, with its login. Nobody else may read it, and no other file may have that.
  const [mirror] = readdirSync(ws.env.TMPDIR!)
    .map((name) => join(ws.env.TMPDIR!, name, 'kubeconfig'))
    .filter(existsSync);
  assert.is(statSync(mirror).mode & 0o777, 0o600);
  const mirrored = readFileSync(mirror, 'latin1');
  seen.push(...filesIn(ws.env.TMPDIR!).map((text) => (text === mirrored ? text.replace(`${MARKER}-token`, '') : text)));
  prompted.child.stdin!.end('yes\n');
  seen.push((await ws.expect(0, prompted.done)).stderr);

  const proxy = await startProxy(ws, '--json');
  ws.write(
    'values.json',
    secret({
      metadata: { name: 'other', namespace: ws.ns, annotations: { [LAST_APPLIED]: MARKER } },
      data: { a: btoa(MARKER) },
      stringData: { b: MARKER },
    }),
  );
  await ws.expect(0, proxy.plain(['apply', '-auto-approve']));
  await ws.patch('secret/other', { data: theirs });
  await ws.expect(2, proxy.plain(['plan', '-detailed-exitcode']));
  seen.push(proxy.output.stdout, proxy.output.stderr, ws.read('proxied'), ...filesIn(ws.path('memory')));

  const plugins = [
    `console.log('${MARKER}')`,
    `print({ token: '${MARKER}' }); process.exit(1)`,
    `print({ token: '${MARKER}\\nx' })`,
  ];
  for (const kubeconfig of [
    ...plugins.map((script) => gate.kubeconfig({ exec: execPlugin(script) })),
    `users: [{ token: ${MARKER}`,
  ]) {
    ws.write('../gateway.json', kubeconfig);
    seen.push((await ws.expect(1, ws.tfk(['plan', '-json']))).stderr, ...filesIn(ws.path('out')));
    await record(1, 'doctor');
  }
  for (const form of FORMS)
    assert.equal(
      seen.filter((text) => text.includes(form)),
      [],
    );
});
