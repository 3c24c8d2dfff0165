import * as assert from 'uvu/assert';
import { ClusterRecord } from '../../src/bridge/objects';
import { Ledger } from '../../src/bridge/review/ledger';
import { observed } from '../../src/bridge/review/observe';
import { jsonReply } from '../../src/cluster/api';
import { alreadyExists } from '../../src/cluster/refusal';
import { judge } from '../../src/foresight/judge';
import { dynamicValue, UNKNOWN, wrap } from '../../src/plugin/cty';
import { infer } from '../../src/plugin/cty-build';
import { attributePath, requestOf, responseOf } from '../../src/plugin/protocol';
import { Disclosure } from '../../src/report/disclosure';
import { uncheckedNotes } from '../../src/report/notes';
import { reviewOf } from '../../src/run/review';
import { seeded } from '../support/random';
import { test } from '../support/test';

const object = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'a' };
const stored = (mode: string) => ({ ...object, metadata: { name: 'a', namespace: 'team' }, data: { mode } });
const refusal = (status: number, message: string) => jsonReply(status, { kind: 'Status', message });
const REPLIES = {
  stored: jsonReply(200, stored('new')),
  invalid: refusal(422, 'ConfigMap "a" is invalid: data: Forbidden'),
  denied: refusal(400, 'admission webhook "x" denied the request'),
  overQuota: refusal(403, 'configmaps "a" is forbidden: exceeded quota: team'),
  quoting: refusal(422, 'ConfigMap "a" is invalid: data[page not found]: Invalid value: "page not found": no key'),
  exists: alreadyExists('a'),
  forbidden: refusal(403, 'configmaps is forbidden: User "x" cannot create resource'),
  early: refusal(404, 'namespaces "team" not found'),
  throttled: refusal(429, ''),
  outage: refusal(503, ''),
  none: undefined,
};
const WRITERS = ['manifest', 'typed', 'release'] as const;
const tried = (more: object): any => ({ object, forms: [], writer: 'manifest', ...more });

test('each answer means the same for a manifest, a typed resource and a release', () => {
  const rows: [keyof typeof REPLIES | object, object, string | undefined, RegExp?][] = [
    ['stored', {}, undefined],
    ['invalid', {}, 'refused', /refuses/],
    ['invalid', { isImmutable: true }, 'immutable', /refuses/],
    ['denied', { doubt: 'of a doubt' }, undefined, /of a doubt/],
    ['exists', {}, 'exists', /refuses/],
    ['exists', { replaces: true }, undefined],
    ['overQuota', { replaces: true }, undefined, /in its way/],
    ['quoting', {}, 'refused', /refuses/],
    ['forbidden', {}, undefined, /may not dry-run/],
    ['early', {}, undefined, /yet to come/],
    ['outage', {}, undefined, /503/],
  ];
  for (const writer of WRITERS)
    for (const [name, more, code, cause] of rows) {
      const { failure, effects } = judge(tried({ writer, reply: REPLIES[name as string], ...more }));
      assert.is(failure?.code, code);
      assert.match(effects[0].unchecked ?? 'checked', cause ?? /^checked$/);
    }
});

test("the server's warnings become notes, also where a gateway has joined them", () => {
  const reply = {
    ...REPLIES.stored,
    headers: { warning: String.raw`299 - "is \"old\", really", 299 - "is GrÃ¶Ã${'\x9f'}e"` },
  };
  assert.equal(
    judge(tried({ reply })).notes.map(({ warning, summary }) => `${warning} ${summary.split('warns: ')[1]}`),
    ['false is "old", really', 'false is Größe'],
  );
});

const RESOURCES: Record<string, (mode: any) => any> = {
  kubernetes_manifest: (mode) => ({ manifest: wrap(infer(stored('any'))), mode }),
  kubernetes_config_map_v1: (mode) => ({ metadata: [{ name: 'a', namespace: 'team' }], mode }),
  helm_release: (mode) => ({ name: 'a', namespace: 'team', mode }),
};

test('each write that a plan has is checked, or has a note with its cause', async () => {
  for (let seed = 1; seed <= 500; seed++) {
    const { pick } = seeded(seed);
    const [typeName, action] = [pick(Object.keys(RESOURCES)), pick(['create', 'update', 'replace'])];
    const state = pick(['routed', 'routed', 'routed', 'unknown', 'unroutable']);
    const answer = state === 'routed' ? pick([...Object.keys(REPLIES), 'not asked']) : 'not asked';
    const ledger = new Ledger(true);
    const block: any = {
      state,
      ledger,
      objects: new ClusterRecord('c'),
      command: { plansUpdates: true },
      config: {},
      switches: { foresight: pick([true, false]) },
      surroundings: { isKept: async () => false },
    };
    const [old, config] = ['old', pick(['new', UNKNOWN])].map((mode) => dynamicValue(RESOURCES[typeName](mode)));
    const plan = (prior: any, replaces: boolean, isAsked: boolean) =>
      observed(
        requestOf('plan', { typeName, prior, config }),
        async ({ noteEffects }) => {
          const live = action === 'update' ? stored('old') : undefined;
          if (isAsked) noteEffects(judge(tried({ live, reply: REPLIES[answer] })).effects);
          return responseOf('plan', { state: config, requiresReplace: replaces ? [attributePath('mode')] : [] });
        },
        block,
      );
    const prior = action === 'update' ? old : dynamicValue(null);
    if (action === 'replace') await plan(old, true, false);
    await plan(prior, false, answer !== 'not asked');

    const changes = reviewOf(ledger, [], { disclose: () => Disclosure.NOTHING, applies: false, hasSavedPlan: false });
    const notes = uncheckedNotes(changes).map(({ summary }) => summary.replace(/because .{10,}/, 'because…'));
    const wanted = answer === 'stored' ? [] : ['1 change was not checked, because…'];
    assert.equal([changes.map((each) => each.action), notes], [[action], wanted], `seed ${seed}`);
  }
});
