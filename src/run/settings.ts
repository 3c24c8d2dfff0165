import type { ClusterOptions } from '../cluster/options';
import { combined, failingOn, HELM_MODES, modeIn, OBJECT_MODES, takingFrom, type Config } from '../config/config';
import { loadConfig } from '../config/files';

/** The flags that stand before the command. `cmd/options.ts` describes each. */
export interface Settings {
  readonly binary?: string;
  readonly explain: boolean;
  readonly strict?: boolean;
  readonly 'fail-on'?: string;
  readonly config?: string;
  readonly report?: string;
  readonly summary?: string;
  readonly 'take-from'?: string;
  readonly object?: string;
  readonly helm?: string;
  readonly kubeconfig: boolean;
  readonly replan: boolean;
  readonly speedups: boolean;
  readonly 'open-plan': boolean;
  readonly foresight: boolean;
  readonly 'ready-wait': number;
  readonly 'token-wait': number;
  readonly 'local-execution': boolean;
  readonly 'allow-relay-port': boolean;
  readonly 'request-timeout': number;
  readonly 'exec-timeout': number;
}

export function clusterOptions(settings: Settings, cwd: string): ClusterOptions {
  return { env: process.env, cwd, requestTimeout: settings['request-timeout'], execTimeout: settings['exec-timeout'] };
}

/** A flag beats the files. */
export function configOf(settings: Settings, cwd: string): Config {
  const modes = {
    strict: settings.strict,
    object: modeIn(OBJECT_MODES, settings.object, '--object'),
    helm: modeIn(HELM_MODES, settings.helm, '--helm'),
  };
  return combined([
    modes,
    failingOn(settings['fail-on']),
    loadConfig(cwd, settings.config),
    takingFrom(settings['take-from']),
  ]);
}
