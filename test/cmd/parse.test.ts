import * as assert from 'uvu/assert';
import { OPTIONS } from '../../cmd/options';
import { parseOptions, splitArguments } from '../../cmd/parse';
import { test } from '../support/test';

test("tfk's flags end at the subcommand", () => {
  assert.equal(splitArguments(['--binary', 'tofu', '-chdir=a', '--explain', 'plan', '--strict', '-var', 'a=b']), {
    own: ['--binary', 'tofu', '--explain'],
    rest: ['-chdir=a', 'plan', '--strict', '-var', 'a=b'],
  });
  assert.equal(splitArguments(['--version']), { own: [], rest: ['--version'] });
});

test('a flag beats its variable, which beats the default', async () => {
  const env = { TFK_BINARY: 'a', TFK_STRICT: '0', TFK_EXPLAIN: 'true', TFK_NO_KUBECONFIG: '1', TFK_EXEC_TIMEOUT: '' };
  const values = await parseOptions(OPTIONS, 'TFK', ['--binary=b', '--strict=1', '--request-timeout', '2.5'], env);
  assert.equal(
    [
      values.binary,
      values.strict,
      values.explain,
      values.kubeconfig,
      values['request-timeout'],
      values['exec-timeout'],
    ],
    ['b', true, true, false, 2.5, OPTIONS['exec-timeout'].default],
  );
});

test('a bad value is refused by name', async () => {
  for (const [args, message] of [
    [['--binary', ''], '--binary needs a value'],
    [['--exec-timeout=soon'], '--exec-timeout needs a number'],
  ] as const) {
    assert.match(await parseOptions(OPTIONS, 'TFK', args, {}).then(String, String), message);
  }
});
