import { isSecret } from '../../../identity/id';
import { infer } from '../../../plugin/cty-build';
import { manifestFor } from '../../../reconcile/adopt';
import { defaultsStay, fieldsLeftOut, secretValuesLeftOut } from '../../../report/adoption-notes';
import type { Needs } from '../../block';
import { tellNotes, type Tells } from '../../warnings';
import { findKind, type FindsKinds } from '../find-kind';
import { hasMarks } from '../marks';
import type { ManifestResource } from '../resource';

export type Generates = FindsKinds & Tells & Needs<'command' | 'config' | 'surroundings'>;

/**
 * An imported object has no manifest. If its read returns one, `-generate-config-out` writes that. Until the import is
 * applied, each later read returns the same, so that the generated code plans no update.
 */
export async function withGeneratedManifest(imported: ManifestResource, block: Generates): Promise<ManifestResource> {
  const { command } = block;
  if (imported.manifest || hasMarks(imported.marks)) return imported;
  if (!command.generatesCode && !block.surroundings.hasGeneratedCode(imported.held)) return imported;
  const { target } = await findKind(block, imported.held);
  const adopted = target && (await manifestFor(target, block.config.people).catch(() => undefined));
  if (!adopted) return imported;

  const notes = [
    ...(isSecret(target.object) ? [secretValuesLeftOut(target.object)] : []),
    ...(adopted.leftTo.length > 0 ? [fieldsLeftOut(target.object, adopted.leftTo)] : []),
    ...(adopted.isUnjudged ? [defaultsStay(target.object)] : []),
  ];
  if (command.generatesCode) tellNotes(block, notes);
  return imported.withManifest(infer(adopted.manifest));
}
