import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { help } from '../../cmd/help';
import { parseIgnoreFile } from '../../src/config/ignore-file';
import { ROOT } from '../support/process';
import { test } from '../support/test';

const reference = readFileSync(join(ROOT, 'docs', 'reference.md'), 'utf8');
const all = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map((match) => match.slice(1).filter(Boolean).join(' ').trim());

test('the reference lists the flags, variables and defaults of --help, in the same order', () => {
  const inHelp = all(help(), /^ {2}(--\S+(?: [A-Z]+)?) *(TFK_\w+)?\n.*?(\(default \d+\))?$/gm);
  assert.ok(inHelp.length > 20);
  assert.equal(all(reference, /^\| `(--[^`]+)` +\| (?:`(TFK_\w+)`)? +\|.*?(\(default \d+\))? +\|$/gm), inHelp);
});

test('the reference lists the commands of --help', () => {
  assert.equal(all(reference, /^\| `tfk \[flags\] (\S+?)[` ]/gm), all(help(), /^ {2}tfk \[flags\] (\S+)/gm));
});

test("the reference's .tfk.yaml is valid", () => {
  assert.is(parseIgnoreFile(all(reference, /```yaml\n([^`]*)```/g)[0], 'reference').length, 2);
});
