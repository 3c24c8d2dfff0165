const partsOf = (version: string) => version.split('.').map(Number);

/** The version constraints that HCL or JSON files put on a provider in `required_providers`. */
export function constraintsOn(source: string, texts: readonly string[]): string[] {
  const attribute = (name: string, body: string) => new RegExp(`\\b${name}"?\\s*[=:]\\s*"([^"]*)"`).exec(body)?.[1];
  const entries = texts.flatMap(
    (text) => /required_providers"?[\s:]*\{((?:[^{}]|\{[^{}]*\})*)/.exec(text)?.[1]?.match(/\{[^{}]*\}/g) ?? [],
  );
  return entries
    .filter((body) => `/${attribute('source', body)?.toLowerCase()}`.endsWith(`/${source}`))
    .flatMap((body) => attribute('version', body)?.split(',') ?? []);
}

/** A constraint or a version in any other form, such as a pre-release, is not held against the provider. */
export function violates(version: string, constraint: string): boolean {
  const [, operator = '=', wanted] = /^\s*(~>|[<>!]=|[<>=])?\s*v?(\d+(?:\.\d+){0,2})\s*$/.exec(constraint) ?? [];
  if (!wanted || !/^[\d.]+$/.test(version)) return false;
  const [have, want] = [partsOf(version), partsOf(wanted)];
  const order = have.map((part, index) => part - (want[index] ?? 0)).find(Boolean) ?? 0;
  if (operator === '~>') return order < 0 || want.slice(0, -1).some((part, index) => part !== have[index]);
  if (operator === '!=') return order === 0;
  return !operator.includes(order === 0 ? '=' : order < 0 ? '<' : '>');
}
