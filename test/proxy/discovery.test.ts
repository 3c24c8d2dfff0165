import * as assert from 'uvu/assert';
import { jsonReply } from '../../src/cluster/api';
import { withShortSchemas } from '../../src/proxy/discovery';
import { test } from '../support/test';

const SCHEMA = {
  paths: { '/things': { patch: { description: 'Patches.', parameters: [{ name: 'fieldValidation' }] } } },
  thing: { properties: { description: { type: 'string', description: 'Of the thing.' } } },
};
const answerTo = async (path, reply = jsonReply(200, SCHEMA)) =>
  (await withShortSchemas(async () => reply)({ method: 'GET', path })).body.toString();

test("Helm gets a group's schema without its descriptions, and with a field of that name", async () => {
  assert.equal(JSON.parse(await answerTo('/openapi/v3/apis/example.com/v1?hash=1')), {
    paths: { '/things': { patch: { parameters: [{ name: 'fieldValidation' }] } } },
    thing: { properties: { description: { type: 'string' } } },
  });
});

test('an object keeps its descriptions, and what is not JSON stays as it is', async () => {
  assert.equal(JSON.parse(await answerTo('/apis/example.com/v1/things/a')), SCHEMA);
  assert.is(await answerTo('/openapi/v3/api/v1', { status: 200, headers: {}, body: Buffer.from('\n3.0') }), '\n3.0');
});
