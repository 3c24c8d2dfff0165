import { isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument, type Document, type Node } from 'yaml';

export const isEmpty = (node: unknown): boolean =>
  node === null ||
  node === undefined ||
  (isScalar(node) && node.type === 'PLAIN' && /^(|~|null)$/.test(String(node.value)));

/** Reads YAML as texts, lists and maps, and refuses anything else with its line. */
export class YamlFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(
    text: string,
    private readonly name: string,
  ) {
    // The parser takes a lone CR for text, so a comment on the first line would swallow every rule.
    this.document = parseDocument(text.replace(/\r\n?/g, '\n'), {
      lineCounter: this.lines,
      prettyErrors: false,
      schema: 'failsafe',
    });
    // An unquoted `!= 1.0` is a tag and a value.
    const [error] = [
      ...this.document.errors,
      ...this.document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED'),
    ];
    if (!error) return;
    throw new Error(
      `${this.lineAt(error.pos[0])}: ${error.message}. Mend the YAML, and quote a value that starts with *, > or !.`,
    );
  }

  get root(): unknown {
    return this.document.contents;
  }

  /** The value of a key at the top, whatever else stands there. */
  at(key: string): unknown {
    return isMap(this.root) ? this.resolved(this.root.get(key, true)) : undefined;
  }

  sourceOf(node: unknown): string {
    return this.lineAt((node as Node | null)?.range?.[0]);
  }

  refusal(node: unknown, problem: string): Error {
    return new Error(`${this.sourceOf(node)}: ${problem}`);
  }

  entries(node: unknown, known: readonly string[], ifNoMap: string): Map<string, unknown> {
    if (!isMap(node)) throw this.refusal(node, ifNoMap);
    const entries = node.items.map(({ key, value }): [string, unknown] => {
      const word = isScalar(key) ? String(key.value) : '';
      if (!known.includes(word))
        throw this.refusal(key, `unknown key "${word}". The keys here are ${known.join(', ')}.`);
      if (value === null) throw this.refusal(key, `"${word}" has no value. Write it as ${word}: VALUE.`);
      return [word, this.resolved(value)];
    });
    return new Map(entries);
  }

  list(node: unknown, key: string): unknown[] {
    if (isEmpty(node)) return [];
    if (!isSeq(node))
      throw this.refusal(node, `"${key}" must be a list. Put it in [ ], or start each item with a dash.`);
    return node.items.map((item) => this.resolved(item));
  }

  text(node: unknown, key: string): string {
    if (!isScalar(node))
      throw this.refusal(node, `"${key}" must be one text, and no list or map. Quote it if it is one.`);
    if (isEmpty(node)) throw this.refusal(node, `"${key}" has no value. Give it one, or leave it out.`);
    return String(node.value);
  }

  flag(node: unknown, key: string): boolean {
    const text = this.text(node, key);
    if (!/^(true|false)$/i.test(text)) throw this.refusal(node, `"${key}" must be true or false.`);
    return /true/i.test(text);
  }

  private resolved(node: unknown): unknown {
    if (!isAlias(node)) return node;
    const target = node.resolve(this.document);
    if (!target) throw this.refusal(node, `*${node.source} names no anchor. Quote a value that starts with *.`);
    return target;
  }

  private lineAt(offset = 0): string {
    return `${this.name}:${this.lines.linePos(offset).line}`;
  }
}
