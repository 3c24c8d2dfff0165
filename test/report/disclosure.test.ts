import * as assert from 'uvu/assert';
import { fromPointer } from '../../src/json/path';
import { Disclosure } from '../../src/report/disclosure';
import { literalsIn } from '../../src/terraform/hcl';
import { disclosureFor, publicWords } from '../support/disclosure';
import { test } from '../support/test';

const object = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'api' };
const at = (pointer: string, kind = 'ConfigMap') => ({ object: { ...object, kind }, path: fromPointer(pointer) });
const manifestOf = (more: object, kind = 'ConfigMap') => ({
  manifest: { apiVersion: 'v1', kind, metadata: { name: 'api', namespace: 'shop' }, ...more },
});
const shown = (disclosure: Disclosure, value: any, pointer = '/data/x') => disclosure.value(at(pointer), value, true);
const starred = (text: string) => text.replaceAll('(withheld)', '*');

test('a line shows if each of its words is in an unmarked argument, whatever its key is called', () => {
  const attributes = manifestOf({ data: { password: 'rotate-weekly', mode: 'correct-horse', x: 'db.example' } });
  const disclosure = disclosureFor('kubernetes_manifest', attributes, ['/manifest/data/mode']);
  const values = ['rotate-weekly', 'weekly.db', 'correct-horse', 'CORRECT-HORSE', btoa('correct-horse'), 'db-horse'];
  assert.equal(
    values.map((value) => starred(shown(disclosure, value, '/data/password'))),
    ['"rotate-weekly"', '"weekly.db"', '*', '*', '*', '*'],
  );
});

test('a marked value is withheld also where each of its words is public', () => {
  const attributes = manifestOf({ data: { a: 'red green', b: 'blue', pin: 'green-blue' } });
  const disclosure = disclosureFor('kubernetes_manifest', attributes, ['/manifest/data/pin']);
  assert.equal(
    ['red blue', 'red GREEN BLUE'].map((value) => starred(shown(disclosure, value))),
    ['"red blue"', '*'],
  );
});

test('the attributes that repeat the others prove nothing', () => {
  const manifest = { ...manifestOf({}), object: { data: { x: 'repeated' } } };
  const release = { name: 'api', metadata: { values: '{"x":"repeated"}' }, manifest: 'repeated' };
  assert.is(shown(disclosureFor('kubernetes_manifest', manifest), 'repeated'), '(withheld)');
  assert.is(shown(disclosureFor('helm_release', release), 'repeated'), '(withheld)');
  assert.is(shown(disclosureFor('helm_release', release, [], { chart: ['x: repeated'] }), 'repeated'), '"repeated"');
});

test('where the marks cannot be read, nothing is public', () => {
  const attributes = manifestOf({ spec: { mode: 'fast', replicas: 2 } });
  for (const [isReadable, wanted] of [
    [true, ['"fast"', '7']],
    [false, ['(withheld)', '(withheld)']],
  ]) {
    const disclosure = disclosureFor('kubernetes_manifest', attributes, [], { isReadable });
    assert.equal([shown(disclosure, 'fast', '/spec/mode'), shown(disclosure, 7, '/spec/replicas')], wanted);
  }
});

test('a live number or image shows unless that field is marked, and a Secret has no public value', () => {
  const attributes = { metadata: [{ name: 'api' }], spec: [{ replicas: '2', container: [{ image: 'own:1' }] }] };
  const texts = (...marks: string[]) => {
    const disclosure = disclosureFor('kubernetes_deployment_v1', attributes, marks);
    return [shown(disclosure, 7, '/spec/replicas'), shown(disclosure, 'hot:3', '/spec/containers/image')].map(starred);
  };
  assert.equal(texts(), ['7', '"hot:3"']);
  assert.equal(texts('/spec/0/replicas'), ['*', '"hot:3"']);
  assert.equal(texts('/spec/0/container/0/image'), ['7', '*']);
  assert.is(publicWords('open').value(at('/data/x', 'Secret'), 'open', true), '(withheld)');
});

test('a key from the code is a value, and one that was added in the cluster is a name', () => {
  const attributes = manifestOf({ data: { 'tenant-7f3a': 'on' }, binaryData: { mode: 'on' } });
  const disclosure = disclosureFor('kubernetes_manifest', attributes, ['/manifest/data']);
  const pathTo = (key: string, isAdded: boolean) =>
    disclosure.path({ ...at(`/data/${key}`), stepValues: [{ values: [] }, { values: [key], isAdded }] }, !isAdded);
  assert.equal(
    [pathTo('mode', false), pathTo('tenant-7f3a', false), pathTo('tenant-7f3a', true), pathTo('debug', true)],
    ['/data/mode', '/data/*', '/data/*', '/data/debug'],
  );
});

test('a name is withheld only if it is made of a marked value', () => {
  const named = (name: string, ...marks: string[]) => {
    const attributes = { metadata: [{ name, labels: { team: 'billing' } }] };
    return disclosureFor('kubernetes_service_v1', attributes, marks).object({ ...object, name }).name;
  };
  assert.is(named('billing-prod-api', '/metadata/0/labels/team'), 'billing-prod-api');
  assert.is(named('billing-prod-api', '/metadata/0/name'), '(withheld)');
});

