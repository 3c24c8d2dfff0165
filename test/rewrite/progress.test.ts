import * as assert from 'uvu/assert';
import { Panic } from '../../src/plugin/panic';
import { hasStalled, withoutStaleStatus } from '../../src/rewrite/view/progress';
import { test } from '../support/test';

const ready = (observedGeneration?: number) => ({
  type: 'Ready',
  status: 'True',
  ...(observedGeneration && { observedGeneration }),
});

test('a wait sees a condition unless that, or else the status, is of an earlier generation', () => {
  const seen = (status: any) =>
    (withoutStaleStatus({ metadata: { generation: 2 }, status }) as any).status.conditions[0].status;
  const statuses = [
    { conditions: [ready()] },
    { conditions: [ready(2)], observedGeneration: 1 },
    { conditions: [ready()], observedGeneration: '7d9f8c' },
    { conditions: [ready(1)], observedGeneration: 2 },
    { conditions: [ready()], observedGeneration: '1' },
  ];
  assert.equal(statuses.map(seen), ['True', 'True', 'True', 'Unknown', 'Unknown']);
  const withoutSubresource = { metadata: { generation: 3 }, status: { conditions: [ready(2)] } };
  assert.equal(withoutStaleStatus(withoutSubresource, { metadata: { generation: 2 } }), withoutSubresource);
});

test('a rollout is stuck once it has stood still for a whole wait, and scaling is none', () => {
  const metadata = { managedFields: [{ time: '2026-01-01T00:00:00Z' }] };
  const stalled = (kind: string, status: any, minutes: number, spec = {}) =>
    hasStalled({ kind, metadata, spec, status }, 600_000, Date.parse('2026-01-01T00:00:00Z') + minutes * 60_000);
  const progress = (reason: string) => ({ conditions: [{ type: 'Progressing', reason }] });
  const revisions = { currentRevision: 'a', updateRevision: 'b' };
  assert.ok(stalled('Deployment', progress('ProgressDeadlineExceeded'), 0));
  assert.ok(stalled('StatefulSet', revisions, 10));
  assert.ok(stalled('DaemonSet', { desiredNumberScheduled: 3, updatedNumberScheduled: 1 }, 10));
  assert.not.ok(stalled('Deployment', progress('ReplicaSetUpdated'), 9));
  assert.not.ok(stalled('Deployment', progress('NewReplicaSetAvailable'), 60));
  assert.not.ok(stalled('StatefulSet', revisions, 60, { updateStrategy: { type: 'OnDelete' } }));
});

test("a panic's own words are told only if they are Go's", () => {
  const panic = new Panic();
  const trace = [
    'panic: bad value MARK',
    '',
    'goroutine 1 [running]:',
    'panic({0x1})',
    '\t/go/panic.go:7 +0x1',
    'example.com/p/kubernetes.expand({0xc0})',
    '\t/src/a.go:12 +0x2',
  ];
  for (const line of ['a line of the log', ...trace]) panic.read(line);
  assert.is(panic.words, 'panic: (withheld), in kubernetes.expand at a.go:12');
});
