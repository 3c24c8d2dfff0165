import * as assert from 'uvu/assert';
import { jsonReply } from '../../src/cluster/api';
import { invalidFields, isVerdict, saysAbsent } from '../../src/cluster/refusal';
import { test } from '../support/test';

test("only the server's own validation names invalid fields", () => {
  const fieldsOf = (code: number, message: string) =>
    invalidFields(jsonReply(code, { message, details: { causes: [{ field: 'spec.selector' }] } }));
  assert.equal(fieldsOf(422, 'Deployment.apps "api" is invalid: spec.selector: field is immutable'), ['spec.selector']);
  assert.equal(fieldsOf(422, 'admission webhook "a" denied the request: Deployment.apps "api" is invalid: frozen'), []);
  assert.equal(fieldsOf(422, 'deployments.apps "api" is forbidden: ValidatingAdmissionPolicy denied request'), []);
  assert.equal(
    fieldsOf(403, 'persistentvolumeclaims "api" is forbidden: only dynamically provisioned pvc can be resized'),
    [],
  );
});

test('only a 404 that names the object is proof', () => {
  const raw = (body: string) => ({ status: 404, headers: {}, body: Buffer.from(body) });
  const replies = [
    jsonReply(404, { details: { name: 'a' } }),
    raw('k8s\0\u0012configmaps "a" not found'),
    jsonReply(404, { details: { name: 'b' } }),
    jsonReply(404, { message: 'the server could not find the requested resource', details: {} }),
    raw('404 page not found'),
    jsonReply(403, { details: { name: 'a' } }),
  ];
  assert.equal(
    replies.map((reply) => saysAbsent(reply, 'a')),
    [true, true, false, false, false, false],
  );
});

test('a denial is a verdict whatever its words and its status, and a missing namespace or right is none', () => {
  const verdicts = [
    [404, 'admission webhook "a" denied the request: issuer does not exist'],
    [422, `a "b" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'p' denied request: label not found`],
    [
      422,
      `a "b" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'p' denied request: failed to configure binding: no params found`,
    ],
    [404, 'namespaces "a" not found'],
    [403, 'a "b" is forbidden: User "c" cannot patch resource "a"'],
  ].map(([code, message]) => isVerdict(jsonReply(Number(code), { message })));
  assert.equal(verdicts, [true, true, false, false, false]);
});
