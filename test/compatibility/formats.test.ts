// Each folder holds what the release of that name wrote. It is never regenerated.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import * as assert from 'uvu/assert';
import { COMMANDS, OPTIONS } from '../../cmd/options';
import { parseOptions } from '../../cmd/parse';
import reportSchema from '../../schemas/report.schema.json';
import { claimFormat, Memory } from '../../src/standalone/memory';
import { unseal } from '../../src/standalone/seal';
import { scratchFolder, test } from '../support/test';

const fixture = (name: string) => join(__dirname, 'afe94b8', name);

test('every flag and variable of afe94b8 still sets the same, and has the same default', async () => {
  const sections = readFileSync(fixture('help.txt'), 'utf8').split(/^Flags of tfk (\w+):$/m);
  let checked = 0;
  for (let at = 0; at < sections.length; at += 2) {
    const command = sections[at - 1];
    const parse = (args: string[], env = {}) =>
      parseOptions(command ? COMMANDS[command] : OPTIONS, command ? `TFK_${command.toUpperCase()}` : 'TFK', args, env);
    const flags = sections[at].matchAll(
      /^ {2}(--(no-)?(\S+))(?: ([A-Z]+))? +(TFK_\w+)\r?\n.*?(?:\(default (\d+)\))?\r?$/gm,
    );
    for (const [, flag, negated, name, value, variable, usual] of flags) {
      const expected = value ? (/^(SECONDS|N)$/.test(value) ? 7 : '7') : !negated;
      assert.is((await parse(value ? [flag, '7'] : [flag]))[name], expected, flag);
      assert.is((await parse([], { [variable]: value ? '7' : '1' }))[name], expected, variable);
      if (usual || !value) assert.is((await parse([]))[name] ?? false, usual ? Number(usual) : !expected, flag);
      checked++;
    }
  }
  assert.is(checked, 22);
});

test("afe94b8's report matches today's schema", () => {
  assert.ok(new Ajv().validate(reportSchema, JSON.parse(readFileSync(fixture('report.json'), 'utf8'))));
});

test("afe94b8's proxy state folder opens, whole", async () => {
  const folder = scratchFolder();
  cpSync(fixture('proxy-state'), folder, { recursive: true });
  claimFormat(folder);
  const memory = new Memory(folder, 'https://127.0.0.1:16443', {
    notice: assert.unreachable,
    unchecked: assert.unreachable,
  });
  await memory.check();
  const team = await memory.recall('/api/v1/namespaces/afe94b8/resourcequotas/team');
  assert.equal([team?.fieldManager, team?.sealed.spec], ['Terraform', { hard: { 'requests.memory': '1.5Gi' } }]);
  const { sealed, salt } = (await memory.recall('/api/v1/namespaces/afe94b8/secrets/app'))!;
  const live = { data: { mode: btoa('on'), bundle: btoa('placeholder') } };
  assert.equal(unseal(sealed, salt, live).stringData, { bundle: 'placeholder', mode: 'on' });
});
