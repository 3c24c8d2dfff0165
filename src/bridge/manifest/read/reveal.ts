import { isSecret } from '../../../identity/id';
import { toPointer, valueAt } from '../../../json/path';
import { isAbsent, type JsonObject } from '../../../json/value';
import type { Exposure } from '../../../report/disclosure';
import { safeSteps } from '../../../report/safe-text';
import type { Reveal } from '../../../rewrite/view/compare';
import { isDrift } from '../../../rewrite/view/finding';
import type { View } from '../../../rewrite/view/view';
import type { ManifestResource } from '../resource';

/** The provider plans `debug = null` as unknown, whatever it reads there. So a value that was added there is revealed too. */
export function revealsOf({ findings, reveals }: View, { manifest }: ManifestResource): Reveal[] {
  const added = findings.filter((finding) => isDrift(finding) && finding.declared === undefined);
  const nulls = added.filter(({ path }) => typeof path.at(-1) === 'string' && valueAt(manifest, path) === null);
  return [...reveals, ...nulls.map(({ path }) => ({ path, value: undefined }))];
}

/** Terraform masks a sensitive value by its path in the configuration. So a mark gives only a value that `object` would print. */
export function driftByPath({ findings }: View, exposure: Exposure): JsonObject | undefined {
  const listed = findings.filter(isDrift).map((finding) => {
    const { object, declared, live } = finding;
    const added = exposure === 'clear' && !isSecret(object) ? live : 'added';
    const what = isAbsent(live) ? 'removed' : isAbsent(declared) ? added : 'changed';
    return [toPointer(safeSteps(finding, exposure)), what ?? null] as const;
  });
  return listed.length > 0 ? Object.fromEntries(listed) : undefined;
}
