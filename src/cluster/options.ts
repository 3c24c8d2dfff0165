export interface ClusterOptions {
  /** The user's own environment and folder, for exec plugins. */
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  /** Seconds. */
  readonly requestTimeout: number;
  readonly execTimeout: number;
  readonly onDryRunWithheld?: (server: string, apiVersion: string) => void;
}
