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

/** Terraform prints a mark as it is, and always as a key that goes. So its words say what the apply does. */
export function driftByPath(drift: readonly Finding[], disclosure: Disclosure): JsonObject | undefined {
  const listed = drift.map((finding) => {
    const { declared, live } = finding;
    const isShown = !isAbsent(live) && disclosure.shows(finding, live, disclosure.shows(finding, declared));
    const value = isShown ? disclosure.value(finding, live, true).replace(/^"(.*)"$/, '$1') : undefined;
    let what = `was changed${value ? ` to ${value}` : ''}, and the apply sets it as declared`;
    if (isAbsent(live)) what = 'was removed, and the apply puts it back';
    else if (isAbsent(declared)) what = `was added${value ? ` as ${value}` : ''}, and the apply removes it`;
    return [disclosure.path(finding, !isAbsent(declared)), what] as const;
  });
  return unlessEmpty(fromEntries(listed));
}
