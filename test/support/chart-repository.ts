import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { create } from 'tar';
import { writeChart } from './charts';
import { listen } from './servers';
import type { Workspace } from './workspace';

/** A chart repository on loopback, with the one chart `app`. `others` are more entries for its index. */
export async function repository(ws: Workspace, templates: Record<string, object | string>) {
  const entries: object[] = [];
  const repo = { log: [] as string[], password: undefined as string | undefined, others: {} };
  const server = createServer(({ url = '', headers }, response) => {
    if (repo.password && headers.authorization !== `Basic ${btoa(`ci:${repo.password}`)}`)
      return response.writeHead(401).end();
    repo.log.push(url);
    if (url === '/index.yaml')
      return response.end(JSON.stringify({ apiVersion: 'v1', entries: { ...repo.others, app: entries } }));
    return response.end(readFileSync(ws.path(`${folder}${url}`)));
  });
  const { port } = await listen(server);
  const folder = `../published-${port}`;
  function publish(version: string) {
    const file = `app-${version}.tgz`;
    writeChart(ws, `${folder}/app`, templates, { version });
    create({ sync: true, gzip: true, cwd: ws.path(folder), file: ws.path(`${folder}/${file}`) }, ['app']);
    entries.push({ apiVersion: 'v2', name: 'app', version, urls: [file] });
  }
  return Object.assign(repo, { url: `http://127.0.0.1:${port}`, folder, publish });
}
