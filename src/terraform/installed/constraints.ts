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
