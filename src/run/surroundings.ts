import type { Surroundings } from '../bridge/run-context';
import type { Path } from '../json/path';
import type { ObjectRef } from '../rewrite/intent';
import { typedKey } from '../rewrite/typed/key';
import { allFiles, type SourceFile } from '../terraform/configuration';
import type { Invocation } from '../terraform/invocation';
import { createBeforeDestroy } from '../terraform/lifecycle';
import type { Program } from '../terraform/program';
import { pathsReadInObjects } from '../terraform/references';
import { instancesInState, keysOf, type Instance } from './instances';

const blockOf = ({ address }: Instance) => address.replace(/\[(\d+|"([^"\\]|\\.)*")\]/g, '');

/** Few runs ask for any of this, so nothing is read before then. */
export class FolderSurroundings implements Surroundings {
  private sources?: SourceFile[];
  private reads?: Path[];
  private creatingFirst?: Promise<Set<string>>;

  constructor(
    private readonly program: Program,
    private readonly invocation: Invocation,
  ) {}

  pathsRead(): readonly Path[] {
    // A test's assertions may read anything.
    return this.invocation.subcommand === 'test' ? [[]] : (this.reads ??= pathsReadInObjects(this.files));
  }

  async createsFirst(object: ObjectRef): Promise<boolean> {
    this.creatingFirst ??= this.findCreatingFirst();
    return (await this.creatingFirst).has(typedKey(object.kind, object));
  }

  private get files(): SourceFile[] {
    return (this.sources ??= allFiles(this.invocation.cwd, process.env));
  }

  private async findCreatingFirst(): Promise<Set<string>> {
    const settings = createBeforeDestroy(this.files);
    if (![...settings.values()].includes(true)) return new Set();
    const instances = await instancesInState(this.program, this.invocation);
    // A block that has been moved is known only to the state.
    const setting = instances.filter((each) => settings.get(blockOf(each)) ?? each.createsFirst);
    // Terraform passes the setting on to all that such a resource depends on.
    const blocks = new Set(setting.flatMap((each) => [blockOf(each), ...(each.dependencies ?? [])]));
    return new Set(instances.filter((each) => blocks.has(blockOf(each))).flatMap(keysOf));
  }
}
