import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { fieldsOf } from '../json/value';
import { withoutComments, type SourceFile } from './configuration';

const RESOURCE = /^[ \t\uFEFF]*resource\s+"?([\w-]+)"?\s+"?([\w-]+)"?\s*\{/m;
const BEFORE_RESOURCE = /^(?=[ \t]*resource\s[^=\n]*\{)/m;

/** Whether each resource block sets `create_before_destroy`, by its address. */
export function createBeforeDestroy(files: readonly SourceFile[]): Map<string, boolean> {
  const settings = new Map<string, boolean>();
  for (const { module, name, text } of files) {
    for (const [address, isSet] of name.endsWith('.json') ? inJson(text) : inHcl(text))
      settings.set(module + address, isSet || settings.get(module + address) === true);
  }
  return settings;
}

function inHcl(text: string): [string, boolean][] {
  return withoutComments(text)
    .split(BEFORE_RESOURCE)
    .flatMap((block): [string, boolean][] => {
      const [, type, name] = RESOURCE.exec(block) ?? [];
      return name ? [[`${type}.${name}`, /\bcreate_before_destroy\s*=\s*"?true/.test(block)]] : [];
    });
}

function inJson(text: string): [string, boolean][] {
  return fieldsOf(parseObject(Buffer.from(text))?.resource).flatMap(([type, resources]) =>
    fieldsOf(resources).map(([name, block]): [string, boolean] => [
      `${type}.${name}`,
      valueAt(block, ['lifecycle', 'create_before_destroy']) === true,
    ]),
  );
}
