import { DEFINITIONS } from '../../cluster/discovery';
import { saysAbsent } from '../../cluster/refusal';
import { hasDefinitions } from '../../helm/chart';
import { recordIn } from '../../helm/record';
import { groupOf, refOf, type ObjectRef } from '../../identity/id';
import { valueAt } from '../../json/path';
import { isZero, scalarsIn, type Json, type JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, holdsUnknown, isNull, plainJson, type Attributes } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import { secretIn } from '../../proxy/bodies';
import { collectingDefinitions } from '../../proxy/collected-definitions';
import { askingOnce } from '../../proxy/discovery';
import { readsOnly } from '../../proxy/rehearsal-route';
import { ReleaseStage, type StageOptions } from '../../proxy/release-stage';
import { objectIn } from '../../reconcile/target';
import type { Quote } from '../../report/disclosure';
import type { Note } from '../../report/note';
import { definitionStays } from '../../report/release-notes';
import { UNCHECKED, whyNoResult } from '../../report/unchecked';
import { FREE } from '../../rewrite/schema/shape';
import { covers } from '../../rewrite/walk/covers';
import type { Needs } from '../block';
import { servedGroup } from '../manifest/find-kind';
import { kindOf, neverComing } from '../manifest/missing-kind';
import { privateCopyOf, type Archive } from './downloaded';
import { localChartOf, localPathOf } from './local-chart';
import { historyOf, noteChart, recordOf, refOfRelease, type ReadsRecords } from './resource';
import { recordedValues } from './values';

export type RehearsesReleases = ReadsRecords &
  Needs<
    | 'askOnce'
    | 'config'
    | 'cwd'
    | 'folder'
    | 'interrupted'
    | 'isApplying'
    | 'objects'
    | 'provenance'
    | 'rehearseApart'
    | 'surroundings'
    | 'switches'
  >;

export type Rehearsed =
  | { readonly kind: 'unchecked'; readonly cause: string }
  /** Helm itself gives up, as on a template that fails. */
  | { readonly kind: 'refused'; readonly quote: Quote }
  | Staging;

/** A rehearsal that has come to its end, with the record and the state that the apply would leave. */
export interface Staging {
  readonly kind: 'staged';
  readonly request: Request<'apply'>;
  readonly stage: ReleaseStage;
  readonly record?: JsonObject;
  readonly state?: Attributes;
}

/**
 * `disable_webhooks` is the provider's name for running no hook. A dependency's update would write into the chart's folder.
 * Helm's validation parses the cluster's schemas only to find that the server validates by itself.
 */
const WITHOUT_SIDE_EFFECTS = {
  wait: false,
  wait_for_jobs: false,
  atomic: false,
  cleanup_on_fail: false,
  disable_webhooks: true,
  dependency_update: false,
  max_history: 0,
  disable_openapi_validation: true,
};

/** The apply that Terraform would ask for. */
export function applyOf(request: Request<'plan'>, plan: Response<'plan'>, planned: Attributes): Request<'apply'> {
  const { typeName, prior, config, identity } = request;
  const given = { typeName, prior, config, identity, private: plan.private };
  return requestOf('apply', { ...given, planned: dynamicValue(planned) });
}

export const withArguments = (request: Request<'apply'>, changed: Attributes): Request<'apply'> => ({
  ...request,
  planned: dynamicValue({ ...attributesIn(request.planned), ...changed }),
});

/** The plan has verified the archive, if that is asked for. */
const fromArchive = (chart: string): Attributes => ({ chart, repository: null, verify: false });

/** Provider 3 logs in to the registry as the state says. A real apply has a fresh login from its plan, and this process none. */
function forStage(request: Request<'apply'>, archive: Archive | undefined): Request<'apply'> {
  const changed = { ...WITHOUT_SIDE_EFFECTS, ...(archive && fromArchive(archive.path)) };
  const [prior, planned] = [attributesIn(request.prior), { ...attributesIn(request.planned), ...changed }];
  const source = Object.entries(planned).filter(([name]) => /^(chart|repository.*)$/.test(name));
  const current = prior ? dynamicValue({ ...prior, ...Object.fromEntries(source) }) : request.prior;
  return withArguments({ ...request, prior: current }, changed);
}

