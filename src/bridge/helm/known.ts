import type { Reply } from '../../cluster/api';
import { Cluster } from '../../cluster/cluster';
import type { Revision } from '../../helm/record';
import type { ObjectRef } from '../../identity/id';
import type { JsonObject } from '../../json/value';
import type { Attributes } from '../../plugin/cty';
import type { Proof } from '../../reconcile/proofs';
import type { Note } from '../../report/note';
import type { Remarks, Subject } from '../../report/report';
import type { Finding } from '../../rewrite/view/finding';
import type { Effect } from '../../rewrite/write/effect';

/** What there is to say of one object. */
export interface CheckedObject extends Remarks {
  readonly object: ObjectRef;
  /** What holds in its place if the plan repairs the object. `taken` findings, or none for one that is made anew. */
  readonly repaired?: readonly Finding[];
  readonly repair?: Effect;
  /** What that repair was worked out from. */
  readonly live?: JsonObject;
}

export interface Checked {
  readonly objects: readonly CheckedObject[];
  /** About the release itself. */
  readonly notes: readonly Note[];
  readonly proofs?: Proofs;
}

/** By the place of each document in a record's manifest. */
export type Proofs = readonly (Proof | null)[];

/** What a pass knows of one release. */
export interface ReleaseRecord {
  /** The state of the resource that has it. */
  held?: Attributes;
  refreshed?: RefreshedRelease;
  /** While the provider refreshes it: the answer that it has got. */
  reading?: { readonly cluster: Cluster; list?: Promise<Reply> };
  /** Its local chart has subcharts of which the state had no digest. */
  hasNewSubcharts?: boolean;
  /** The objects of which something has been told. */
  told: Subject[];
}

export interface RefreshedRelease {
  readonly latest?: Revision;
  readonly record?: JsonObject;
  readonly isUnfinished?: boolean;
  /** The warning that the release's values were changed outside this state. */
  readonly outside?: Note;
  readonly checked: Checked;
}
