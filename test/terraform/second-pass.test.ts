import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { ErrorLog } from '../../src/terraform/error-log';
import { parseInvocation } from '../../src/terraform/invocation';
import { judgeFailure } from '../../src/terraform/second-pass';
import { scratchFolder, test } from '../support/test';

const vertex = (address: string, summary: string) => `T [ERROR] vertex ${JSON.stringify(address)} error: ${summary}\n`;
const CHANGED_FILE = `T [ERROR] function file returned an inconsistent result with args: x\n${vertex('a.b["k"]', 'Error in function call')}`;

async function judge(lines: string, more = {}) {
  const path = join(scratchFolder(), 'own.log');
  writeFileSync(path, vertex('an.earlier', 'Run'));
  const log = new ErrorLog('unused', { TF_LOG: 'debug', TF_LOG_PATH: path });
  appendFileSync(path, lines);
  const clues = { deferredPlaceholder: false, changedArguments: () => false };
  const pass = {
    invocation: parseInvocation(['apply'], {}),
    logged: await log.read(),
    clues,
    interrupted: false,
    stateUnsaved: false,
  };
  return judgeFailure({ ...pass, ...more });
}

test("a known error is planned again, also from the user's own log", async () => {
  assert.is((await judge(CHANGED_FILE + vertex('a.b (expand)', 'Error in function call')))?.again, true);
});

test('an unknown error gets no word from tfk', async () => {
  for (const summary of ['Provider produced inconsistent final plan', 'Error in function call'])
    assert.is(await judge(vertex('a.b', summary)), undefined);
});

test('an interrupt, an unsaved state or another failing function rules a second pass out', async () => {
  assert.match((await judge(CHANGED_FILE, { interrupted: true }))!.message, 'because the run was interrupted');
  assert.match((await judge(CHANGED_FILE, { stateUnsaved: true }))!.message, 'because the state could not be saved');
  assert.is((await judge(CHANGED_FILE + vertex('c.d', 'Error in function call')))?.again, false);
});
