import { isDeepStrictEqual } from 'node:util';
import { attributesIn, dynamicValue, isNull, isUnknown, UNKNOWN, type Attributes } from '../../plugin/cty';
import type { Request, Response } from '../../plugin/protocol';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Forward, Needs } from '../block';
import { noteDownload } from './downloaded';
import { localPathOf } from './local-chart';
import { keyOfInstall, refOfRelease, resourceKeyOfRelease } from './resource';

// The provider works out a release's version anew in each plan. These are the cases in which that goes wrong.

type Context = Needs<'cwd' | 'objects' | 'provider'>;

function changed(value: DynamicValue | undefined, more: Attributes): DynamicValue | undefined {
  const attributes = attributesIn(value);
  return attributes ? dynamicValue({ ...attributes, ...more }) : value;
}

export async function askProvider(
  request: Request<'plan'>,
  forward: Forward<'plan'>,
  block: Context,
): Promise<Response<'plan'>> {
  const config = attributesIn(request.config);
  if (!config) return forward(request);
  noteDownload(config);
  if (isUnknown(config.version)) return withUnknownVersion(request, forward);
  if (!localPathOf(config, block)) {
    const version = versionShown(request, config, block);
    const pin = (value: DynamicValue | undefined) => changed(value, { version: version ?? null });
    return forward(version ? { ...request, config: pin(request.config), proposed: pin(request.proposed) } : request);
  }
  // With `upgrade_install`, it plans the version of the oldest revision, and then installs that of a local chart.
  if (config.upgrade_install !== true || config.version !== null || isNull(request.prior)) return forward(request);
  const [prior, proposed, given] = [request.prior, request.proposed, request.config].map((each) =>
    changed(each, { upgrade_install: false }),
  );
  const plan = await forward({ ...request, prior, proposed, config: given });
  return { ...plan, state: changed(plan.state, { upgrade_install: true }) };
}

/** It takes an unknown version for the latest one. Provider 3 then refuses that as not the configured one. */
async function withUnknownVersion(request: Request<'plan'>, forward: Forward<'plan'>): Promise<Response<'plan'>> {
  const plan = await forward({ ...request, config: changed(request.config, { version: null }) });
  const { manifest, resources } = attributesIn(plan.state) ?? {};
  // The `manifest` experiment has rendered that latest one.
  const rendered = manifest ? { manifest: UNKNOWN, ...(resources !== undefined && { resources: UNKNOWN }) } : undefined;
  return { ...plan, state: changed(plan.state, { version: UNKNOWN, metadata: UNKNOWN, ...rendered }) };
}

/** The version that the first plan has chosen, where the code leaves a choice. A newer one may have been published since. */
function versionShown(request: Request<'plan'>, config: Attributes, block: Context): string | undefined {
  const [prior, proposed = config] = [attributesIn(request.prior), attributesIn(request.proposed)];
  const key = prior ? resourceKeyOfRelease(prior) : keyOfInstall(refOfRelease(proposed));
  const plans = block.objects.firstPlans(key, block.provider).map(({ state }) => attributesIn(state) ?? {});
  const ofChart = plans.filter((plan) =>
    ['chart', 'repository'].every((name) => isDeepStrictEqual(plan[name] || null, config[name] || null)),
  );
  const [version, other] = new Set(ofChart.map((plan) => plan.version));
  const isOpen = typeof config.version !== 'string' || !/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(config.version);
  return isOpen && typeof version === 'string' && other === undefined ? version : undefined;
}
