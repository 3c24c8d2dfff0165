import { configMap, struct, times } from '../test/support/manifests';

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

export const SETS = {
  '3': { manifests: configMaps(3), runs: 7 },
  '150': { manifests: configMaps(150), runs: 1 },
  '1500': { manifests: configMaps(1500), runs: 1 },
  definitions: { manifests: (ns: string) => times(6, (index) => definition(ns, index)), runs: 1 },
};
