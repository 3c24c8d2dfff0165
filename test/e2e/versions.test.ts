import * as assert from 'uvu/assert';
import { deployment, forced, quota, secret } from '../support/manifests';
import { onEach, test } from '../support/test';
import { OLDER_KUBERNETES } from '../support/tools';
import { workspace } from '../support/workspace';

for (const setup of onEach([...OLDER_KUBERNETES.map((version) => ({ version })), { program: 'tofu' }])) {
  test(`noise is hidden and drift shows with ${JSON.stringify(setup)}`, async () => {
    const ws = await workspace(setup);
    const declare = (password: string) =>
      ws.declare({
        team: forced(quota()),
        app: secret({ stringData: { password } }),
        api: deployment({ pod: { hostNetwork: false } }),
      });
    declare('first');
    await ws.apply();
    declare('second');
    await ws.apply();
    await ws.settled();
    await ws.patch('resourcequota/team', { spec: { hard: { 'requests.memory': '3Gi' } } });
    assert.equal(await ws.changes(), ['team']);
  });
}
