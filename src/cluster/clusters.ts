import { Cluster } from './cluster';
import type { Connection } from './connection';
import type { ClusterOptions } from './options';

/** Equal connections share their sockets, credentials and schemas, across provider blocks and Terraform's walks. */
export class Clusters {
  private readonly byConnection = new Map<string, Cluster>();

  constructor(readonly options: ClusterOptions) {}

  get(connection: Connection): Cluster {
    const key = JSON.stringify(connection);
    const cluster = this.byConnection.get(key) ?? new Cluster(connection, this.options);
    this.byConnection.set(key, cluster);
    return cluster;
  }

  async close(): Promise<void> {
    await Promise.all([...this.byConnection.values()].map((cluster) => cluster.close()));
  }
}
