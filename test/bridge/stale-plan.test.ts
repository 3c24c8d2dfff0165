import * as assert from 'uvu/assert';
import { infer, withAttributes, wrap } from '../../src/plugin/cty';
import { PLAN, READ_DATA, TYPE_NAME } from '../../src/plugin/protocol';
import { StalePlanClues } from '../../src/bridge/stale-plan';
import { Message } from '../../src/wire/protobuf';
import { configMap } from '../support/manifests';
import { test } from '../support/test';

test('a second provider block is not a second walk', () => {
  const clues = new StalePlanClues(false);
  const read = withAttributes(new Message().with(TYPE_NAME, 'kubernetes_secret_v1'), READ_DATA.config, {
    binary_data: { key: '' },
  });
  for (const instance of [{}, {}]) clues.validated(instance);
  const afterBlock = () => {
    const instance = {};
    clues.validated(instance);
    clues.configured(instance);
    clues.observe('ReadDataSource', read, 'a');
    return clues.deferredPlaceholder;
  };
  assert.equal([afterBlock(), afterBlock(), afterBlock()], [false, false, true]);
});

test('the same name in another cluster is another object', () => {
  const clues = new StalePlanClues(false);
  const plan = (server: string, mode: string) => {
    const manifest = wrap(infer(configMap({ mode }, { name: 'a' }) as any));
    clues.observe(
      'PlanResourceChange',
      withAttributes(new Message().with(TYPE_NAME, 'kubernetes_manifest'), PLAN.config, { manifest }),
      server,
    );
    return clues.changedArguments('kubernetes_manifest');
  };
  assert.equal([plan('a', 'on'), plan('b', 'off'), plan('a', 'off')], [false, false, true]);
});
