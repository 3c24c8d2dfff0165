import { withoutComments, type SourceFile } from '../configuration';

/** The texts that have `required_providers`. An override file may lift any constraint, so its module gives none. */
export function requirementsIn(files: readonly SourceFile[]): string[] {
  const filesOf = (module: string) => files.filter((file) => file.module === module);
  const hasOverride = (module: string) => filesOf(module).some(({ name }) => /(^|_)override\.|\.tofu/.test(name));
  // The list of installed modules may have some that have left the code.
  function isCalled(module: string): boolean {
    const [, parent = '', name] = /^(.*)module\.([\w-]+)\.$/.exec(module) ?? [];
    if (!name) return module === '';
    const call = new RegExp(`^\\s*module\\s+"${name}"`, 'm');
    return isCalled(parent) && filesOf(parent).some(({ text }) => call.test(withoutComments(text)));
  }
  return files
    .filter(({ module, text }) => text.includes('required_providers') && !hasOverride(module) && isCalled(module))
    .map(({ text }) => withoutComments(text));
}

/** The version constraints that HCL or JSON files put on a provider in `required_providers`. */
export function constraintsOn(source: string, texts: readonly string[]): string[] {
  const attribute = (name: string, body: string) => new RegExp(`\\b${name}"?\\s*[=:]\\s*"([^"]*)"`).exec(body)?.[1];
  const entries = texts.flatMap(
    (text) => /required_providers"?[\s:]*\{((?:[^{}]|\{[^{}]*\})*)/.exec(text)?.[1]?.match(/\{[^{}]*\}/g) ?? [],
  );
  return (
    entries
      .filter((body) => `/${attribute('source', body)?.toLowerCase()}`.endsWith(`/${source}`))
      .flatMap((body) => attribute('version', body)?.split(',') ?? [])
      // For a provider, `~> 2` means `~> 2.0`.
      .map((constraint) => constraint.replace(/(?<=~>\s*\d+)\s*$/, '.0'))
  );
}
