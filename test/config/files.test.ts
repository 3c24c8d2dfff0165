import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import * as assert from 'uvu/assert';
import { asOf, takingFrom } from '../../src/config/config';
import { folderName } from '../../src/config/folder';
import { WARNING_CODES } from '../../src/report/classes';
import { loadConfig } from '../../src/config/files';
import { parseConfig } from '../../src/config/parse';
import { TFK_VERSION } from '../../src/config/version';
import { toPointer } from '../../src/json/path';
import { scratchFolder, test } from '../support/test';
import { parse } from 'yaml';
import schema from '../../schemas/tfk.schema.json';

const matchesSchema = (text: string) => new Ajv({ allowUnionTypes: true }).validate(schema, parse(text));
const rule = (name: string) => `ignore: [{ path: /${name} }]`;

function tree(files: Record<string, string | Buffer>) {
  const root = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}
const pathsFrom = (folder: string) => loadConfig(folder).ignore.map(({ path }) => toPointer(path));

test('a version 1 file gives its rules with their lines', () => {
  const text =
    'version: 1\nignore:\n  - { group: "", kind: Secret, namespace: team-*, name: "007", path: /data/a~1b }\n';
  assert.equal(parseConfig(text, 'f').ignore, [
    { group: '', kind: 'Secret', namespace: 'team-*', name: '007', path: ['data', 'a/b'], source: 'f:3' },
  ]);
  assert.ok(matchesSchema(text));
});

test('accept, take and people are read, and the flag is a take rule', () => {
  const text =
    'accept: [{ kind: Job, reason: known }]\ntake: [{ managers: [kubectl*], path: /spec }]\npeople: [portal]';
  const { accept, take, people } = parseConfig(text, 'f');
  assert.equal(accept, [{ kind: 'Job', reason: 'known', path: [], source: 'f:1' }]);
  assert.equal(take, [{ managers: ['kubectl*'], path: ['spec'], source: 'f:2' }]);
  assert.equal([people, matchesSchema(text)], [['portal'], true]);
  assert.equal(takingFrom('helm, k9s').take?.[0].managers, ['helm', 'k9s']);
  assert.throws(() => takingFrom('helm,*'), /matches every field manager/);
});

test('an empty file, a byte order mark, CRLF and CR are fine', () => {
  for (const text of ['', '# nothing\n', '---\n', 'ignore:\n', 'ignore: []'])
    assert.equal([parseConfig(text, 'f').ignore, matchesSchema(text)], [[], true]);
  assert.equal(pathsFrom(tree({ '.tfk.yaml': '\uFEFFignore:\r\n- path: /spec/a\r\n' })), ['/spec/a']);
  assert.equal(pathsFrom(tree({ '.tfk.yaml': '# rules\rignore:\r- path: /spec/a\r' })), ['/spec/a']);
});

test('a mistake is refused with its line, and by the JSON Schema too', () => {
  const mistakes = {
    'ignores: []': 'f:1: unknown key "ignores"',
    'version: 2': 'f:1: this tfk reads version 1 only',
    'ignore:\n  path: /a': 'f:2: "ignore" must be a list',
    'ignore:\n- /a': 'f:2: a rule is a map',
    'ignore:\n- kind: A': 'f:2: the rule has no "path"',
    'ignore:\n- path: /a\n  kinds: A': 'f:3: unknown key "kinds"',
    'ignore:\n- path: /a\n  kind: [A]': 'f:3: "kind" must be one text',
    'ignore:\n- path: /a\n  namespace:': 'f:3: "namespace" has no value',
    'ignore:\n- kind: A\n  path: spec.a': 'f:3: the path "spec.a" does not start with a slash',
    'ignore:\n- path: /a//b': 'an empty step',
    'ignore:\n- path: /a~b': 'a bare ~',
    'ignore:\n- path: /a[0]': 'has brackets',
    'ignore:\n- path: /**': 'covers what identifies the object',
    'accept:\n- reason: why': 'f:2: the rule selects nothing',
    'accept:\n- until: 2030-01-31': 'f:2: the rule selects nothing',
    'accept:\n- kind: A\n  code: hand': 'f:3: "code" must be beside-write-only, ',
    'accept:\n- kind: A\n  until: 31.1.2030': 'f:3: "until" must be a day as YEAR-MONTH-DAY',
    'fail_on:\n- loss\n- los': 'f:3: each class of "fail_on" must be failure, loss, drift or unchecked',
    'fail_on: loss': 'f:1: "fail_on" must be a list',
    'fail_on:': 'f:1: "fail_on" has no value',
    'take:\n- kind: A': 'f:2: the rule has no "managers"',
    'take:\n- managers: []': 'f:2: the rule has no "managers"',
    'take:\n- managers: helm': 'f:2: "managers" must be a list',
    'take:\n- kind: A\n  managers: [helm, "**"]': 'f:3: the pattern "**" matches every field manager',
    'people: ["*"]': 'f:1: the pattern "*" matches every field manager',
  };
  for (const [text, message] of Object.entries(mistakes)) {
    assert.throws(
      () => parseConfig(text, 'f'),
      (error) => error.message.includes(message),
      text,
    );
    assert.not.ok(matchesSchema(text), text);
  }
  assert.throws(() => parseConfig('ignore:\n- path: /a\n  path: /b', 'f'), /f:3: Map keys must be unique/);
  assert.throws(() => pathsFrom(tree({ '.tfk.yaml': Buffer.from('\uFEFFignore: []', 'utf16le') })), /saved as UTF-8/);
  assert.throws(() => pathsFrom(tree({ '.tfk.yaml': '#'.repeat(2 ** 20 + 1) })), /larger than 1 MiB/);
});

