import * as assert from 'uvu/assert';
import { view } from '../../src/rewrite/view/view';
import { buildWrite } from '../../src/rewrite/write/write';
import { intentOf, owned, thing } from '../support/intents';
import { test } from '../support/test';

/** Work is counted as reads of the live object, so that the test does not depend on a clock. */
function reads(size: number) {
  let count = 0;
  const counted = (value) =>
    value && typeof value === 'object'
      ? new Proxy(
          Array.isArray(value)
            ? value.map(counted)
            : Object.fromEntries(Object.entries(value).map(([key, each]) => [key, counted(each)])),
          { get: (target, key) => (count++, target[key]) },
        )
      : value;
  const indexes = Array.from({ length: size }, (_, index) => index);
  const spec = (order: number[], more = {}) => ({
    rules: order.map((index) => ({ host: `h${index}`, path: 'same', ...more })),
    containers: order.map((index) => ({ name: `c${index}`, image: 'same' })),
    settings: Object.fromEntries(order.map((index) => [`k${index}`, 'same'])),
  });
  const intent = intentOf(thing(spec(indexes)), { prior: thing(spec(indexes.slice(1))) });
  const claims = indexes.map((index) => `spec/containers/k:{"name":"c${index}"}/image`);
  const live = counted(owned(thing(spec(indexes.toReversed(), { from: 'x' })), { Terraform: claims }));
  view(intent, live, thing(spec(indexes)));
  buildWrite(intent, live);
  return count;
}

test('the work for lists and maps of 10,000 items is in proportion to their size', () => {
  assert.ok(reads(10_000) < 11 * reads(1000));
});
