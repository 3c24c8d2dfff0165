import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
const read = (page: string) => readFileSync(join(ROOT, page), 'utf8').replaceAll('\r\n', '\n');

test('each .tfk.yaml in the manual is valid for this version', () => {
  const examples = PAGES.flatMap((page) =>
    all(read(page), /```yaml\n((?:accept|ignore|take|replace|object|required_version):[^`]*)```/g),
  );
  assert.ok(examples.length > 8);
  for (const text of examples) assert.not.equal(parseConfig(text, 'manual'), parseConfig('', 'manual'), text);
});

test('each link in the manual leads to a file, and to a heading in it', () => {
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = PAGES.flatMap((page) =>
    all(read(page), /\]\((?!https:)([^)]+)\)/g).filter((link) => {
      const [file, anchor] = link.split('#');
      const target = file ? join(dirname(page), file) : page;
      return (
        !existsSync(join(ROOT, target)) ||
        (anchor &&
          !all(read(target), /^#+ (.*)/gm)
            .map(anchorOf)
            .includes(anchor))
      );
    }),
  );
  assert.equal(broken, []);
});
