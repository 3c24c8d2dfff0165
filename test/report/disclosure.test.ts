import * as assert from 'uvu/assert';
import { fromPointer } from '../../src/json/path';
import { mayPrint } from '../../src/report/disclosure';
import { redacted } from '../../src/report/redact';
import { test } from '../support/test';

const about = (kind: string, exposure) => ({
  object: { apiVersion: 'v1', kind, namespace: 'shop', name: 'api' },
  exposure,
});

test('a value is printed only where Terraform prints it too', () => {
  const rows = [
    ['ConfigMap', '/data/mode', 'clear'],
    ['ConfigMap', '/data/password', ''],
    ['Secret', '/metadata/labels/a', ''],
    ['Pod', '/spec/containers/image', 'clear typed'],
    ['Pod', '/spec/container/resources/limits/cpu', 'clear typed'],
    ['Pod', '/spec/containers/resources', 'clear typed'],
    ['Pod', '/spec/containers/resources/claims/name', 'clear'],
    ['Pod', '/spec/replicas', 'clear typed'],
    ['Pod', '/spec/containers/env/value', ''],
    ['Pod', '/spec/hostname', 'clear'],
    ['ConfigMap', '/data/image', 'clear'],
  ];
  for (const [kind, path, wanted] of rows) {
    const allowed = ['clear', 'typed', 'hidden'].filter((exposure) =>
      mayPrint(about(kind, exposure), fromPointer(path)),
    );
    assert.is(allowed.join(' '), wanted, `${kind} ${path}`);
  }
});

test("a message loses a typed resource's values, whole or in part, and keeps its fields and names", () => {
  const forms = [
    {
      metadata: [{ name: 'api', labels: { app: 'api' } }],
      spec: [{ type: 'RollingUpdate', dsn: 'pg://u:correct-horse@db' }],
    },
  ];
  assert.is(
    redacted('api: spec.rollingUpdate may not be RollingUpdate; correct-horse is weak', {
      ...about('Deployment', 'typed'),
      forms,
    }),
    'api: spec.rollingUpdate may not be (withheld); (withheld) is weak',
  );
});

test('a write-only value is withheld in base64 too', () => {
  const forms = [{ data_wo: { pin: 'hunter2' }, data_wo_revision: 2 }];
  assert.is(redacted(`2 short: ${btoa('hunter2')}`, { ...about('Secret', 'typed'), forms }), '2 short: (withheld)');
});

test("the server's own words stay, whatever the values hold", () => {
  const message = 'configmaps "api" already exists: spec.containers[0].ports[0].port: must be between 1 and 65535';
  const spec = {
    script: 'echo configmaps already exists in /var/lib/containers',
    env: [{ value: '0' }],
    args: ['port'],
  };
  for (const exposure of ['clear', 'typed', 'hidden'])
    assert.is(redacted(message, { ...about('Pod', exposure), forms: [{ spec }] }), message);
  assert.is(redacted('bad "port"', { ...about('Pod', 'clear'), forms: [{ spec }] }), 'bad "(withheld)"');
});
