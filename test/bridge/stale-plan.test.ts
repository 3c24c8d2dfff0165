import * as assert from 'uvu/assert';
import { StalePlanClues } from '../../src/bridge/stale-plan';
import { dynamicValue, UNKNOWN, wrap } from '../../src/plugin/cty';
import { infer } from '../../src/plugin/cty-build';
import { requestOf } from '../../src/plugin/protocol';
import { configMap } from '../support/manifests';
import { test } from '../support/test';

test('a second provider block is not a second walk', () => {
  const clues = new StalePlanClues(false);
  const read = requestOf('readData', {
    typeName: 'kubernetes_secret_v1',
    config: dynamicValue({ binary_data: { key: '' } }),
  });
  const afterBlock = (settings) => {
    clues.configured(settings);
    clues.observe(read, 'a');
    return clues.deferredPlaceholder;
  };
  assert.equal(
    [
      { host: 'a', token: UNKNOWN },
      { host: 'b', token: 't' },
      { host: 'a', token: 't' },
    ].map(afterBlock),
    [false, false, true],
  );
});

test('the same name in another cluster is another object', () => {
  const clues = new StalePlanClues(false);
  const plan = (server: string, mode: string) => {
    const manifest = wrap(infer(configMap({ mode }, { name: 'a' }) as any));
    clues.observe(requestOf('plan', { typeName: 'kubernetes_manifest', config: dynamicValue({ manifest }) }), server);
    return clues.changedArguments('kubernetes_manifest');
  };
  assert.equal([plan('a', 'on'), plan('b', 'off'), plan('a', 'off')], [false, false, true]);
});
