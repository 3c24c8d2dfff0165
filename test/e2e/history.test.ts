// HISTORIES=500 SEED=1 npm test -- history. SHRINK=0 prints every failure as it is.
import * as assert from 'uvu/assert';
import { generateHistory } from '../support/history/events';
import { play, shrink } from '../support/history/play';
import { playTyped } from '../support/history/typed';
import { test } from '../support/test';

const [HISTORIES, SEED, BATCH] = [Number(process.env.HISTORIES ?? 6), Number(process.env.SEED ?? 1), 125];

async function batch(seed: number, size: number) {
  const histories = Array.from({ length: size }, (_, index) => generateHistory(seed + index));
  const { faults, counts } = await play(histories);
  const failed = histories.flatMap((history, index) =>
    faults[index].length > 0 ? [{ seed: seed + index, history, faults: faults[index] }] : [],
  );
  console.log(`from seed ${seed}: ${size - failed.length} of ${size} agree, ${JSON.stringify(counts)}`);
  if (failed[0] && process.env.SHRINK !== '0')
    Object.assign(failed[0], await shrink(failed[0].history, failed[0].faults));
  const described = failed.map((each) => `seed ${each.seed}: ${JSON.stringify(each.history)}\n${each.faults[0]}`);
  assert.is(failed.length, 0, described.join('\n\n'));
  assert.ok(size < 6 || (counts.empty > 0 && counts.empty < counts.steps), 'the steps must hold both outcomes');
}

for (let done = 0; done < HISTORIES; done += BATCH) {
  test(`the promise holds after each step of a random history, from seed ${SEED + done}`, () =>
    batch(SEED + done, Math.min(BATCH, HISTORIES - done)));
}

test('the promise holds after each step of a random history of typed resources', async () => {
  const size = Math.max(Math.ceil(HISTORIES / 5), 4);
  const { faults, counts } = await playTyped(Array.from({ length: size }, (_, index) => SEED + index));
  console.log(`typed, from seed ${SEED}: ${size - faults.length} of ${size} agree, ${JSON.stringify(counts)}`);
  assert.is(faults.length, 0, faults.join('\n'));
  assert.ok(counts.empty > 0 && counts.empty < counts.steps, 'the steps must hold both outcomes');
});
