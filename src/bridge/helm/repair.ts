import { describeStatus, messageIn, succeeded, type Reply } from '../../cluster/api';
import { messageOf } from '../../errors';
import { membersIn, type Member } from '../../helm/members';
import type { ObjectRef } from '../../identity/id';
import { fromEntries } from '../../json/build';
import { fromPointer, overlap, type Path } from '../../json/path';
import { parseObject, toText } from '../../json/text';
import { field, fieldsOf, isAbsent, textOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import { plainJson, type Attributes } from '../../plugin/cty';
import { error, type Diagnostic } from '../../plugin/diagnostics';
import { inspect } from '../../reconcile/member';
import { createAnew, rehearseRepair, writeRepair } from '../../reconcile/repair';
import { nameOf } from '../../report/describe';
import { Disclosure } from '../../report/disclosure';
import { printable } from '../../report/safe-text';
import type { Wanted } from '../../rewrite/takeover/take';
import { rulePathOf } from '../../rewrite/view/finding';
import { disclosureOf } from '../warnings';
import type { Checks } from './check';
import type { Checked } from './known';

// A plan lists its repairs in the release's `manifest`. There Terraform prints them, and any saved plan carries them.

const MARK = '(repaired)';
const ANEW = 'is made anew';
const NOBODY = 'nobody';
const TRIES = 5;

/** A saved plan lists each object so. */
export const listedAs = (object: ObjectRef) => nameOf(object, true);
const manifestIn = ({ manifest }: Attributes) => parseObject(Buffer.from(textOf(plainJson(manifest))));

/** By object: each path with the manager whose value goes. With a `disclosure`, as a plan may print them. */
export function repairsOf({ objects }: Checked, disclosure?: Disclosure): JsonObject {
  const listed = objects.map(({ object, repaired }): [string, Maybe] => {
    const taken = repaired?.filter(({ code }) => code === 'taken');
    const paths = taken?.map((finding): [string, Json] => [
      disclosure?.path(finding, !isAbsent(finding.declared)) ?? rulePathOf(finding),
      finding.manager ?? NOBODY,
    ]);
    return [listedAs(disclosure?.object(object) ?? object), paths && (paths.length > 0 ? fromEntries(paths) : ANEW)];
  });
  return fromEntries(listed);
}

/** The cluster is not known, so it may be a new one. An empty plan would leave that without the release. */
export const installIfGone = (release: ObjectRef): JsonObject => ({
  [listedAs(release)]: 'is installed, if its cluster turns out to lack it',
});

export const repairsIn = (planned: Attributes): JsonObject => fromEntries(fieldsOf(manifestIn(planned)?.[MARK]));

/** With the provider's `manifest` experiment, the attribute holds JSON already. */
export function withRepairs(planned: Attributes, repairs: JsonObject): Attributes {
  if (Object.keys(repairs).length === 0) return planned;
  return { ...planned, manifest: toText({ ...manifestIn(planned), [MARK]: repairs }) };
}

/** Makes the listed repairs, and no others, in the order in which Helm installs. Returns what went wrong. */
export async function repairRelease(
  record: JsonObject,
  release: ObjectRef,
  repairs: JsonObject,
  block: Checks,
): Promise<Diagnostic[]> {
  const errors: Diagnostic[] = [];
  const { members } = await membersIn(record, release, block.clusters.typed.ask);
  for (const member of members) {
    const listed = field(repairs, listedAs(member.object));
    const cause = listed && (await repairMember(member, release, listed, block).catch(messageOf));
    if (cause) errors.push(cannotRepair((await disclosureOf(block, release)).object(member.object), cause));
  }
  return errors;
}

export const cannotRepair = (object: ObjectRef, cause: string): Diagnostic =>
  error(
    printable(`tfk: cannot repair ${nameOf(object)}`),
    `${printable(cause)}\n\nThe next plan shows what is left to repair.`,
  );

async function repairMember(
  member: Member,
  release: ObjectRef,
  listed: Json,
  block: Checks,
): Promise<string | undefined> {
  const cluster = block.clusters.typed;
  const paths = fieldsOf(listed).map(([pointer]) => fromPointer(pointer));
  const managers = fieldsOf(listed).flatMap(([, names]) => textOf(names).split(', '));
  const isListed = (steps: Path) => paths.some((path) => overlap(path, steps));
  const wanted: Wanted = (manager, place) => managers.includes(manager) && (!place || isListed(place.steps));
  const refusal = async (reply: Reply, live?: JsonObject) => {
    const message = messageIn(reply) || describeStatus(reply);
    return (await disclosureOf(block, release)).quote({
      message,
      object: member.object,
      forms: [member.declared, live],
    });
  };
  for (let tries = 1; ; tries++) {
    const inspection = await inspect(member, cluster, block.config, wanted);
    if (inspection.kind === 'unchecked') return inspection.cause;
    if (inspection.kind === 'deleted' && listed === ANEW) {
      const reply = await createAnew(member, cluster);
      return succeeded(reply) ? undefined : refusal(reply);
    }
    if (inspection.kind !== 'compared' || listed === ANEW) return undefined;
    const repair = await rehearseRepair(inspection, wanted, ({ steps, path }) => isListed(steps ?? path));
    const reply = await writeRepair(inspection, repair);
    if (succeeded(reply)) return undefined;
    if (reply.status !== 409 || tries === TRIES) return refusal(reply, inspection.live);
  }
}
