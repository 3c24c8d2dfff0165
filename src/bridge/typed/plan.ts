import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../json/value';
import { attributesIn, dynamicValue, holdsUnknown, type Attributes } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import type { Finding } from '../../rewrite/finding';
import { refOf } from '../../rewrite/intent';
import { Keeper } from '../../rewrite/typed/keep';
import type { Handler, RoutedBlock } from '../block';
import { typedExposure, recordFindings } from '../warnings';
import { judge } from './judge';
import { leftBehind } from './left-behind';
import { withoutNullIdentity } from './read';
import { rehearse } from './rehearse';
import { bytesIn } from './secret/lossy';
import { hasRules, jsonIn, keyOf, rootOf } from './subject';

export const planTyped: Handler<'plan'> = async (given, forward, block) => {
  const request = withoutNullIdentity(given);
  const { server } = block.clusters.manifest.connection;
  const [prior, config] = [attributesIn(request.prior), attributesIn(request.config)];
  const key = keyOf(request.typeName, jsonIn(prior ? request.prior : request.config));
  const own = await forward(request);
  if (!prior || !config) {
    // The object is going, or being replaced.
    const live = block.typedObjects.seen.get(key)?.live;
    if (live) block.report.retract(server, refOf(live), () => true);
    return own;
  }
  // Terraform plans again during the apply, and that plan must stay an update.
  const isFirst =
    block.typedObjects.refreshed.delete(key) || !(block.clues.applying || block.planned.has(server + key));
  block.planned.add(server + key);
  if (own.diagnostics.some(isError) || !own.legacyTypeSystem) return own;

  const changes = ({ state }: Response<'plan'>) => !isDeepStrictEqual(attributesIn(state), prior);
  const kept = changes(own) && hasRules(block) ? await withIgnoredKept(request, key, block) : undefined;
  const plan = kept ? await forward(kept.request) : own;
  if (!isFirst || plan.diagnostics.some(isError)) return plan;

  const warnings = recordFindings(block, typedExposure(block), [
    ...(kept?.findings ?? []),
    ...(await leftBehind(kept?.request ?? request, plan, block)),
  ]);
  if (!changes(plan) || plan.requiresReplace.length > 0 || holdsUnknown(config)) return withDiagnostics(plan, warnings);
  const rehearsal = await rehearse(kept?.request ?? request, plan, block).catch(() => undefined);
  return withDiagnostics(rehearsal ? await judge(request, plan, rehearsal, block) : plan, warnings);
};

/** The request, as if the configuration declared what others hold at ignored paths. Undefined if they hold nothing. */
async function withIgnoredKept(
  request: Request<'plan'>,
  key: string,
  block: RoutedBlock,
): Promise<{ request: Request<'plan'>; findings: Finding[] } | undefined> {
  const { typeName, prior: state, identity } = request;
  // Such bytes would not survive as text. The write keeps them all the same.
  if (!bytesIn(attributesIn(state, true)?.data).every(([, bytes]) => isUtf8(bytes))) return undefined;
  const { seen } = block.typedObjects;
  if (!seen.has(key))
    await block.provider.call('read', requestOf('read', { typeName, state, identity, private: request.private }));
  const live = seen.get(key)?.live;
  const root = live && hasRules(block, live) && (await rootOf(live, block));
  if (!root) return undefined;

  const config = attributesIn(request.config) ?? {};
  const keeper = new Keeper('attributes', refOf(live));
  const kept = keeper.keep(config as Json, { ...attributesIn(state), status: null }, root) as Attributes;
  if (kept === config) return undefined;
  const changed = Object.fromEntries(Object.entries(kept).filter(([name, value]) => value !== config[name]));
  const proposed = dynamicValue({ ...attributesIn(request.proposed), ...changed });
  return { request: { ...request, config: dynamicValue(kept), proposed }, findings: keeper.findings };
}
