import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { configMap, deployment, struct, times } from '../test/support/manifests';

const described = (index: number) => ({
  type: 'string',
  description: `Field ${index}. ${'It is described at the usual length. '.repeat(4)}`,
});
const fields = (count: number, make: (index: number) => object) => struct(times(count, make));

/** About 250 kB: the size of a definition that embeds a pod template. */
function definition(ns: string, index: number) {
  const openAPIV3Schema = struct({ spec: fields(12, () => fields(10, () => fields(10, described))) });
  const [group, plural] = [`${ns}.example.com`, `large${index}s`];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: `Large${index}`, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

const configMaps = (count: number) => (ns: string) =>
  times(count, (index) => configMap({ index: String(index) }, { name: `item-${index}`, namespace: ns }));

/** With no replicas, so that the controllers leave the two cores to what is measured. */
const deployments = (count: number) => (ns: string) =>
  times(count, (index) => {
    const container = {
      ports: [{ containerPort: 8080 }],
      env: [{ name: 'INDEX', value: String(index) }],
      resources: { limits: { cpu: '500m', memory: '256Mi' } },
    };
    return { ...deployment({ container, spec: { replicas: 0 } }), metadata: { name: `item-${index}`, namespace: ns } };
  });

const CLUSTER_WIDE =
  /^(Cluster|CustomResourceDefinition|IngressClass|PriorityClass|StorageClass|APIService|\w+WebhookConfiguration)/;

/** The YAML files in the folder `MANIFESTS`, moved into one namespace, and without what plain Terraform refuses. */
function project(ns: string) {
  const folder = process.env.MANIFESTS!;
  const texts = readdirSync(folder)
    .filter((name) => /\.ya?ml$/.test(name))
    .map((name) => readFileSync(join(folder, name), 'utf8'));
  const documents = texts.flatMap((text) =>
    parseAllDocuments(text.replace(/[$%](?=\{)/g, '$&$&')).map((each) => each.toJS()),
  );
  const kept = documents.filter((each) => each?.metadata && each.kind !== 'Namespace');
  return times(kept.length, (index) => {
    const { status: _, metadata, ...rest } = kept[index];
    return { ...rest, metadata: { ...metadata, namespace: CLUSTER_WIDE.test(rest.kind) ? undefined : ns } };
  });
}

/** Each folder in `CHARTS` is a chart. A file of its name with `.yaml` beside it has its values. */
function charts(namespace: string) {
  const folder = resolve(process.env.CHARTS!);
  const names = readdirSync(folder, { withFileTypes: true })
    .filter((each) => each.isDirectory())
    .map(({ name }) => name);
  const blocks = names.map((name) => {
    const file = join(folder, `${name}.yaml`);
    const values = existsSync(file) ? [readFileSync(file, 'utf8')] : [];
    // No pod starts here, so nothing that waits for one would end.
    return [name, { name, namespace, chart: join(folder, name), values, wait: false, disable_webhooks: true }];
  });
  return Object.fromEntries(blocks);
}

const ALL = ['plain', 'tfk', 'lean', 'kubectl'];
interface Set {
  manifests: (ns: string) => Record<string, any>;
  runs: number;
  tools: string[];
  /** Typed resources. Where they are `rehearsed`, a webhook adds a toleration to each. */
  typed?: 'unchanged' | 'rehearsed';
  /** In place of manifests: the arguments of each `helm_release`. */
  releases?: (ns: string) => Record<string, object>;
}

// Plain Terraform would take a quarter of an hour for 1,500.
export const SETS: Record<string, Set> = {
  '3': { manifests: configMaps(3), runs: 7, tools: ['plain', 'tfk', 'kubectl'] },
  '150': { manifests: configMaps(150), runs: 1, tools: ALL },
  '1500': { manifests: configMaps(1500), runs: 1, tools: ['tfk', 'kubectl'] },
  '50-deployments': { manifests: deployments(50), runs: 1, tools: ALL },
  '500-deployments': { manifests: deployments(500), runs: 1, tools: ALL },
  definitions: { manifests: (ns) => times(6, (index) => definition(ns, index)), runs: 1, tools: ALL },
  '50-typed': { manifests: deployments(50), runs: 7, tools: ['plain', 'tfk'], typed: 'unchanged' },
  '50-rehearsed': { manifests: deployments(50), runs: 1, tools: ['plain', 'tfk'], typed: 'rehearsed' },
  ...(process.env.CHARTS && { charts: { manifests: () => ({}), releases: charts, runs: 5, tools: ['plain', 'tfk'] } }),
  ...(process.env.MANIFESTS && { project: { manifests: project, runs: 1, tools: ALL } }),
};
