import { createHash } from 'node:crypto';
import { textsOfChart } from '../../helm/chart';
import { History } from '../../helm/record';
import { idOf, type ObjectRef } from '../../identity/id';
import { releaseRef } from '../../identity/resource';
import { fingerprint, isZero, textOf, type JsonObject } from '../../json/value';
import { isAttributes, plainJson, type Attributes, type Raw } from '../../plugin/cty';
import type { Needs } from '../block';
import type { ClusterRecord, ResourceKey } from '../objects';
import type { ReleaseRecord } from './known';

// The attributes of a `helm_release`.

export const RELEASE = 'helm_release';

export const textAt = (state: Attributes, name: string): string => textOf(plainJson(state[name]));

export const refOfRelease = (state: Attributes): ObjectRef =>
  releaseRef(textAt(state, 'namespace') || 'default', textAt(state, 'name'));

export function recordOf(release: ObjectRef, objects: ClusterRecord): ReleaseRecord {
  return (objects.of(idOf(release)).release ??= { told: [] });
}

/** Provider 2 has it as a list of one. */
export function metadataOf({ metadata }: Attributes): Attributes | undefined {
  const value = Array.isArray(metadata) ? metadata[0] : metadata;
  return isAttributes(value) ? value : undefined;
}

export const withMetadata = (state: Attributes, metadata: Attributes): Attributes => ({
  ...state,
  metadata: Array.isArray(state.metadata) ? [metadata] : metadata,
});

/** In milliseconds. */
export const timeoutOf = ({ timeout }: Attributes): number => Number(plainJson(timeout) ?? 300) * 1000;

export const revisionOf = (state: Attributes): number => Number(plainJson(metadataOf(state)?.revision));

export const keyOfInstall = (release: ObjectRef): ResourceKey => ({ object: idOf(release), resource: '' });

/** Two clusters may have a release of one name, and a saved plan names neither. */
export const resourceKeyOfRelease = (state: Attributes): ResourceKey => ({
  object: idOf(refOfRelease(state)),
  resource: fingerprint(['revision', 'first_deployed', 'values'].map((name) => plainJson(metadataOf(state)?.[name]))),
});

const VALUES = ['values', 'set', 'set_list', 'set_sensitive', 'set_wo_revision'];
const given = (value: Raw | undefined) => (isZero(plainJson(value)) ? null : plainJson(value));

/** A digest of the arguments that give a release its values. A state has no write-only one. */
export const digestOfValues = (state: Attributes): string =>
  createHash('sha256')
    .update(fingerprint(VALUES.map((name) => given(state[name]))))
    .digest('base64url');

export type ReadsRecords = Needs<'clusters' | 'settings' | 'env'>;

export function historyOf(release: ObjectRef, { clusters, settings, env }: ReadsRecords): History {
  const driver = settings.helm_driver ?? env.HELM_DRIVER ?? '';
  return new History(clusters.typed.ask, release, textOf(plainJson(driver)).toLowerCase());
}

/** All that a record has of its subcharts is the names of their templates. */
const sourcesIn = ({ manifest }: JsonObject) => textOf(manifest).match(/(?<=^---\n)# Source: .*/gm) ?? [];

/** The words of a record's chart are public. */
export function noteChart(record: JsonObject | undefined, { provenance }: Needs<'provenance'>): void {
  if (record) provenance.charts.push(() => [...textsOfChart(record.chart), ...sourcesIn(record)]);
}
