import * as assert from 'uvu/assert';
import { conformToWrite, learnIntent } from '../../src/standalone/learn';
import { CHANGED_VALUE, HASH_PREFIX } from '../../src/rewrite/intent/secret';
import { intentOf, owned, secretOf, thing } from '../support/intents';
import { test } from '../support/test';

const learn = (sent: object, prior: any, live: any) =>
  learnIntent({ sent: intentOf(sent, { prior }), live, served: live }).declared;

test('what the provider only repeats is not learnt, and a new declaration is', () => {
  const [prior, live] = [thing({ note: 'a' }), thing({ note: 'a', size: 3, value: 'x' })];
  assert.equal(learn(thing({ note: 'a', size: 3, value: 'y' }), prior, live).spec, { note: 'a', value: 'y' });
});

test("an item that moves keeps its own declarations, and not its neighbour's values", () => {
  const prior = thing({ containers: [{ name: 'a' }, { name: 'b', image: 'same' }] });
  const live = thing({
    containers: [
      { name: 'a', image: 'same', command: ['x'] },
      { name: 'b', image: 'same' },
    ],
  });
  const sent = thing({ containers: [{ name: 'b', image: 'same', command: ['x'] }] });
  assert.equal(learn(sent, prior, live).spec, { containers: [{ name: 'b', image: 'same' }] });
});

test("neither the echo of stringData nor a mask is learnt as a Secret's value", () => {
  const live = owned(secretOf({ data: { a: btoa('live') } }), { Terraform: ['data/a'] });
  assert.equal(
    learn(secretOf({ data: live.data, stringData: { a: 'new' } }), undefined, live),
    secretOf({ stringData: { a: 'new' } }),
  );
  for (const mask of [CHANGED_VALUE, `${HASH_PREFIX}00`]) {
    for (const sent of [{ stringData: { a: mask } }, { data: { a: btoa(mask) } }]) {
      const declared = learn(secretOf(sent), secretOf(sent), live);
      assert.equal([declared.data, declared.stringData ?? {}], [live.data, {}]);
    }
  }
});

test('an answer has more than was sent only where the plan was unknown', () => {
  const [sent, shown] = [
    intentOf(thing({ ports: [{ port: 1 }, { port: 2 }] })),
    thing({
      size: 5,
      ports: [
        { port: 1, node: 7 },
        { port: 2, node: 8 },
      ],
    }),
  ];
  assert.equal(conformToWrite({ sent }, shown).spec, shown.spec);
  assert.equal(conformToWrite({ sent, served: thing({ ports: [{ port: 1 }] }) }, shown).spec, {
    ports: [{ port: 1 }, { port: 2, node: 8 }],
  });
});
