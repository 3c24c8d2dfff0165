import { fromEntries, unlessEmpty } from '../../../json/build';
import { valueAt } from '../../../json/path';
import { isAbsent, type JsonObject } from '../../../json/value';
import { Disclosure } from '../../../report/disclosure';
import type { Reveal } from '../../../rewrite/view/compare';
import { isDrift, type Finding } from '../../../rewrite/view/finding';
import type { View } from '../../../rewrite/view/view';
import type { ManifestResource } from '../resource';

/** The provider plans `debug = null` as unknown, whatever it reads there. So a value that was added there is revealed too. */
export function revealsOf({ findings, reveals }: View, { manifest }: ManifestResource): Reveal[] {
  const added = findings.filter((finding) => isDrift(finding) && finding.declared === undefined);
  const nulls = added.filter(({ path }) => typeof path.at(-1) === 'string' && valueAt(manifest, path) === null);
  return [...reveals, ...nulls.map(({ path }) => ({ path, value: undefined }))];
}

/** Terraform prints a mark as it is. */
export function driftByPath(drift: readonly Finding[], disclosure: Disclosure): JsonObject | undefined {
  const listed = drift.map((finding) => {
    const { declared, live } = finding;
    const added = disclosure.shows(finding, live, true) ? live : 'added';
    const what = isAbsent(live) ? 'removed' : isAbsent(declared) ? added : 'changed';
    return [disclosure.path(finding, !isAbsent(declared)), what] as const;
  });
  return unlessEmpty(fromEntries(listed));
}