const archiveOf = (planned: Attributes, block: RehearsesReleases) =>
  localPathOf(planned, block) ? undefined : privateCopyOf(planned, block);

/** An apply may have brought new kinds since the last rehearsal. */
const askOf = (block: RehearsesReleases) => (block.isApplying ? askingOnce(block.clusters.typed.ask) : block.askOnce);

/** An install is first tried as if none of its objects, and nothing that it looks up, were there. */
async function onStage(request: Request<'apply'>, dryRuns: boolean, block: RehearsesReleases) {
  const ask = dryRuns ? askOf(block) : readsOnly(askOf(block));
  const planned = attributesIn(request.planned) ?? {};
  const [release, staged] = [refOfRelease(planned), forStage(request, archiveOf(planned, block))];
  // The judge of the dry runs will need its schema.
  const fetchSchema = (live: JsonObject) => void block.clusters.typed.schemas.locate(refOf(live)).catch(() => {});
  const onUpdate = dryRuns ? fetchSchema : undefined;
  async function attempt(options: StageOptions) {
    const stage = new ReleaseStage(release, ask, { ...options, onUpdate, interrupted: block.interrupted });
    const answer = await block.rehearseApart(staged, stage.send).catch(() => undefined);
    await stage.settled();
    return { stage, answer };
  }
  const { proofs = [] } = recordOf(release, block.objects).refreshed?.checked ?? {};
  if (!isNull(request.prior)) return attempt({ expected: proofs.flatMap((proof) => proof?.path ?? []) });
  const first = await attempt({ assumesAbsent: planned.upgrade_install !== true && planned.replace !== true });
  return first.stage.hasMisled ? attempt({ expected: first.stage.paths }) : first;
}

export function whyNotRehearsed(
  { config }: Request<'apply'>,
  planned: Attributes,
  block: RehearsesReleases,
): string | undefined {
  if (!block.switches.foresight) return UNCHECKED.switchedOff;
  if (holdsUnknown(attributesIn(config))) return UNCHECKED.unknownValues;
  if (!isZero(plainJson(planned.postrender))) return 'it has a post-renderer, which a plan does not run';
  // Helm would write to a database directly.
  return historyOf(refOfRelease(planned), block).isInCluster ? undefined : 'its records are not kept in the cluster';
}

/** Has the provider install or upgrade the release on a stage. Without `dryRuns`, that only tells what Helm would send. */
export async function rehearseRelease(
  request: Request<'apply'>,
  block: RehearsesReleases,
  dryRuns = true,
): Promise<Rehearsed> {
  const release = refOfRelease(attributesIn(request.planned) ?? {});
  const { stage, answer } = await onStage(request, dryRuns, block);
  if (block.interrupted.aborted) return { kind: 'unchecked', cause: 'the run was interrupted' };
  const failure = answer?.diagnostics.find(isError);
  const record = recordOn(stage);
  noteChart(record, block);
  block.provenance.secrets.push(...stage.lookups.secrets.flatMap(inBothForms));
  if (answer && !failure) return { kind: 'staged', request, stage, record, state: attributesIn(answer.state) };
  if (stage.failedRead) return { kind: 'unchecked', cause: whyNoResult(stage.failedRead) };
  if (!failure) return { kind: 'unchecked', cause: UNCHECKED.noRehearsal };
  const message = failure.detail || failure.summary;
  const isDownloaded = !localPathOf(attributesIn(request.planned) ?? {}, block);
  if (!stage.hasBeenAsked && isDownloaded && OF_DOWNLOAD.test(`${failure.summary} ${message}`))
    return { kind: 'unchecked', cause: UNCHECKED.download };
  const doubt = await doubtAbout(message, stage, block);
  if (doubt) return { kind: 'unchecked', cause: doubt };
  const forms = [await recordedValues(historyOf(release, block))];
  return {
    kind: 'refused',
    quote: { message: message.replace(/\s+/g, ' '), object: release, forms, isOfTemplate: true },
  };
}

