import type { Workspace } from './workspace';

/** Writes a chart. A template is text, or an object whose texts may hold template actions. */
export function writeChart(ws: Workspace, folder: string, templates: Record<string, object | string>, chart = {}) {
  ws.write(`${folder}/Chart.yaml`, { apiVersion: 'v2', name: folder.split('/').at(-1), version: '1.0.0', ...chart });
  for (const [name, template] of Object.entries(templates)) {
    const named = (object: any) => JSON.stringify({ ...object, metadata: { name, ...object.metadata } });
    ws.write(`${folder}/templates/${name}.yaml`, typeof template === 'string' ? template : named(template));
  }
}

/** Declares each release, of the chart in the folder of its name. `values` is an object. */
export function declareReleases(ws: Workspace, releases: Record<string, any>, more = {}) {
  const blocks = Object.entries(releases).map(([name, { values, ...rest }]) => [
    name,
    { name, namespace: ws.ns, chart: `./${name}`, wait: false, values: values && [JSON.stringify(values)], ...rest },
  ]);
  ws.write('releases.tf.json', { resource: { helm_release: Object.fromEntries(blocks) }, ...more });
}

export const revisionsOf = async (ws: Workspace, name: string) =>
  (await ws.kubectl('get', 'secrets', '-l', `owner=helm,name=${name}`, '-o', 'name')).split('\n').filter(Boolean)
    .length;
