// TWINS=200 SEED=1000 npm test -- twin
import * as assert from 'uvu/assert';
import { test } from '../support/test';
import { playTwins } from '../support/twin/play';

const HISTORIES = Number(process.env.TWINS ?? 2);
const SEED = Number(process.env.SEED ?? 1);
const BATCH = Math.min(HISTORIES, 20);
/** Plain Terraform mostly waits for its provider's rate limit. */
const AT_ONCE = 2;

test('tfk does no harm that plain Terraform does not, whatever the history', async () => {
  const seeds = Array.from({ length: Math.ceil(HISTORIES / BATCH) }, (_, index) => SEED + index).values();
  const [faults, total] = [[] as string[], { steps: 0, compared: 0, inStep: 0 }];
  const worker = async () => {
    for (const seed of seeds) {
      const played = await playTwins(seed, BATCH);
      console.log(`seed ${seed}: ${played.faults.map(({ text }) => text).join('\n') || 'no fault'}`);
      assert.is(played.held.size, 5, `seed ${seed} held only ${[...played.held].join()}`);
      faults.push(...played.faults.map(({ text }) => text));
      for (const key of Object.keys(total)) total[key] += played.counts[key];
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  console.log(`${HISTORIES} histories, ${faults.length} faults, ${JSON.stringify(total)}`);
  assert.is(faults.length, 0, faults.join('\n'));
  assert.ok(total.compared > total.steps, 'the twins hardly agree, so little was compared');
});
