// What each batch of histories holds beside its stories: data that a correction could cost. It shares the stories' runs.
import { writeChart } from '../charts';
import type { Workspace } from '../workspace';
import type { Fault, Side } from './compare';

const CLAIM = `{{- if .Values.claim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: {{ .Release.Name }} }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
{{- end }}`;
const LOGIN = `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }}-login }
data: { password: "{{ .Values.password }}"{{ if .Values.invalid }}, no spaces: x{{ end }} }`;

const TOKEN = 'a password that an upgrade for a new token would draw anew';
const RANDOM = `apiVersion: v1
kind: ConfigMap
metadata: { name: rotated }
data: { password: "{{ randAlpha 12 }}" }`;

const claimIn = (objects: Map<string, any>, name: string) => {
  const { uid, deletionTimestamp } = objects.get(name)?.metadata ?? {};
  return deletionTimestamp ? undefined : uid;
};

/** Each is undefined once it has been lost. */
const DATA: Record<string, (objects: Map<string, any>) => string | undefined> = {
  "a failed install's claim": (objects) => claimIn(objects, 'failed'),
  "an imported release's claim": (objects) => claimIn(objects, 'imported'),
  "a Secret's hand-added key": (objects) => objects.get('filled')?.data?.byHand,
  'a generated password': (objects) => objects.get('drawn-login')?.data.password || undefined,
  [TOKEN]: (objects) => objects.get('rotated')?.data.password,
};

export class Data {
  step = 0;

  /** At step `turn` the failed install is corrected, one release is imported, and the Secret's placeholder leaves the code. */
  constructor(
    private readonly turn: number,
    private readonly replaces: boolean,
  ) {}

  async happen(step: number, twins: { ws: Workspace }[]) {
    this.step = step;
    if (step !== this.turn) return;
    for (const { ws } of twins) {
      await ws.patch('secret/filled', { stringData: { byHand: 'precious' } });
      await ws.expect(0, ws.plain(['state', 'rm', 'helm_release.imported']));
    }
  }

  declare(ws: Workspace, mayImport: boolean) {
    const hasTurned = this.step >= this.turn;
    const release = (name: string, values: object, more = {}) => {
      const timeout = 300 + this.step;
      return {
        name,
        namespace: ws.ns,
        chart: './data',
        wait: false,
        timeout,
        values: [JSON.stringify(values)],
        ...more,
      };
    };
    const drawn = { set_wo: [{ name: 'password', value: `drawn-${this.step}` }], set_wo_revision: 1 };
    const releases = {
      failed: release('failed', { claim: true, invalid: !hasTurned }, { replace: this.replaces }),
      imported: release('imported', hasTurned ? {} : { claim: true }),
      drawn: release('drawn', { other: true }, drawn),
      rotated: release('rotated', {}, { chart: './rotated', timeout: 300, repository_password: `token-${this.step}` }),
    };
    const placeholder = { data: { placeholder: 'x' }, lifecycle: { ignore_changes: ['data'] } };
    const filled = { metadata: { name: 'filled', namespace: ws.ns }, ...(!hasTurned && placeholder) };
    writeChart(ws, 'data', { claim: CLAIM, login: LOGIN });
    writeChart(ws, 'rotated', { only: RANDOM });
    ws.write('data.tf.json', {
      resource: { helm_release: releases, kubernetes_secret_v1: { filled } },
      import: hasTurned && mayImport ? [{ to: 'helm_release.imported', id: `${ws.ns}/imported` }] : [],
    });
  }
}

/** A datum may go only where plain Terraform's has gone too, and may never be made anew. */
export function lossesOfData(plain: Side, tfk: Side, isByPlain: boolean): Fault[] {
  return Object.entries(DATA).flatMap(([text, read]): Fault[] => {
    if (isByPlain && text === TOKEN) return [];
    const [before, after] = [read(tfk.before), read(tfk.after)];
    const isLostByBoth = after === undefined && read(plain.after) === undefined;
    return before === undefined || after === before || isLostByBoth ? [] : [{ harm: 'lost', text }];
  });
}

export const dataIn = (objects: Map<string, any>) => Object.keys(DATA).filter((name) => DATA[name](objects));