const inBothForms = (data: Json): string[] =>
  scalarsIn(data).flatMap((text) => [text, Buffer.from(text, 'base64').toString()]);

/** Why Helm's error may not hold by the time of the apply. */
async function doubtAbout(message: string, stage: ReleaseStage, block: RehearsesReleases): Promise<string | undefined> {
  const { going, isGaining } = block.objects;
  const [, kind, name, namespace] = IN_THE_WAY.exec(message) ?? [];
  if ([...going.values()].some((each) => each.kind === kind && each.name === name && each.namespace === namespace))
    return UNCHECKED.inTheWay;
  const unserved = [...message.matchAll(UNSERVED)].map(([, each = '', version = '']) =>
    refOf({ kind: each, apiVersion: version }),
  );
  if (unserved.length > 0) {
    const mayCome = await Promise.all(
      unserved.map(async (each) => stage.defines(groupOf(each)) || mayBeDefined(each, block)),
    );
    return mayCome.includes(false) ? undefined : UNCHECKED.needsMore;
  }
  const mayBeLookedUp = stage.lookups.missed && isGaining && /template: |execution error/.test(message);
  return mayBeLookedUp ? UNCHECKED.needsMore : undefined;
}

/** Whether this apply may bring the definition of a kind that the cluster does not serve. */
async function mayBeDefined(object: ObjectRef, block: RehearsesReleases): Promise<boolean> {
  const group = await servedGroup(block, object);
  if (!group || block.objects.expects(kindOf(object))) return true;
  if (await neverComing(block, object, group)) return false;
  return block.objects.isGaining || block.surroundings.mentions(/\bprovisioner\b/);
}

function recordOn({ record }: ReleaseStage): JsonObject | undefined {
  const stored = record?.sent && secretIn(record.sent);
  const read = recordIn(stored, stored?.kind === 'ConfigMap');
  return 'record' in read ? read.record : undefined;
}

const IN_THE_WAY = /(\w+) "([^"]*)" in namespace "([^"]*)" exists and cannot be imported/;
const UNSERVED = /no matches for kind "([^"]*)" in version "([^"]*)"/g;
const OF_DOWNLOAD = /locating chart|download|fetch|registry|repo|not found/i;

/** Helm installs the definitions in `crds/`, of the chart and its subcharts, and never upgrades them. Only an install shows them. */
export async function staleDefinitions(request: Request<'apply'>, block: RehearsesReleases): Promise<Note[]> {
  const planned = attributesIn(request.planned) ?? {};
  const [cluster, release, archive] = [block.clusters.typed, refOfRelease(planned), archiveOf(planned, block)];
  const files = archive?.files ?? localChartOf(planned, block).chart?.files;
  if (files && !hasDefinitions(files)) return [];
  const found: JsonObject[] = [];
  const asNew = { ...request, prior: dynamicValue(null), identity: undefined };
  const install = forStage(withArguments(asNew, { upgrade_install: false }), archive);
  await block.rehearseApart(install, collectingDefinitions(askOf(block), found)).catch(() => {});

  const stale: ObjectRef[] = [];
  for (const definition of found) {
    const object = { ...refOf(definition), namespace: '' };
    const reply = await cluster.ask({ method: 'GET', path: `${DEFINITIONS}/${encodeURIComponent(object.name)}` });
    const live = objectIn(reply);
    const differs = live ? !covers(live.spec, definition.spec, FREE, true) : saysAbsent(reply, object.name);
    // A chart of CRDs alone has them among its templates, and does upgrade them.
    const isOfRelease = valueAt(live, ['metadata', 'annotations', 'meta.helm.sh/release-name']) !== undefined;
    if (differs && !isOfRelease && (await block.surroundings.holderOf(object)) === 'none') stale.push(object);
  }
  return stale.length > 0 ? [definitionStays(release, stale)] : [];
}
