import * as assert from 'uvu/assert';
import { attributesIn, dynamicValue, toJson, UNKNOWN, unwrap, wrap, type Type, type Value } from '../../src/plugin/cty';
import { infer } from '../../src/plugin/cty-build';
import { fillUnknowns, withForecasts, withJsonAt } from '../../src/plugin/cty-edit';
import { frame } from '../../src/plugin/grpc';
import { Client, requestIn } from '../../src/plugin/protocol';
import { test } from '../support/test';

const objectType = (attributes: Record<string, Type>): Type => ['object', attributes];

test('numbers survive msgpack, and other protobuf fields keep their bytes', async () => {
  const value: Value = {
    type: objectType({ big: 'number', tenth: 'number', text: 'string' }),
    raw: { big: 9007199254740993n, tenth: '0.1', text: '0.1' },
  };
  // Field 15, which tfk does not know, holds "x".
  const unknown = [0x7a, 1, 0x78];
  const request = requestIn('configure', frame(Buffer.from(unknown)));
  const client = new Client(5, async (_, body) => ((sent = body), { status: '0', body: frame(Buffer.alloc(0)) }));
  let sent = Buffer.alloc(0) as Buffer;
  await client.call('configure', { ...request, config: dynamicValue({ manifest: wrap(value) }) });
  assert.equal(toJson(unwrap(attributesIn(requestIn('configure', sent).config)?.manifest)), {
    big: 9007199254740993n,
    tenth: 0.1,
    text: '0.1',
  });
  assert.equal([...sent.subarray(-3)], unknown);
});

test('a result keeps what was planned, and takes the unknowns in their planned types', () => {
  const type = objectType({
    known: 'string',
    port: 'string',
    struct: objectType({ a: 'bool' }),
    misfit: ['tuple', ['string']],
    list: ['list', 'string'],
  });
  const raw = { known: 'planned', port: UNKNOWN, struct: UNKNOWN, misfit: UNKNOWN, list: ['a', UNKNOWN, 'b'] };
  const filled = fillUnknowns(
    { type, raw },
    { known: 'live', port: 80, misfit: ['a', 'b'], list: ['a', 'b'], extra: 1 },
  );
  assert.equal(filled, { known: 'planned', port: '80', struct: { a: null }, misfit: null, list: ['a', null, 'b'] });
});

test('an edit changes only the types on its path', () => {
  const list: Type = ['list', objectType({ a: 'number' })];
  const value: Value = {
    type: objectType({ edited: list, kept: list }),
    raw: { edited: [{ a: 1 }], kept: [{ a: 1 }] },
  };
  const edited = withJsonAt(value, ['edited', 0, 'b'], 'x');
  assert.equal(edited.type, objectType({ edited: infer([{ a: 1, b: 'x' }]).type, kept: list }));
  assert.equal(toJson(withJsonAt(edited, ['edited', 0, 'a'], undefined)), { edited: [{ b: 'x' }], kept: [{ a: 1 }] });
  assert.equal(withForecasts(value, [{ path: ['kept', 0, 'a'] }]), { edited: [{ a: 1 }], kept: [{ a: UNKNOWN }] });
});
