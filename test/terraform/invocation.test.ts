import { resolve } from 'node:path';
import * as assert from 'uvu/assert';
import { configuresProviders, parseInvocation } from '../../src/terraform/invocation';
import { test } from '../support/test';

test("a flag's value is no operand, and TF_CLI_ARGS count", () => {
  const env = { TF_CLI_ARGS_apply: '-replace \'a["x y"]\'', TF_CLI_ARGS_plan: '-out=no' };
  const { cwd, subcommand, flags, operands } = parseInvocation(
    ['-chdir=infra', 'apply', '-var', 'a=b', '--auto-approve', 'saved'],
    env,
  );
  assert.equal([cwd, subcommand, operands], [resolve('infra'), 'apply', ['saved']]);
  assert.equal([flags.get('replace'), flags.get('auto-approve'), flags.has('out')], ['a["x y"]', 'true', false]);
});

test('only commands that configure providers are bridged', () => {
  const bridged = (line: string) => configuresProviders(parseInvocation(line.split(' '), {}));
  assert.equal(['plan', '-chdir=a import x y', 'init', 'plan -help', '-help apply', 'state list'].map(bridged), [
    true,
    true,
    false,
    false,
    false,
    false,
  ]);
});
