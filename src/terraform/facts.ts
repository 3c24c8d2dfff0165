import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { codeOf, type Fact } from '../errors';
import { parseObject } from '../json/text';
import type { JsonObject } from '../json/value';
import { capture } from './capture';
import { allFiles, type SourceFile } from './configuration';
import { planFileOf, type Invocation } from './invocation';
import { lifecyclesIn, type Lifecycles } from './lifecycle';
import { changesInArchive, changesShown, type SavedPlan } from './plan-file';
import type { Program } from './program';
import { instancesIn, type Instance } from './state';

/** What Terraform knows and tells no provider. Each fact is read once, when it is first asked for. */
export class Facts {
  private readonly asked: {
    files?: SourceFile[];
    state?: Promise<Fact<Instance[]>>;
    stateAfterApply?: Promise<Fact<Instance[]>>;
    savedPlan?: Promise<Fact<SavedPlan>>;
    lifecycles?: Promise<Fact<Lifecycles>>;
  } = {};

  constructor(
    private readonly program: Program,
    readonly invocation: Invocation,
  ) {}

  get files(): SourceFile[] {
    return (this.asked.files ??= allFiles(this.invocation.cwd, process.env));
  }

  lifecycles(): Promise<Fact<Lifecycles>> {
    return (this.asked.lifecycles ??= lifecyclesIn(this.files));
  }

  state(): Promise<Fact<Instance[]>> {
    return (this.asked.state ??= this.readState(this.invocation.flags.get('state')));
  }

  stateAfterApply(): Promise<Fact<Instance[]>> {
    const { flags } = this.invocation;
    return (this.asked.stateAfterApply ??= this.readState(flags.get('state-out') ?? flags.get('state')));
  }

  /** The plan that this command applies, or has saved. */
  savedPlan(): Promise<Fact<SavedPlan>> {
    return (this.asked.savedPlan ??= this.readSavedPlan(this.planFile));
  }

  /** Takes a plan that was saved only for tfk as this command's. Without it, the state still has its say. */
  async adoptPlan(file: string): Promise<void> {
    const plan = await this.readSavedPlan(file);
    if ('value' in plan) this.asked.savedPlan = Promise.resolve(plan);
  }

  get hasPlan(): boolean {
    return planFileOf(this.invocation) !== undefined || this.asked.savedPlan !== undefined;
  }

  /** The saved plan as JSON. */
  async shownPlan(file = this.planFile): Promise<Fact<JsonObject>> {
    const shown = await this.ask(['show', '-json'], [file]);
    if ('cause' in shown) return shown;
    const value = parseObject(shown.value);
    return value?.format_version ? { value } : { cause: 'show -json gives no plan' };
  }

  get planFile(): string {
    return resolve(this.invocation.cwd, planFileOf(this.invocation) ?? '');
  }

  /** Only Terraform can open a plan that is encrypted, or of a later format. */
  private async readSavedPlan(file: string): Promise<Fact<SavedPlan>> {
    try {
      return { value: { changes: changesInArchive(await readFile(file)), lacksTypes: false } };
    } catch {
      const shown = await this.shownPlan(file);
      return 'cause' in shown ? shown : changesShown(shown.value);
    }
  }

  private async readState(file: string | undefined): Promise<Fact<Instance[]>> {
    if (this.invocation.subcommand === 'test') return { cause: 'a test keeps it in memory' };
    const read = await (file ? readStateFile(resolve(this.invocation.cwd, file)) : this.ask(['state', 'pull']));
    if ('cause' in read) return read;
    // Before the first apply there is no state at all.
    if (read.value.toString().trim() === '') return { value: [] };
    const state = parseObject(read.value);
    return state?.version ? { value: instancesIn(state) } : { cause: 'it is encrypted or damaged' };
  }

  /** An encryption key may come from a variable. A program from before that was possible refuses these flags. */
  private async ask(command: readonly string[], operands: readonly string[] = []): Promise<Fact<Buffer>> {
    const { cwd, variables } = this.invocation;
    const answer = await capture(this.program, cwd, [...command, ...variables, ...operands]);
    if ('value' in answer || variables.length === 0) return answer;
    return capture(this.program, cwd, [...command, ...operands]);
  }
}

async function readStateFile(path: string): Promise<Fact<Buffer>> {
  try {
    return { value: await readFile(path) };
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? { value: Buffer.alloc(0) } : { cause: `reading it gives ${codeOf(error)}` };
  }
}
