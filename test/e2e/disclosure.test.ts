import { readdirSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { declareReleases, writeChart } from '../support/charts';
import { configMap } from '../support/manifests';
import { seeded, type Random } from '../support/random';
import { test } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const SEED = Number(process.env.SEED ?? 1);
const ROUNDS = Number(process.env.PLANTINGS ?? 2);
const KINDS = ['manifest', 'typed', 'chart'];
const LETTERS = 'abcdefghijklmnopqrstuvwxyz';

/** How a marked value gets into an object: as Terraform spells that, and as a template does. */
const DISGUISES = [
  ['${var.secret}', '{{ .Values.secret }}'],
  ['db://app:${var.secret}@db', 'db://app:{{ .Values.secret }}@db'],
  ['x${var.secret}y', 'x{{ .Values.secret }}y'],
  ['${upper(var.secret)}', '{{ upper .Values.secret }}'],
  ['${base64encode(var.secret)}', '{{ b64enc .Values.secret }}'],
  ['mode on\nkey ${var.secret}\n', 'mode on\nkey {{ .Values.secret }}\n'],
];

const wordOf = ({ below }: Random) => Array.from({ length: 12 }, () => LETTERS[below(LETTERS.length)]).join('');

function declare(ws: Workspace, random: Random, secret: string, open: string) {
  const planted = (side: number) =>
    Object.fromEntries(random.some(DISGUISES).map((each, index) => [`hidden${index}`, each[side]]));
  const inCode = (kind: string) => ({ ...planted(0), open: `${kind}-${open}` });
  const metadata = (name: string) => ({ name, namespace: ws.ns });
  // Terraform panics on a sensitive key of a JSON object, so this is an expression.
  const keyed = '${{ ("key-${var.secret}") = "on" }}';
  ws.declare({
    manifest: configMap(inCode('manifest')),
    keyed: configMap(keyed),
    named: { ...configMap(), metadata: { name: 'manifest-${var.secret}' } },
  });
  ws.write('typed.tf.json', {
    variable: { secret: { sensitive: true } },
    resource: {
      kubernetes_config_map_v1: {
        typed: { metadata: metadata('typed'), data: inCode('typed') },
        keyed: { metadata: metadata('typed-keyed'), data: keyed },
        named: { metadata: metadata('typed-${var.secret}') },
      },
    },
  });
  const made = {
    generated: '{{ randAlpha 14 }}',
    found: '{{ (lookup `v1` `Secret` .Release.Namespace `outside`).data.pin | b64dec }}',
    'key-{{ .Values.secret }}': 'on',
  };
  writeChart(ws, 'app', {
    chart: configMap({ ...planted(1), ...made, open: 'chart-{{ .Values.open }}' }),
    named: { ...configMap(), metadata: { name: 'chart-{{ .Values.secret }}' } },
  });
  const set = [{ name: 'secret', value: '${var.secret}' }];
  const given = random.pick([{ set_sensitive: set }, { set }, { values: { secret: '${var.secret}' } }]);
  declareReleases(ws, { app: { set: [], ...given, ...openValue(given, open) } });
  ws.env.TF_VAR_secret = secret;
}

const openValue = ({ set = [] }: any, value: string) => ({ set: [{ name: 'open', value }, ...set] });

/** All that tfk itself has written in one run. Terraform prints ids, which hold names, whatever is marked. */
async function wordsOfTfk(ws: Workspace, ...args: string[]) {
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: ws.path('out/step.md') };
  const flags = ['--explain', '--summary=out/summary.md', '--report=out/report.json'];
  const [command, ...rest] = args;
  ws.write('out/step.md', '');
  const { stdout, stderr } = await ws.expect(0, ws.tfk([...flags, command, '-json', ...rest], { env }));
  const events = stdout.split('\n').map((line) => (line.startsWith('{') ? JSON.parse(line) : { diagnostic: { line } }));
  const told = events.map(({ diagnostic }) => diagnostic && [diagnostic.line, diagnostic.summary, diagnostic.detail]);
  return [stderr, ...told, ...readdirSync(ws.path('out')).map((name) => ws.read(`out/${name}`))].join('\n');
}

for (let seed = SEED; seed < SEED + ROUNDS; seed++) {
  test(`no marked value reaches an output of tfk's, and each public one beside it does: seed ${seed}`, async () => {
    const [ws, random] = [await workspace({ providers: ['kubernetes', 'helm'] }), seeded(seed)];
    const [first, second, old, anew, ...pins] = Array.from({ length: 6 }, () => wordOf(random));
    const secrets = [first, second, ...pins];
    ws.write('.tfk.yaml', random.pick(['object: hidden\nhelm: hidden\n', 'object: hidden\n']));
    const outputs: string[] = [];
    const run = async (...args: string[]) => outputs.push(await wordsOfTfk(ws, ...args));
    const noteGenerated = async () => secrets.push((await ws.get('configmap/chart')).data.generated);

    await ws.kubectl('create', 'secret', 'generic', 'outside', `--from-literal=pin=${pins[0]}`);
    declare(ws, random, first, old);
    await run('apply', '-auto-approve');
    await noteGenerated();

    // A hand edit makes tfk name the declared value, and one that moves a marked value shows it as live.
    for (const name of ['chart', 'typed'])
      await ws.patch(`configmap/${name}`, { data: { hidden0: 'edited', found: 'edited', moved: first } });
    await ws.patch('configmap/chart', { data: { generated: 'edited', [`key-${first}`]: 'off' } });
    await ws.patch('configmap/keyed', { data: { [`key-${first}`]: 'off' } }, 'Terraform');
    await run('plan');

    await ws.patch('secret/outside', { stringData: { pin: pins[1] } });
    await ws.kubectl('delete', 'configmap/keyed');
    declare(ws, random, second, anew);
    await run('plan');
    await run('plan', '-out=saved');
    const summary = ws.read('out/summary.md');
    for (const kind of KINDS) assert.match(summary, `\`"${kind}-${old}"\` → \`"${kind}-${anew}"\``, summary);
    await (random.below(2) ? run('apply', 'saved') : run('apply', '-auto-approve'));
    await noteGenerated();
    await run('destroy', '-auto-approve');

    for (const form of secrets.flatMap((secret) => [secret, btoa(secret).slice(0, 16)])) {
      const lines = outputs.flatMap((text, step) => text.split('\n').map((line) => `step ${step}: ${line}`));
      assert.equal(
        lines.filter((line) => line.toLowerCase().includes(form.toLowerCase())),
        [],
      );
    }
  });
}
