import { parseObject } from '../json/text';
import { entriesIn } from '../json/path';
import { fieldsOf, isAbsent, type Json, type JsonObject, type Maybe } from '../json/value';
import type { SourceFile } from './configuration';

/** The parser of HCL takes half a second to load. */
export async function parsed({ name, text }: SourceFile): Promise<JsonObject | undefined> {
  if (name.endsWith('.json')) return parseObject(Buffer.from(text));
  const { parse } = await import('@cdktn/hcl2json');
  return (parse(name, text) as Promise<JsonObject>).catch(() => undefined);
}

/** JSON's syntax has one block as itself, and several as a list. */
export const blocksIn = (value: Maybe): Json[] => (Array.isArray(value) ? value : isAbsent(value) ? [] : [value]);

function textsIn(value: Maybe): string[] {
  if (typeof value === 'object')
    return entriesIn(value).flatMap(([step, part]) => [
      ...(typeof step === 'string' ? textsIn(step) : []),
      ...textsIn(part),
    ]);
  const rest = String(value).replace(/\$\{[\w.]+\}/g, ' ');
  return /[$%]\{/.test(rest) ? [] : [rest];
}

/** By type, the texts that stand in its resource blocks outside any function call. Nothing can have marked those. */
export async function literalsIn(files: readonly SourceFile[]): Promise<Map<string, string[]>> {
  const literals = new Map<string, string[]>();
  for (const file of files.filter(({ text }) => /"(kubernetes_\w+|helm_release)"/.test(text)))
    for (const [type, blocks] of blocksIn((await parsed(file))?.resource).flatMap(fieldsOf))
      literals.set(type, [...(literals.get(type) ?? []), ...textsIn(blocks)]);
  return literals;
}
