import { Claims } from '../../src/bridge/claims';
import { Misses } from '../../src/bridge/misses';
import { OwnAnswers } from '../../src/bridge/own-answers';
import { jsonReply, statusReply } from '../../src/cluster/api';
import { combined } from '../../src/config/config';
import { dynamicValue, wrap } from '../../src/plugin/cty';
import { infer } from '../../src/plugin/cty-build';
import { providerRoute } from '../../src/proxy/provider-route';
import { Interceptions } from '../../src/reconcile/interceptions';
import { provenanceOf } from '../../src/report/evidence';
import { Report } from '../../src/report/report';
import { contextFor } from '../../src/run/context';
import { parseInvocation } from '../../src/terraform/invocation';
import { SHAPE } from './intents';

/** A cluster that gives these answers in turn: an object, a status code, or an error to throw. For faults and races. */
export function scriptedTarget(...answers: (object | number)[]) {
  const [requests, said]: string[][] = [[], []];
  const send = async ({ method, path, body }) => {
    requests.push(`${method} ${path} ${body ?? ''}`.trim());
    const answer = answers.shift() ?? 599;
    if (answer instanceof Error) throw answer;
    return typeof answer === 'number' ? statusReply(answer, 'scripted') : jsonReply(200, answer as any);
  };
  const located = { path: '/things/a', shape: SHAPE };
  const schemas = { locate: async () => located, expire() {} };
  const cluster: any = { send, ask: send, schemas, connection: { server: 'test' }, options: { requestTimeout: 1 } };
  return { ...located, cluster, reporter: new Report(false, (text) => said.push(text)), requests, said };
}

/** A routed provider block before such a cluster. */
export function scriptedBlock(target: ReturnType<typeof scriptedTarget>, { speedups = true } = {}): any {
  const [clusters, interceptions] = [{ manifest: target.cluster, typed: target.cluster }, new Interceptions()];
  const settings: any = { speedups, 'ready-wait': 1 };
  const facts = { invocation: parseInvocation(['apply'], {}), files: [], state: async () => ({ value: [] }) };
  const pass: any = {
    report: target.reporter,
    config: combined([]),
    facts,
    interrupted: new AbortController().signal,
  };
  const run = contextFor(settings, pass);
  const route = providerRoute(clusters, interceptions, run.switches);
  return {
    ...run,
    state: 'routed',
    clusters,
    interceptions,
    route,
    ownAnswers: new OwnAnswers(speedups),
    objects: run.records.of('test'),
    claims: new Claims(),
    misses: new Misses(),
    provenance: provenanceOf(''),
    untold: [],
    noteDecision() {},
    noteSeen() {},
  };
}

export const resourceOf = (manifest: any, object: any = manifest) =>
  dynamicValue({ manifest: wrap(infer(manifest)), object: wrap(infer(object)) });
