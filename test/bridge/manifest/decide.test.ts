import * as assert from 'uvu/assert';
import { decideApply } from '../../../src/bridge/manifest/apply/decide';
import { decideAfterProvider, decidePlan } from '../../../src/bridge/manifest/plan/decide';
import { decideRead } from '../../../src/bridge/manifest/read/decide';
import { jsonReply } from '../../../src/cluster/api';
import { UNKNOWN } from '../../../src/plugin/cty';
import { error } from '../../../src/plugin/diagnostics';
import { responseOf } from '../../../src/plugin/protocol';
import { thing } from '../../support/intents';
import { DEFAULTS, manifestResource, targetOf } from '../../support/resources';
import { test } from '../../support/test';

const [one, two] = [1, 2].map((size) => thing({ size }, { namespace: 'n' }));
const [builtIn, custom] = [targetOf({ custom: false }), targetOf({ custom: true })];

function table(decide: (facts: any) => any, usual: object, rows: [string, object, string][]) {
  for (const [what, facts, wanted] of rows) {
    const { kind, why, fallback } = decide({ ...DEFAULTS, ...usual, ...facts });
    assert.is([kind, why, fallback && 'or own'].filter(Boolean).join(' '), wanted, what);
  }
}

test('who reads a manifest', () => {
  const showing = (object: any) => ({ reply: jsonReply(200, object), view: { object } });
  const missing = (details: object) => ({
    reply: jsonReply(404, { kind: 'Status', reason: 'NotFound', details } as any),
  });
  table(decideRead, { state: manifestResource(one), target: custom, outcome: showing(one) }, [
    ['unchanged', {}, 'own'],
    ['changed, built in', { target: builtIn, outcome: showing(two) }, 'own'],
    ['changed, custom', { outcome: showing(two) }, 'provider or own'],
    ['without speed-ups', { forSpeed: false }, 'provider or own'],
    ['imported', { outcome: undefined }, 'provider'],
    ['no schema', { target: undefined, outcome: undefined }, 'provider'],
    ['deleted', { outcome: missing({ name: 'a' }) }, 'provider'],
    ['a 404 that names nothing', { outcome: missing({}) }, 'trace'],
    ['a version that is not served', { target: undefined, instead: [] }, 'trace'],
    ['an outage', { failure: 'down' }, 'refuse down'],
  ]);
});

const update = { prior: manifestResource(one), proposed: manifestResource(two), target: custom, firstPlans: [] };

test('who plans a manifest', () => {
  const unedited = { proposed: manifestResource(one) };
  const unnamed = manifestResource(two, { unknown: ['/metadata/name'] });
  table(decidePlan, update, [
    ['an edit', {}, 'provider'],
    ['a create', { prior: undefined }, 'provider'],
    ['no edit', unedited, 'empty'],
    ['no edit, without speed-ups', { ...unedited, forSpeed: false }, 'provider'],
    ['no edit, and a coming definition', { ...unedited, forSpeed: false, isRedefined: true }, 'empty'],
    ['drift', { ...unedited, prior: manifestResource(one, { object: two }) }, 'provider'],
    ['a mark', { ...unedited, prior: manifestResource(one, { marks: { taken: { '/a': 'b' } } }) }, 'provider'],
    ['a second plan', { toRepeat: {}, instead: [] }, 'repeat'],
    ['a missing kind', { target: undefined, instead: [] }, 'open missing-kind'],
    ['a kind that cannot come', { instead: [], hopeless: error('no') }, 'refuse'],
    ['an unknown name', { proposed: unnamed }, 'open unknown-name'],
    ['an unknown name in a create', { prior: undefined, proposed: unnamed }, 'provider'],
    ['a coming definition', { isRedefined: true }, 'open schema-may-change'],
    ['a field that the schema lacks', { proposed: manifestResource(thing({ zone: 'a' })) }, 'open schema-may-change'],
    ['the same, built in', { proposed: manifestResource(thing({ zone: 'a' })), target: builtIn }, 'provider'],
  ]);
});

test("when the provider's plan stands", () => {
  const failing = (summary: string) => responseOf('plan', { diagnostics: [error(summary)] });
  const [typing, invalid] = [failing('Failed to backfill manifest'), failing('Manifest configuration incompatible')];
  table((facts) => decideAfterProvider(facts, facts.answer, facts.isServed), { ...update, isServed: true }, [
    ['a plan', { answer: responseOf('plan') }, 'provider'],
    ['a crash', { answer: 'crashed' }, 'open provider-cannot'],
    ['a crash on no edit', { answer: 'crashed', proposed: update.prior }, 'empty'],
    ['put off', { answer: responseOf('plan', { deferred: {} }) }, 'open provider-cannot'],
    ['no types', { answer: typing }, 'open provider-cannot'],
    ['no types, and no kind', { answer: typing, isServed: false }, 'provider'],
    ['an invalid manifest', { answer: invalid }, 'provider'],
    [
      'the same with an unknown value',
      { answer: invalid, proposed: manifestResource(two, { unknown: ['/spec'] }) },
      'open provider-cannot',
    ],
    ['the same during the apply', { answer: invalid, isSecond: true }, 'open provider-cannot'],
    ['no namespace', { answer: failing('Namespace required') }, 'provider'],
  ]);
});

test('who writes a manifest', () => {
  const [absent, present] = [jsonReply(404, {}), jsonReply(200, one)];
  const prior = manifestResource(two);
  table(decideApply, { planned: manifestResource(one), target: custom }, [
    ['an update', { prior }, 'provider'],
    ['an open update', { prior, isOpen: true }, 'own'],
    [
      'the same with a wait',
      { prior, isOpen: true, planned: manifestResource(one, { wait: [{ rollout: UNKNOWN }] }) },
      'provider',
    ],
    ['a create that was not looked for', {}, 'provider'],
    ['a create of what is absent', { existing: absent }, 'own'],
    ['a create of what exists', { existing: present }, 'provider'],
    ['the same, open', { existing: present, isOpen: true }, 'refuse'],
    ['no schema', { target: undefined }, 'unchecked'],
    ['the kind has not come', { failure: error('no') }, 'refuse'],
    ['no namespace', { planned: manifestResource(thing({})) }, 'refuse'],
  ]);
});
