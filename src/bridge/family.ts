import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster } from '../cluster/cluster';
import type { Config } from '../config/config';
import type { Attributes } from '../plugin/cty';
import { Client } from '../plugin/protocol';
import type { Route } from '../proxy/route';
import type { Known } from '../terraform/installed/installed';
import type { Row } from './dispatch';
import { forPostRenderer, helmConnecting } from './helm/connection';
import { helmRoute } from './helm/route';
import { ClusterRecord } from './objects';
import { atTheTop, type Connecting, type Readers } from './routing';
import { COMMON_ROWS, HELM_ROWS, KUBERNETES_ROWS } from './rows';

/** All that differs between the providers that tfk stands before. */
export interface Family extends Known {
  /** The versions in whose place tfk answers for speed. `test/e2e/speedups.test.ts` compares it with them. */
  readonly compared?: RegExp;
  readonly sides: Readers;
  readonly connecting: (block: Attributes, provider: Client) => Connecting | Promise<Connecting>;
  /** In place of the route on which tfk rewrites and waits. */
  readonly route?: (cluster: Cluster, objects: ClusterRecord, speedups: boolean) => Route;
  /** Where tfk has to leave it alone, that is no warning. */
  readonly isOptional?: boolean;
  /** The rows can plan while the cluster is unknown. */
  readonly plansWithoutCluster: boolean;
  /** For a routed process. `folder` is private to the run. */
  readonly variables?: (folder: string, env: NodeJS.ProcessEnv) => NodeJS.ProcessEnv;
  readonly rows: readonly Row[];
}

const FAMILIES: readonly Family[] = [
  {
    type: 'kubernetes',
    namespaces: ['hashicorp', 'opentofu'],
    versions: /^[23]\./,
    // From 3.0.0 to 3.2.1, the provider's manifest code has changed only the severity of errors in a provider block.
    compared: /^(2\.38\.0|3\.[01]\.\d+|3\.2\.[01])$/,
    sides: { manifest: 'manifest', typed: 'typed' },
    connecting: atTheTop,
    plansWithoutCluster: true,
    rows: KUBERNETES_ROWS,
  },
  {
    type: 'kubectl',
    namespaces: ['alekc', 'gavinbunney', 'hashicorp'],
    versions: /^/,
    sides: { manifest: 'kubectl', typed: 'kubectl' },
    connecting: atTheTop,
    plansWithoutCluster: false,
    // The kubectl provider caches discovery under the home folder, by the server's address, which all routes share.
    variables: (folder) => ({ HOME: mkdtempSync(join(folder, 'home')) }),
    rows: COMMON_ROWS,
  },
  {
    type: 'helm',
    namespaces: ['hashicorp', 'opentofu'],
    versions: /^[23]\./,
    sides: { manifest: 'helm', typed: 'helm' },
    connecting: helmConnecting,
    route: helmRoute,
    isOptional: true,
    plansWithoutCluster: true,
    variables: (_, env) => forPostRenderer(env),
    rows: HELM_ROWS,
  },
];

export const familiesUnder = ({ helm }: Pick<Config, 'helm'>): readonly Family[] =>
  FAMILIES.filter(({ type }) => type !== 'helm' || helm !== 'off');
