// ROUNDS=2000 SEED=1 npm test differential
import { isDeepStrictEqual } from 'node:util';
import * as assert from 'uvu/assert';
import { apiClient, pathOf } from '../support/api';
import { disturb, generateManifest } from '../support/generate';
import { forced, WIDGET } from '../support/manifests';
import { seeded } from '../support/random';
import { test } from '../support/test';
import { workspace } from '../support/workspace';

const [ROUNDS, SEED, BATCH] = [Number(process.env.ROUNDS ?? 20), Number(process.env.SEED ?? 1), 100];

const content = ({ metadata, status: _, ...rest }) => ({ ...rest, finalizers: metadata.finalizers });

/** A Secret as `data`, the form in which an apply can be compared with it. */
function stored({ stringData, ...manifest }: any) {
  const folded = Object.entries(stringData ?? {}).map(([key, value]) => [key, btoa(value as string)]);
  return stringData ? { ...manifest, data: { ...manifest.data, ...Object.fromEntries(folded) } } : manifest;
}

async function batch(seed: number, size: number) {
  const ws = await workspace();
  const api = apiClient(ws.access);
  const widget = await ws.define('Widget', WIDGET);
  let rounds = Array.from({ length: size }, (_, index) => {
    const random = seeded(seed + index);
    const [name, manifest] = [`seed-${seed + index}`, generateManifest(random, widget)];
    manifest.metadata = { ...manifest.metadata, name };
    return {
      name,
      manifest,
      random,
      path: pathOf(manifest, ws.ns, name),
      before: undefined as any,
      changes: false,
      refused: false,
    };
  });
  // Another timeout makes Terraform apply each manifest again, whatever the plan says of the object.
  const declare = (update: string) =>
    ws.declare(
      Object.fromEntries(rounds.map(({ name, manifest }) => [name, { ...forced(manifest), timeouts: { update } }])),
    );
  declare('1m');
  await ws.apply();

  for (const round of rounds) {
    const { random, path, manifest } = round;
    for (let [wanted, tries] = [random.pick([1, 1, 1, 2]), 0]; wanted > 0 && tries < 10; tries++) {
      const { body: live } = await api('GET', path);
      const { ok, body } = await api(
        'PUT',
        `${path}?fieldManager=${random.pick(['operator', 'kubectl-edit'])}`,
        disturb(live, random),
      );
      if (ok && !isDeepStrictEqual(content(body), content(live))) wanted--;
    }
    round.before = content((await api('GET', path)).body);
    const bare = await api('PATCH', `${path}?fieldManager=Terraform&force=true&dryRun=All`, stored(manifest));
    round.refused = !bare.ok;
    round.changes = !bare.ok || !isDeepStrictEqual(content(bare.body), round.before);
  }
  const shown = await ws.changes();
  const describe = ({ name, manifest, before }) =>
    `${name}\ndeclared ${JSON.stringify(manifest)}\nlive ${JSON.stringify(before)}`;
  const wrong = rounds.filter(({ name, changes }) => shown.includes(name) !== changes);
  assert.is(
    wrong.length,
    0,
    `the plan and a bare server-side apply disagree:\n${wrong.map((round) => `${round.changes ? 'hidden' : 'shown'}: ${describe(round)}`).join('\n')}`,
  );

  // Where the disturbance makes the manifest invalid, the plan has shown it, and there is nothing to apply.
  const refused = rounds.filter((round) => round.refused);
  if (refused.length > 0)
    await ws.expect(0, ws.tfk(['state', 'rm', ...refused.map(({ name }) => `kubernetes_manifest.${name}`)]));
  rounds = rounds.filter((round) => !round.refused);
  declare('2m');
  await ws.apply();
  for (const round of rounds) {
    const changed = !isDeepStrictEqual(content((await api('GET', round.path)).body), round.before);
    assert.is(changed, shown.includes(round.name), `the plan and the real apply disagree: ${describe(round)}`);
  }
  assert.equal(await ws.changes(), []);
  console.log(
    `seeds ${seed} to ${seed + size - 1}: ${shown.length} shown (${refused.length} refused), ${size - shown.length} hidden`,
  );
  assert.ok(size < 20 || (shown.length > 0 && shown.length < size), 'the rounds must hold both outcomes');
}

for (let done = 0; done < ROUNDS; done += BATCH) {
  test(`a plan shows a difference exactly when an apply changes the object, from seed ${SEED + done}`, () =>
    batch(SEED + done, Math.min(BATCH, ROUNDS - done)));
}
