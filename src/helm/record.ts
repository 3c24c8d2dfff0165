import { gunzipSync } from 'node:zlib';
import { describeStatus, type Send } from '../cluster/api';
import { NAMES_ONLY } from '../cluster/discovery';
import { messageOf, type Unread } from '../errors';
import type { ObjectRef } from '../identity/id';
import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../json/value';

/** Helm keeps one record for each revision of a release, by default in a Secret. Its name is this and the revision. */
export const recordPrefixOf = ({ name }: ObjectRef): string => `sh.helm.release.v1.${name}.v`;

export const LARGEST_RECORD_MIB = 64;

export interface Revision {
  readonly number: number;
  readonly status: string;
  readonly created: string;
}

/** The records of one release. `driver` is the provider's `helm_driver`. */
export class History {
  private readonly plural?: string;

  constructor(
    private readonly ask: Send,
    readonly release: ObjectRef,
    private readonly driver: string,
  ) {
    this.plural = /^(secrets?|)$/.test(driver) ? 'secrets' : /^configmaps?$/.test(driver) ? 'configmaps' : undefined;
  }

  get isInCluster(): boolean {
    return this.plural !== undefined;
  }

  /** Oldest first. An empty list proves that the release is gone. */
  async revisions(): Promise<Revision[] | Unread> {
    const items = await this.list(`${NAMES_ONLY},application/json`);
    if (!Array.isArray(items)) return items;
    const revisions = items.map((item) => {
      const text = (...path: string[]) => textOf(valueAt(item, ['metadata', ...path]));
      return {
        number: Number(text('labels', 'version')),
        status: text('labels', 'status'),
        created: text('creationTimestamp'),
      };
    });
    return revisions.toSorted((a, b) => a.number - b.number);
  }

  async record(revision: number): Promise<{ readonly record: JsonObject } | Unread> {
    // For a label alone, the server would read every Secret of the namespace.
    const fieldSelector = `metadata.name=${recordPrefixOf(this.release)}${revision}`;
    const items = await this.list('application/json', { fieldSelector });
    if (Array.isArray(items) && items.length === 0) return { cause: 'its record has gone' };
    return Array.isArray(items) ? recordIn(items[0], this.plural === 'configmaps') : items;
  }

  /** The one that an uninstall goes by. */
  async latest(choose = (all: readonly Revision[]) => all.at(-1)): Promise<{ readonly record: JsonObject } | Unread> {
    const revisions = await this.revisions();
    if ('cause' in revisions) return revisions;
    const chosen = choose(revisions);
    return chosen ? this.record(chosen.number) : { cause: 'its record has gone' };
  }

  /** Helm itself lists them, so no other right is needed. */
  private async list(accept: string, more = {}): Promise<Json[] | Unread> {
    const { namespace, name } = this.release;
    if (!this.plural) return { cause: `its records are kept by the driver "${this.driver}"` };
    const query = new URLSearchParams({ labelSelector: `owner=helm,name=${name}`, ...more });
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/${this.plural}?${query.toString()}`;
    try {
      const reply = await this.ask({ method: 'GET', path, headers: { accept } });
      const list = reply.status === 200 ? parseObject(reply.body) : undefined;
      if (textOf(list?.kind).endsWith('List')) return itemsOf(list?.items);
      return {
        cause: `listing ${this.plural} in ${namespace} gave ${reply.status === 200 ? 'no list' : describeStatus(reply)}`,
      };
    } catch (error) {
      return { cause: messageOf(error) };
    }
  }
}

/** A record is gzipped JSON in base64, which a Secret puts into base64 once more. */
export function recordIn(object: Maybe, isConfigMap: boolean): { readonly record: JsonObject } | Unread {
  const data = textOf(valueAt(object, ['data', 'release']));
  try {
    const packed = Buffer.from(isConfigMap ? data : Buffer.from(data, 'base64').toString(), 'base64');
    const record = parseObject(gunzipSync(packed, { maxOutputLength: LARGEST_RECORD_MIB * 2 ** 20 }));
    return record ? { record } : { cause: 'its record is damaged' };
  } catch (error) {
    return {
      cause: error instanceof RangeError ? `its record is over ${LARGEST_RECORD_MIB} MiB` : 'its record is damaged',
    };
  }
}

export const installedAt = (record: JsonObject): string => textOf(valueAt(record, ['info', 'first_deployed']));
