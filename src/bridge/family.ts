import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Known } from '../terraform/installed/installed';
import type { Sides } from './routing';
import type { Row } from './dispatch';
import { COMMON_ROWS, KUBERNETES_ROWS } from './rows';

/** All that differs between the providers that tfk stands before. */
export interface Family extends Known {
  /** `test/e2e/speedups.test.ts` compares tfk's own answers with these versions. */
  readonly compared: readonly string[];
  readonly sides: Sides;
  /** The rows can plan while the cluster is unknown. */
  readonly plansWithoutCluster: boolean;
  /** For a routed process. `folder` is private to the run. */
  readonly variables?: (folder: string) => NodeJS.ProcessEnv;
  readonly rows: readonly Row[];
}

export const FAMILIES: readonly Family[] = [
  {
    type: 'kubernetes',
    namespaces: ['hashicorp', 'opentofu'],
    versions: /^[23]\./,
    compared: ['2.38.0', '3.1.0'],
    sides: { manifest: 'manifest', typed: 'typed' },
    plansWithoutCluster: true,
    rows: KUBERNETES_ROWS,
  },
  {
    type: 'kubectl',
    namespaces: ['alekc', 'gavinbunney', 'hashicorp'],
    versions: /^/,
    compared: [],
    sides: { manifest: 'kubectl', typed: 'kubectl' },
    plansWithoutCluster: false,
    // It caches discovery under the home folder, by the server's address, which all routes share.
    variables: (folder) => ({ HOME: mkdtempSync(join(folder, 'home')) }),
    rows: COMMON_ROWS,
  },
];
