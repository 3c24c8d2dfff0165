import { chmodSync, cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import Ajv from 'ajv';
import * as assert from 'uvu/assert';
import which from 'which';
import { parse } from 'yaml';
import reportSchema from '../../schemas/report.schema.json';
import { configMap, forced, quota } from '../support/manifests';
import { mustRun, ROOT, run, TFK } from '../support/process';
import { freshRepository } from '../support/repository';
import { longTest, test } from '../support/test';
import { cluster, workspace, Workspace } from '../support/workspace';

/** Runs the steps of action.yml as GitHub's runner does. */
async function runAction(ws: Workspace, actionPath: string, given: Record<string, string>, env = {}) {
  const action = parse(readFileSync(join(actionPath, 'action.yml'), 'utf8'));
  const expand = (text: string) =>
    text.replace(/\$\{\{ inputs\.(\S+) \}\}/g, (_, name) => given[name] ?? action.inputs[name].default ?? '');
  const files = { GITHUB_OUTPUT: ws.write('../output', ''), GITHUB_STEP_SUMMARY: ws.write('../summary', '') };
  let result;
  for (const step of action.runs.steps) {
    assert.not.match(step.run, '${{', 'an input in a script is an injection');
    const own = Object.fromEntries(
      Object.entries<string>(step.env ?? {}).map(([name, value]) => [name, expand(value)]),
    );
    const runner = {
      ...files,
      GITHUB_ACTIONS: 'true',
      GITHUB_ACTION_PATH: actionPath,
      RUNNER_TEMP: ws.root,
      TFK_BINARY: '',
    };
    const options = ws.options({
      cwd: join(ws.root, expand(step['working-directory'] ?? '.')),
      env: { ...runner, ...own, ...env },
    });
    // npm needs the machine's own settings to reach its registry.
    if (!step.id) options.env = { ...process.env, ...runner };
    result = await run(
      'bash',
      ['--noprofile', '--norc', '-e', '-o', 'pipefail', ws.write('../step.sh', step.run)],
      options,
    );
    if (result.code !== 0) break;
  }
  const [, exitCode, report] = /^exit-code=(\d+)\nreport<<.*\n(.*)\n/.exec(ws.read('../output')) ?? [];
  return { ...result, exitCode, report, summary: ws.read('../summary') };
}

longTest("the action builds itself and works behind setup-terraform's wrapper", async () => {
  const [ws, actionPath] = await Promise.all([workspace(), freshRepository()]);
  chmodSync(
    ws.write('../setup/terraform', '#!/bin/sh\necho "[command]terraform-bin"; terraform-bin "$@" </dev/null; exit 0\n'),
    0o755,
  );
  symlinkSync(which.sync('terraform', { path: ws.env.PATH }), ws.path('../setup/terraform-bin'));
  const step = (args: string, more = {}) =>
    runAction(
      ws,
      actionPath,
      { args, 'working-directory': 'work', ...more },
      { PATH: ws.path('../setup') + delimiter + ws.env.PATH },
    );
  ws.declare({ team: quota() });
  const plan = await step('plan -detailed-exitcode -out "$(touch run) plan"');
  assert.equal([plan.code, plan.exitCode, ws.exists('run')], [0, '2', false], plan.text);
  const apply = await step("apply '$(touch run) plan'");
  assert.equal([apply.code, apply.exitCode], [0, '0'], apply.text);
  assert.is(JSON.parse(readFileSync(apply.report, 'utf8')).findings[0].rule, 'quantity');
  assert.match((await step('doctor')).stdout, 'tfk will work here');
  ws.write('.tfk.yaml', 'ignore: 3');
  const early = await step(`--report ${apply.report} plan`);
  assert.equal([early.exitCode, early.report], ['1', '']);
  const broken = await step('plan "');
  assert.equal([broken.code, broken.exitCode, broken.report], [1, '1', '']);
});

test('a strict step fails with a report, a summary and annotations in which values stay text', async () => {
  const ws = await workspace();
  ws.declare({ settings: configMap() });
  await ws.apply();
  const hostile = '| <img src=x> `[a](b)` @team ::error::x %0A ##[group]';
  await ws.patch('configmap/settings', { data: { added: 'on' } }, `kubectl ${hostile}`);
  const { code, exitCode, report, summary, stdout, stderr } = await runAction(ws, ROOT, {
    args: 'plan',
    'working-directory': 'work',
    strict: 'true',
  });
  assert.equal([code, exitCode], [1, '1']);
  assert.match(
    stderr,
    /^::error title=tfk%3A drift%3A ConfigMap \S+::ConfigMap \S+ \/data\/added: added by hand.*%250A.*$/m,
  );
  assert.is((stdout + stderr).match(/^\s*::|##\[/gm)?.length, 1);
  assert.match(summary, /1 warning[^]*\/data\/added[^]*<img/);
  assert.not.match(summary.replace(/(`+).*?\1/g, ''), /<img|`|\[a]|@team/);

  const written = JSON.parse(readFileSync(report, 'utf8'));
  assert.ok(new Ajv().validate(reportSchema, written));
  assert.equal(
    [written.version, written.exitCode, written.findings[0].path, written.findings[0].warning],
    [1, 1, '/data/added', true],
  );
  assert.match(
    (await ws.expect(1, ws.tfk(['--report=nowhere/report.json', 'plan']))).stderr,
    'cannot write the report',
  );
});

test('actionlint accepts the workflows, and the action as the example uses it', async () => {
  const ws = new Workspace(cluster, 'terraform');
  cpSync(join(ROOT, 'action.yml'), ws.path('action.yml'));
  const workflow = readFileSync(join(ROOT, 'examples', 'github-workflow.yml'), 'utf8').replaceAll(
    /OWNER\/tfk@v[\d.]+/g,
    './',
  );
  await mustRun('git', ['init'], ws.options());
  ws.write('.github/workflows/plan.yml', workflow);
  cpSync(join(ROOT, '.github'), ws.path('.github'), { recursive: true });
  await ws.expect(0, run('actionlint', [], ws.options()));
  ws.write('.github/workflows/plan.yml', workflow.replace('args:', 'arguments:'));
  assert.match((await run('actionlint', [], ws.options())).text, 'input "arguments" is not defined in action "tfk"');
});

longTest(
  "the manual's three recipes run under Terragrunt, with an incident between the review and the merge",
  async () => {
    const ws = await workspace();
    const manual = readFileSync(join(ROOT, 'docs', 'ci.md'), 'utf8');
    const blockAfter = (text: string) => manual.slice(manual.indexOf(text)).split(/```\w*\n/)[1];
    const declare = (memory: string) => {
      for (const unit of ['a', 'b', 'c']) {
        ws.declare({ [unit]: forced(quota(memory)) });
        for (const file of ['main.tf.json', 'versions.tf.json']) ws.write(`repo/live/${unit}/${file}`, ws.read(file));
        ws.write(
          `repo/live/${unit}/main.tf`,
          `terraform {\n  backend "local" { path = "${ws.path(unit)}.tfstate" }\n}`,
        );
        const after = unit === 'c' ? 'dependencies { paths = ["../b"] }' : '';
        ws.write(`repo/live/${unit}/terragrunt.hcl`, `terraform { source = "." }\n${after}`);
      }
    };
    ws.write('repo/.tfk.yaml', blockAfter('Commit this'));
    ws.write('repo/.git/HEAD', '');
    mkdirSync(ws.path('bin'));
    symlinkSync(TFK, ws.path('bin/tfk'));
    const options = ws.options({
      cwd: ws.path('repo/live'),
      env: { PATH: `${ws.path('bin')}:${ws.env.PATH}`, TF_CLI_ARGS: '' },
    });
    const recipe = (heading: string, code: number) =>
      ws.expect(code, run('sh', ['-ec', blockAfter(`### ${heading}`)], options));
    const comment = () => ws.read('repo/live/comment.md');

    declare('1Gi');
    await recipe('The pull request', 0);
    assert.match(comment(), /3 folders[^]*3 to create[^]*`live\/a`[^]*`live\/b`[^]*`live\/c`/);
    await recipe('The merge', 0);
    await recipe('The nightly', 0);

    declare('2Gi');
    await recipe('The pull request', 0);
    await ws.patch('resourcequota/b', { spec: { hard: { 'requests.memory': '3Gi' } } });
    await recipe('The merge', 1);
    assert.match(comment(), /Failures and losses[^#]*`live\/b`: \*\*loss/);
    assert.match(comment(), /`live\/b` \*\*was stopped by the gate[^#]*`live\/c` \*\*was planned, and not applied/);
    const memoryOf = async (name: string) => (await ws.get(`resourcequota/${name}`)).spec.hard['requests.memory'];
    assert.equal(await Promise.all(['a', 'b', 'c'].map(memoryOf)), ['2Gi', '3Gi', '1Gi']);

    await ws.patch('resourcequota/a', { spec: { hard: { pods: '5' } } });
    await recipe('The nightly', 2);
    assert.match(ws.read('repo/live/drift.md'), /3 folders[^]*\*\*drift\*\*[^]*`live\/c`/);
  },
);
