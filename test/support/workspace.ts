import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'lossless-json';
import * as assert from 'uvu/assert';
import type { Access } from './control-plane';
import { mustRun, start, TFK, type Options } from './process';
import { scratchFolder, until } from './test';
import { PROVIDERS } from './tools';

export const cluster: Access = JSON.parse(process.env.CONTROL_PLANE ?? 'null');

const LOCK = '.terraform.lock.hcl';
/** A run is over before optimised code pays for itself. */
const NODE_FLAGS = ['--no-opt', '--liftoff-only'];

interface Setup {
  access?: Access;
  program?: string;
  version?: string;
  /** The helm provider's version. With it, that is the only provider unless others are named. */
  helm?: string;
  providers?: (keyof typeof PROVIDERS)[];
  /** Its lock file keeps its checksums, which cost each run a tenth of a second. */
  checksums?: boolean;
}

/** An initialised Terraform folder, with a home and a namespace of its own. */
export async function workspace(setup: Setup = {}) {
  const ws = new Workspace(setup.access ?? cluster, setup.program ?? 'terraform');
  const required = Object.fromEntries(
    (setup.providers ?? (setup.helm ? [] : ['kubernetes'])).map((name) => [name, PROVIDERS[name]]),
  );
  if (setup.version) required.kubernetes = { ...PROVIDERS.kubernetes, version: setup.version };
  if (setup.helm) required.helm = { ...PROVIDERS.helm, version: setup.helm };
  ws.write('versions.tf.json', { terraform: { required_providers: required }, locals: { ns: ws.ns } });
  const key = JSON.stringify([ws.program, required, setup.checksums]);
  const first = initialised.get(key) ?? initialise(ws, setup.checksums);
  initialised.set(key, first);
  const [folder] = await Promise.all([first, ws.kubectl('create', 'namespace', ws.ns)]);
  cpSync(folder, ws.dir, { recursive: true, verbatimSymlinks: true });
  return ws;
}

/** What `init` has made for each set of providers. */
const initialised = new Map<string, Promise<string>>();

async function initialise(ws: Workspace, checksums = false) {
  await ws.expect(0, ws.tfk(['init']));
  if (!checksums) ws.write(LOCK, ws.read(LOCK).replace(/hashes = \[[^\]]*\]/g, ''));
  const folder = scratchFolder();
  for (const name of [LOCK, '.terraform']) renameSync(ws.path(name), join(folder, name));
  return folder;
}