test('a text of several lines shows those that differ, and withholds each line by itself', () => {
  const lines = Array.from({ length: 12 }, (_, index) => `line ${index}`);
  const [before, after] = [
    [...lines, 'key old'],
    [...lines.with(1, 'line one'), 'key new'],
  ].map((all) => all.join('\n'));
  const { diff } = publicWords(...lines, 'one key').change(at('/data/x'), before, after);
  assert.equal(starred(diff!).split('\n'), [
    '  line 0',
    '- line 1',
    '+ line one',
    '  line 2',
    '  line 3',
    '  ...',
    '  line 10',
    '  line 11',
    '- *',
    '+ *',
  ]);
});

test("a provider's error loses what is marked, and keeps the rest", () => {
  const attributes = {
    metadata: [{ name: 'billing-prod-api', labels: { team: 'billing', stage: 'prod' } }],
    spec: [{ type: 'NodePort', dsn: 'pg://u:correct-horse@db' }],
  };
  const disclosure = disclosureFor('kubernetes_service_v1', attributes, ['/spec/0/dsn', '/metadata/0/labels/stage']);
  const message = 'Service "billing-prod-api": spec.type: "NodePort" is not for prod; correct-horse is weak';
  assert.is(
    starred(disclosure.error(message, { ...object, name: 'billing-prod-api' })),
    'Service "billing-prod-api": spec.type: "NodePort" is not for *; * is weak',
  );
});

test('a write-only value is withheld in base64 too', () => {
  const state = { metadata: [{ name: 'api' }], data_wo_revision: 2 };
  const config = { ...state, data_wo: { pin: 'hunter2' } };
  const disclosure = disclosureFor('kubernetes_secret_v1', state, [], { config });
  assert.is(disclosure.error(`2 short: ${btoa('hunter2')}`, object), '2 short: (withheld)');
});

test("a server's message loses a Secret's values in each spelling, and keeps its sense", () => {
  const quote = (message: string, values: object) =>
    starred(Disclosure.NOTHING.quote({ message, object, forms: [{ apiVersion: 'v1', kind: 'Secret', ...values }] }));
  const message = `bad value first, ${btoa('first')}, "se\\"cond", ${btoa('se"cond')}, a, []byte{0x61}`;
  const values = { data: { one: btoa('first') }, stringData: { two: 'se"cond', three: 'a' } };
  assert.is(quote(message, values), 'bad value *, *, "*", *, *, *');
  assert.is(
    quote('the password correct-horse is weak for shop', { stringData: { url: 'postgres://shop:correct-horse@db/x' } }),
    'the password * is weak for shop',
  );
});

test("the server's own words stay, whatever the values hold", () => {
  const message = 'configmaps "api" already exists: spec.containers[0].ports[0].port: must be between 1 and 65535';
  const spec = {
    script: 'echo configmaps already exists in /var/lib/containers',
    env: [{ value: '0' }],
    args: ['port'],
  };
  const quote = (text: string) => Disclosure.NOTHING.quote({ message: text, object, forms: [{ spec }] });
  assert.equal([quote(message), quote('bad "port"')], [message, 'bad "(withheld)"']);
});

test("a template's error keeps only Helm's words and the chart's, and a server's no value that reads like prose", () => {
  const release = { apiVersion: 'helm.sh/v3', kind: 'Release', namespace: 'team', name: 'app' };
  const disclosure = publicWords('templates/a.yaml', 'fail "the password %s is too weak"');
  const message = 'execution error at (app/templates/a.yaml:3:14): the password drawnanew is too weak: 1234';
  assert.is(
    disclosure.quote({ message, object: release, forms: [], isOfTemplate: true }),
    'execution error at (app/templates/a.yaml:3:14): the password (withheld) is too weak: (withheld)',
  );
  const forms = [{ data: { password: 'drawnanew' } }];
  assert.is(disclosure.quote({ message: 'weak value drawnanew', object: release, forms }), 'weak value (withheld)');
});

test("a typed resource's state does not prove what someone else has set, and signs alone need proof too", () => {
  const disclosure = new Disclosure({
    unmarked: ['mine', 'theirs', '{}'],
    declared: ['mine'],
    marked: [],
    markedKeys: [],
    configured: [],
  });
  const place = { object: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'a' }, path: ['data', 'a'] };
  assert.is(disclosure.change(place, 'theirs', 'mine').before, '"theirs"');
  assert.is(disclosure.change({ ...place, manager: 'kubectl' }, 'theirs', 'mine').before, '(withheld)');
  assert.equal(disclosure.change(place, '!@#%', '{}'), { before: '(withheld)', after: '"{}"', diff: undefined });
  assert.match(disclosure.change(place, 'mine\nmine\n', 'mine\r\nmine').diff, 'Only its line breaks');
});

test("the literals of a resource's block are public before its marks are known, and nothing inside a call is", async () => {
  const text = 'resource "helm_release" "a" {\n chart = "${path.module}/absent"\n values = [sensitive("hush")]\n}';
  const literals = (await literalsIn([{ module: '', name: 'main.tf', text }])).get('helm_release')?.join();
  assert.match(literals, '/absent');
  assert.not.match(literals, 'hush');
});

test('a long word that a chart has drawn for a name is withheld, and one that it was given or has cut short is not', () => {
  const disclosure = disclosureFor('helm_release', { name: 'app', values: ['tier: production'] }, [], {
    chart: ['kind: monitoring'],
  });
  const nameOf = (name: string) =>
    disclosure.object({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name }).name;
  assert.equal(['app-production-7', 'app-monitori', 'app-drawnanew-1'].map(nameOf), [
    'app-production-7',
    'app-monitori',
    'app-*-1',
  ]);
});
