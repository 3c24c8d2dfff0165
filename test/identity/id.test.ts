import * as assert from 'uvu/assert';
import { idAt, parseApiPath } from '../../src/identity/api-path';
import { idOf } from '../../src/identity/id';
import { objectOfResource } from '../../src/identity/resource';
import { test } from '../support/test';

test('an id tells clusters and groups apart, and no versions', () => {
  const route = (apiVersion: string) => ({ apiVersion, kind: 'Route', namespace: 'n', name: 'web' });
  assert.is(idOf(route('a.test/v1')), idOf(route('a.test/v2')));
  assert.is.not(idOf(route('a.test/v1')), idOf(route('b.test/v1')));
  assert.is.not(idOf(route('a.test/v1'), 'east'), idOf(route('a.test/v1'), 'west'));
});

test("a typed resource, a manifest and a request's path give one id", () => {
  const metadata = { namespace: 'n', name: 'system:a' };
  const rows = [
    ['kubernetes_daemonset', 'apps/v1', 'DaemonSet', 'daemonsets'],
    ['kubernetes_network_policy_v1', 'networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies'],
    ['kubernetes_ingress_v1', 'networking.k8s.io/v1', 'Ingress', 'ingresses'],
    [
      'kubernetes_horizontal_pod_autoscaler_v2',
      'autoscaling/v1',
      'HorizontalPodAutoscaler',
      'horizontalpodautoscalers',
    ],
    ['kubernetes_endpoints_v1', 'v1', 'Endpoints', 'endpoints'],
    ['kubernetes_default_service_account', 'v1', 'ServiceAccount', 'serviceaccounts'],
  ];
  for (const [type, apiVersion, kind, plural] of rows) {
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/n/${plural}/system%3Aa`;
    const typed = objectOfResource(type, { metadata: [metadata] })!;
    const manifest = objectOfResource('kubernetes_manifest', { manifest: { apiVersion, kind, metadata } })!;
    assert.equal([idOf(manifest), idAt(path), idAt(`${path}/status`)], [idOf(typed), idOf(typed), undefined], type);
  }
});

test('a path is read as the server reads it', () => {
  const rows = {
    '/apis/a.test/v1/namespaces/n/l2pools/main?dryRun=All': 'a.test/v1,n,l2pools,main,',
    '/api/v1/namespaces/n': 'v1,,namespaces,n,',
    '/api/v1/namespaces/n/finalize': 'v1,,namespaces,n,finalize',
    '/api/v1/namespaces/n/pods/a%2Fproxy/b': 'v1,n,pods,a,proxy/b',
    '/apis/apps/v1': 'apps/v1,,,,',
    '/openapi/v3/api/v1': ',,,,',
  };
  for (const [path, parts] of Object.entries(rows)) assert.is(Object.values(parseApiPath(path)).join(), parts);
});