export class Workspace {
  readonly ns = `test-${randomBytes(5).toString('hex')}`;
  readonly root = scratchFolder();
  readonly dir = join(this.root, 'work');
  readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly access: Access,
    readonly program: string,
  ) {
    const [HOME, TMPDIR] = [join(this.root, 'home'), join(this.root, 'tmp')];
    for (const folder of [this.dir, HOME, TMPDIR]) mkdirSync(folder);
    // Nothing is inherited: the developer's own KUBE_* or proxy variables could lead to a real cluster.
    this.env = { ...access.tools, HOME, TMPDIR, CHECKPOINT_DISABLE: '1', TF_INPUT: '0', TF_CLI_ARGS: '-no-color' };
    Object.assign(this.env, {
      TFK_BINARY: program,
      GOGC: '400',
      KUBECONFIG: access.kubeconfig,
      KUBE_CONFIG_PATH: access.kubeconfig,
    });
  }

  path = (name: string) => join(this.dir, name);
  exists = (name: string) => existsSync(this.path(name));
  read = (name: string) => readFileSync(this.path(name), 'utf8');

  write(name: string, content: string | object) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), typeof content === 'string' ? content : stringify(content)!);
    return this.path(name);
  }

  /** Declares each as a `kubernetes_manifest`: a bare manifest, or all of the resource's arguments. */
  declare(resources: Record<string, any>) {
    const entries = Object.entries(resources).map(([name, each]) => {
      const { manifest, clusterWide, ...rest } = each.manifest ? each : { manifest: each };
      const identity = clusterWide ? { name: `${this.ns}-${name}` } : { name, namespace: this.ns };
      return [name, { ...rest, manifest: { ...manifest, metadata: { ...identity, ...manifest.metadata } } }];
    });
    this.write('main.tf.json', { resource: { kubernetes_manifest: Object.fromEntries(entries) } });
  }

  /** Has an apply run these commands, until one fails. */
  provision(...commands: string[]) {
    const provisioner = { 'local-exec': { command: commands.join(' && ') } };
    this.write('script.tf.json', { resource: { terraform_data: { script: { provisioner } } } });
  }

  options = ({ env, ...rest }: Options = {}) => ({ cwd: this.dir, ...rest, env: { ...this.env, ...env } });
  start = (args: string[], options?: Options) =>
    start(process.execPath, [...NODE_FLAGS, TFK, ...args], this.options(options));
  tfk = (args: string[], options?: Options) => this.start(args, options).done;
  plain = (args: string[], options?: Options) => start(this.program, args, this.options(options)).done;

  async expect(code: number, running: ReturnType<Workspace['tfk']>) {
    const result = await running;
    assert.is(result.code, code, `exit code ${result.code}, not ${code}:\n${result.stdout}${result.stderr}`);
    return result;
  }

  apply = (...args: string[]) => this.expect(0, this.tfk(['apply', '-auto-approve', ...args]));
  failingApply = (...args: string[]) => this.expect(1, this.tfk(['apply', '-auto-approve', ...args]));
  settled = (...args: string[]) => this.expect(0, this.tfk(['plan', '-detailed-exitcode', ...args]));
  pending = (...args: string[]) => this.expect(2, this.tfk(['plan', '-detailed-exitcode', ...args]));

  /** The names of the resources that a plan would change. */
  async changes(...args: string[]): Promise<string[]> {
    const { stdout } = await this.expect(0, this.tfk(['plan', '-json', ...args]));
    const events = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return events
      .filter(({ type }) => type === 'planned_change')
      .map(({ change }) => String(change.resource.resource_name))
      .toSorted();
  }

  /** Straight to the cluster, not through tfk. */
  kubectl(...args: string[]) {
    return this.kubectlWith(undefined, ...args);
  }

  kubectlWith(input: object | undefined, ...args: string[]) {
    const connect = [
      '--kubeconfig',
      this.access.kubeconfig,
      '--namespace',
      this.ns,
      '--cache-dir',
      join(this.root, 'cache'),
    ];
    return mustRun('kubectl', [...connect, ...args], { env: this.access.tools, input: input && stringify(input) });
  }

  get = async (object: string) => JSON.parse(await this.kubectl('get', object, '-o', 'json', '--show-managed-fields'));

  /** A list is a JSON patch, and anything else a merge patch. Without a manager, it is a person's edit. */
  patch(object: string, patch: object, manager?: string) {
    const type = Array.isArray(patch) ? 'json' : 'merge';
    return this.kubectl(
      'patch',
      object,
      '--type',
      type,
      '-p',
      stringify(patch)!,
      ...(manager ? ['--field-manager', manager] : []),
    );
  }

  /** Installs a namespaced custom resource, and returns the head of its manifests. */
  async define(kind: string, openAPIV3Schema: object, group = `${this.ns}.example.com`) {
    const plural = `${kind.toLowerCase()}s`;
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
    const spec = { group, scope: 'Namespaced', names: { kind, plural }, versions };
    const head = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
    await this.kubectlWith(
      { ...head, metadata: { name: `${plural}.${group}` }, spec },
      'apply',
      '--server-side',
      '-f',
      '-',
    );
    await until('the schema', () =>
      this.kubectl('get', '--raw', `/openapi/v3/apis/${group}/v1`).then(
        (text) => text.includes(`"${kind}"`),
        () => false,
      ),
    );
    return { apiVersion: `${group}/v1`, kind };
  }

  get state() {
    return JSON.parse(this.read('terraform.tfstate'));
  }

  assertUnlockedAndTidy() {
    assert.not.ok(this.exists('.terraform.tfstate.lock.info'), 'the state is still locked');
    assert.equal(readdirSync(this.env.TMPDIR!), []);
  }
}

/** The rule of each object's warning among the report's notes. The command must succeed, or fail by `--strict`. */
export async function notesOf(ws: Workspace, ...args: string[]) {
  const { text } = await ws.expect(args.includes('--strict') ? 1 : 0, ws.tfk(['--report=report.json', ...args]));
  const warnings = JSON.parse(ws.read('report.json')).notes.filter(({ warning }) => warning);
  return { text, rules: Object.fromEntries(warnings.map(({ object, rule }) => [object.name, rule])) };
}
