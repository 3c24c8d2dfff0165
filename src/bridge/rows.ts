import { PARTIAL } from '../identity/typed-kinds';
import { isError } from '../plugin/diagnostics';
import type { Call } from '../plugin/protocol';
import type { DynamicValue } from '../plugin/tfplugin_pb';
import type { Block, Handler, RoutedBlock } from './block';
import { row, type Row } from './dispatch';
import { gated } from './gate';
import { applyRelease } from './helm/apply';
import { validateHelmBlock } from './helm/connection';
import { judgeRelease } from './helm/judge';
import { planRelease } from './helm/plan';
import { readRelease } from './helm/read';
import { RELEASE } from './helm/resource';
import { helmSchemas } from './helm/schema';
import { applyManifest } from './manifest/apply/apply';
import { readResourceData, readResourcesData } from './manifest/data';
import { moveFromKubectl } from './manifest/move';
import { manifestSchema } from './manifest/object-setting';
import { planManifest, planWithoutCluster } from './manifest/plan/plan';
import { forProvider } from './manifest/private';
import { readManifest } from './manifest/read/read';
import { ManifestResource } from './manifest/resource';
import { upgradeManifest } from './manifest/upgrade';
import { validateManifest } from './manifest/validate';
import { judgeDelete, warnOfLosses } from './review/losses';
import { notingDrift } from './review/refreshed';
import { missManifest, validateBlock } from './routing';
import { applyTyped } from './typed/apply';
import { readTypedData } from './typed/data';
import { judgeTyped } from './typed/judge';
import { moveToSuccessor } from './typed/move';
import { applyPartial, judgePartial, planPartial } from './typed/partial';
import { planTyped, planTypedWithoutCluster } from './typed/plan';
import { readTyped } from './typed/read';
import { TYPED_SECRETS } from './typed/secret/lossy';
import { planTypedSecret } from './typed/secret/plan';
import { readSecretData, readTypedSecret } from './typed/secret/read';
import { validateOnce } from './typed/validate';
import { keepState, keepStateIfRefused } from './unknown-cluster';

/** What `outer` forwards goes through `inner`. */
function around<C extends Call>(
  outer: Handler<C, RoutedBlock>,
  inner: Handler<C, RoutedBlock>,
): Handler<C, RoutedBlock> {
  return (request, forward, block) => outer(request, (changed) => inner(changed, forward, block), block);
}

const refreshing = (read: Handler<'read', RoutedBlock>) => around(notingDrift, around(keepStateIfRefused, read));

const named = (names: string[]) => (typeName: string) => names.includes(typeName);
const [ANY, MANIFEST, SECRET] = [() => true, named(['kubernetes_manifest']), named(TYPED_SECRETS)];
const NAMESPACE = named(['kubernetes_namespace', 'kubernetes_namespace_v1']);
const TYPED = (typeName: string) => typeName.startsWith('kubernetes_') && !MANIFEST(typeName);
const ALWAYS = ['unconfigured', 'unknown', 'unroutable', 'routed'] as const;

const unmarked = (value?: DynamicValue) => ManifestResource.in(value)?.marked({}).encoded ?? value;

/** For `--no-open-plan`: a manifest that the provider cannot plan by itself fails with the provider's error. */
const onlyIfProviderCan: Handler<'plan', Block & { state: 'unknown' | 'routed' }> = async (request, forward, block) => {
  const own = await forward({ ...request, prior: unmarked(request.prior), private: forProvider(request) });
  if (own.diagnostics.some(isError)) return own;
  return block.state === 'routed'
    ? around(warnOfLosses, planManifest)(request, forward, block)
    : planWithoutCluster(request, forward, block);
};

export const COMMON_ROWS: readonly Row[] = [row(['unconfigured'], 'validateBlock', ANY, validateBlock)];

export const KUBERNETES_ROWS: readonly Row[] = [
  ...COMMON_ROWS,
  {
    ...row(ALWAYS, 'schemas', ANY, manifestSchema),
    when: ({ config, command }) => config.object === 'hidden' || command.generatesCode,
  },
  row(ALWAYS, 'move', MANIFEST, moveFromKubectl),
  row(ALWAYS, 'move', TYPED, moveToSuccessor),
  row(['unconfigured'], 'identitySchemas', ANY, async (request, forward, { ownAnswers }) =>
    ownAnswers.learn(await forward(request)),
  ),
  row(['unconfigured', 'unknown', 'routed'], 'validate', MANIFEST, validateManifest),
  row(['unconfigured', 'routed'], 'validate', TYPED, validateOnce),
  row(['unknown', 'routed'], 'upgrade', MANIFEST, upgradeManifest),

  { ...row(['unknown', 'routed'], 'plan', MANIFEST, onlyIfProviderCan), when: ({ switches }) => !switches.openPlan },
  row(['unknown'], 'read', ANY, keepState),
  row(['unknown'], 'plan', MANIFEST, planWithoutCluster),
  row(['unknown'], 'plan', TYPED, planTypedWithoutCluster),

  row(['unroutable'], 'read', MANIFEST, missManifest<'read'>),
  row(['unroutable'], 'plan', MANIFEST, missManifest<'plan'>),

  row(['routed'], 'read', MANIFEST, refreshing(readManifest)),
  row(['routed'], 'plan', MANIFEST, around(warnOfLosses, planManifest)),
  row(['routed'], 'apply', MANIFEST, around(gated<RoutedBlock>(judgeDelete), applyManifest)),
  row(['routed'], 'readData', named(['kubernetes_resource']), readResourceData),
  row(['routed'], 'readData', named(['kubernetes_resources']), readResourcesData),

  row(['routed'], 'read', SECRET, refreshing(around(readTyped, readTypedSecret))),
  row(['routed'], 'plan', SECRET, around(planTyped, planTypedSecret)),
  row(['routed'], 'readData', SECRET, around(readTypedData, readSecretData)),
  row(['routed'], 'readData', TYPED, readTypedData),
  row(['routed'], 'plan', named(Object.keys(PARTIAL)), planPartial),
  row(
    ['routed'],
    'apply',
    named(Object.keys(PARTIAL)),
    around(gated<RoutedBlock>(judgePartial), around(applyPartial, applyTyped)),
  ),
  row(['routed'], 'plan', NAMESPACE, around(warnOfLosses, planTyped)),
  row(['routed'], 'read', TYPED, refreshing(readTyped)),
  row(['routed'], 'plan', TYPED, planTyped),
  row(['routed'], 'apply', TYPED, around(gated<RoutedBlock>(judgeTyped), applyTyped)),
];

const HELM = named([RELEASE]);

export const HELM_ROWS: readonly Row[] = [
  row(ALWAYS, 'schemas', ANY, helmSchemas),
  row(['unconfigured'], 'validateBlock', ANY, validateHelmBlock),
  row(['unknown'], 'read', HELM, keepState),
  row(['unknown', 'routed'], 'plan', HELM, planRelease),
  row(['routed'], 'read', HELM, refreshing(readRelease)),
  row(['routed'], 'apply', HELM, around(gated(judgeRelease), applyRelease)),
];
