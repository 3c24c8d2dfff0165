import { Cluster } from './cluster';
import type { Connection } from './connection';
import type { ClusterOptions } from './options';

/** Equal connections share their sockets, credentials and schemas, across provider blocks and Terraform's walks. */
export class Clusters {
  private readonly byConnection = new Map<string, Cluster>();
  private readonly all: Cluster[] = [];

  constructor(readonly options: ClusterOptions) {}

  /**
   * For one provider block in one walk. The provider is a new process each time, and runs its exec plugin again: a
   * provisioner may have logged in as someone else.
   */
  session(): (connection: Connection) => Cluster {
    const own = new Map<string, Cluster>();
    return (connection) => this.from(connection.exec || connection.tokenFile ? own : this.byConnection, connection);
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((cluster) => cluster.close()));
  }

  private from(known: Map<string, Cluster>, connection: Connection): Cluster {
    const key = JSON.stringify(connection);
    const cluster = known.get(key) ?? new Cluster(connection, this.options);
    if (!known.has(key)) this.all.push(cluster);
    known.set(key, cluster);
    return cluster;
  }
}
