import { PARTIAL } from '../../identity/typed-kinds';
import { without } from '../../json/path';
import type { Json, Maybe } from '../../json/value';
import { objectOfResource } from '../../identity/resource';
import { jsonIn } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import { isGone } from '../../report/notes';
import { asObject } from '../../rewrite/typed/attributes';
import { findingAt } from '../../rewrite/view/finding';
import { differencesIn } from '../../rewrite/walk/differences';
import type { Handler, Needs } from '../block';
import { BOOKKEEPING } from '../typed/outcome';
import { rootOf, typedId, type FindsSchemas } from '../typed/subject';
import { tell, type Tells } from '../warnings';

/** Around a refresh that no plan follows. A summary has no changes to list then, so it lists the drift. */
export const notingDrift: Handler<'read', Tells & FindsSchemas & Needs<'command' | 'ledger'>> = async (
  request,
  forward,
  block,
) => {
  const answer = await forward(request);
  if (!block.command.refreshesOnly || !block.ledger.isRead || answer.diagnostics.some(isError)) return answer;
  const [{ typeName }, before, after] = [request, jsonIn(request.state), jsonIn(answer.state)];
  const object = before && objectOfResource(typeName, before);
  if (!object) return answer;
  const subject = { object, writer: 'drift' };
  if (!after) tell(block, subject, { notes: [isGone(object)] });

  // Manifests and releases have findings of their own.
  const isTyped =
    after && typeName.startsWith('kubernetes_') && typeName !== 'kubernetes_manifest' && !(typeName in PARTIAL);
  const live = isTyped ? block.objects.of(typedId(typeName, after)).seen?.live : undefined;
  const root = live && (await rootOf(live, block));
  if (!root) return answer;
  const inApi = (state: Maybe) => asObject(BOOKKEEPING.reduce<Json>(without, state ?? null), root.shape);
  const differences = differencesIn(inApi(before), inApi(after), root);
  tell(block, subject, {
    findings: differences.map((each) => findingAt(object, each.place, 'drift', each.before, each.after)),
  });
  return answer;
};
