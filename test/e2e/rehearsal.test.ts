import { readFileSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { declareReleases, writeChart } from '../support/charts';
import { startControlPlane } from '../support/control-plane';
import { configMap } from '../support/manifests';
import { defer, onEach, test, until } from '../support/test';
import { CLUSTER_TYPES, NAMESPACED_TYPES } from '../support/typed';
import { cluster, workspace } from '../support/workspace';

for (const version of onEach(['2.38.0', '3.1.0'])) {
  test(`the audit log has a dry run and no write for the rehearsal of each type and of a release, on provider ${version}`, async () => {
    const { access, stop } = await startControlPlane(cluster.tools, true);
    defer(stop);
    const ws = await workspace({ access, version, providers: ['kubernetes', 'helm'] });
    const types = Object.entries({ ...NAMESPACED_TYPES, ...CLUSTER_TYPES });
    const declare = (round: string) => {
      const blocks = types.map(([type, rest]) => {
        const name =
          { api_service_v1: 'v1.a.example.com', default_service_account_v1: 'default' }[type] ??
          type.replaceAll('_', '-');
        const metadata = { name, ...(type in NAMESPACED_TYPES && { namespace: ws.ns }), labels: { round } };
        return [`kubernetes_${type}`, { it: { metadata, ...rest } }];
      });
      ws.write('main.tf.json', { resource: Object.fromEntries(blocks) });
      declareReleases(ws, { app: { values: { round } } });
    };
    writeChart(ws, 'app', {
      kept: configMap({ round: '{{ .Values.round }}' }),
      new: configMap({}, { name: '{{ .Values.round }}' }),
    });
    let read = 0;
    const writesSince = async () => {
      const mark = `mark-${read}`;
      await ws.kubectl('get', 'configmap', mark, '--ignore-not-found');
      const text = await until('the audit log', () =>
        [readFileSync(access.auditLog, 'utf8')].find((log) => log.includes(mark)),
      );
      const events = text
        .slice(read, (read = text.lastIndexOf('\n') + 1))
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      return events.filter(({ verb }) => !['get', 'list'].includes(verb)).map(({ requestURI }) => String(requestURI));
    };

    declare('one');
    await ws.apply();
    await writesSince();
    await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
    assert.equal(await writesSince(), [], 'an unchanged resource costs no dry run');

    declare('two');
    const { text } = await ws.expect(0, ws.tfk(['--strict', 'plan']));
    assert.match(text, `0 to add, ${types.length + 1} to change, 0 to destroy`);
    const writes = await writesSince();
    assert.equal(
      writes.filter((uri) => !uri.includes('dryRun=All')),
      [],
    );
    // The release adds an update, a create and its record.
    assert.is(new Set(writes.map((uri) => uri.split('?')[0])).size, types.length + 3);
    await ws.apply();
    await ws.settled();
  });
}