test("files add up to the repository's root, and none is taken from a folder that anyone can write to", () => {
  const files = { '.tfk.yaml': rule('outside'), 'repo/.tfk.yaml': rule('root'), 'repo/a/b/.tfk.yaml': rule('near') };
  assert.equal(pathsFrom(join(tree({ ...files, 'repo/.git': '' }), 'repo/a/b')), ['/near', '/root']);
  const root = tree(files);
  chmodSync(root, 0o777);
  assert.equal(pathsFrom(join(root, 'repo/a/b')), ['/near', '/root']);
});

test('the required version is checked in every file, before any key is refused as unknown', () => {
  for (const met of ['>= 0.1', '"> 0.1, != 0.1.5, < 99"', `~> ${TFK_VERSION}`, TFK_VERSION])
    assert.is(parseConfig(`required_version: ${met.replace(/^>.*/, '"$&"')}\nstrict: true`, 'f').strict, true);
  assert.throws(() => parseConfig('required_version: latest', 'f'), /f:1: "latest" is no version constraint/);
  for (const unquoted of ['>= 0.1', '!= 0.1'])
    assert.throws(() => parseConfig(`required_version: ${unquoted}`, 'f'), /quote a value that starts with/);
  const files = { '.git': '', '.tfk.yaml': 'required_version: ">= 99.0"', 'a/.tfk.yaml': 'later: key' };
  assert.throws(() => loadConfig(join(tree(files), 'a')), /this is tfk .* ">= 99.0"/);
  const nested = { '.git': '', '.tfk.yaml': 'strict: true', 'a/.tfk.yaml': 'strict: false' };
  assert.is(loadConfig(join(tree(nested), 'a')).strict, false);
});

test('a .tfk.yml is an error that gives the right name', () => {
  const root = tree({ '.git/HEAD': '', '.tfk.yml': 'object: hidden', 'a/.tfk.yaml': '' });
  assert.throws(() => loadConfig(join(root, 'a')), /does not read \S*\.tfk\.yml\. Name it \.tfk\.yaml/);
});

test('a rule stops on its day, and the JSON Schema has the same codes', () => {
  const config = parseConfig('accept: [{ code: hand-edit, until: 2030-01-31 }]', 'f');
  const standing = (now: string) => asOf(new Date(now), config).accept.length;
  assert.equal(['2030-01-30T23:59:59Z', '2030-01-31T00:00:00Z'].map(standing), [1, 0]);
  assert.throws(() => parseConfig('accept: [{ kind: A, until: 2030-02-30 }]', 'f'), /f:1: "until" must be a day/);
  assert.equal(schema.properties.accept.items.properties.code.enum, WARNING_CODES);
});

test('a named file counts as the nearest, and a unit goes by its own folder from inside the cache', () => {
  const cache = 'live/a/.terragrunt-cache/x/y';
  const root = tree({ '.git': '', '.tfk.yaml': 'fail_on: [loss]', 'team.yaml': 'fail_on: []', [`${cache}/.git`]: '' });
  const gateWith = (named?: string) => loadConfig(join(root, cache), named).failOn;
  assert.equal([gateWith(), gateWith(join(root, 'team.yaml'))], [['loss'], []]);
  assert.equal([folderName(join(root, cache)), folderName(join(root, 'live'))], ['live/a', 'live']);
});
