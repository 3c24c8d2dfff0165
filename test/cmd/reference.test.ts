import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { help } from '../../cmd/help';
import { parseConfig } from '../../src/config/parse';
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

test('each .tfk.yaml in the manual is valid', () => {
  const pages = ['rules', 'recipes', 'typed'].map((name) => readFileSync(join(ROOT, 'docs', `${name}.md`), 'utf8'));
  const examples = all(pages.join(''), /```yaml\n([^`]*)```/g).map((text) => parseConfig(text, 'manual'));
  assert.ok(examples.length > 2 && examples.every(({ ignore, accept }) => ignore.length + accept.length > 0));
});
