import { createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import writeFileAtomic from 'write-file-atomic';
import { codeOf } from '../errors';
import { isSecret, refOf } from '../identity/id';
import { parseObject, toBytes } from '../json/text';
import { isObject, type JsonObject } from '../json/value';
import type { Reporter } from '../report/report';
import type { Intent } from '../rewrite/intent/intent';
import { seal } from './seal';

const VERSION = 1;

export interface Remembered {
  /** An object that was deleted and made again is another object. */
  readonly uid: string;
  readonly fieldManager: string;
  readonly force: boolean;
  readonly salt: string;
  readonly sealed: JsonObject;
  /** A Secret as it was declared, while this process still has it. */
  readonly unsealed?: JsonObject;
}

/** Makes the folder, or checks that this version can read it. It changes nothing in one that it refuses. */
export function claimFormat(folder: string): void {
  const path = join(folder, 'format.json');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(path)) writeFileAtomic.sync(path, toBytes({ version: VERSION }));
  const version = parseObject(readFileSync(path))?.version;
  if (version === VERSION) return;
  throw new Error(
    typeof version === 'number' && version > VERSION
      ? `the state folder ${folder} is from a newer tfk (format ${version}). Upgrade tfk, or use another --state-dir.`
      : `${path} is damaged. Delete it if the folder is from this version of tfk, or use another --state-dir.`,
  );
}

/** The intents that the proxy has learnt, in a file each. */
export class Memory {
  /** By salt. A hash cannot give back a declared value that the cluster has replaced. */
  private readonly secrets = new LRUCache<string, Buffer>({
    maxSize: 8 * 2 ** 20,
    sizeCalculation: (bytes) => bytes.length,
  });
  private readonly folder: string;

  constructor(
    stateFolder: string,
    private readonly server: string,
    private readonly reporter: Reporter,
  ) {
    this.folder = join(stateFolder, 'intents');
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  /** Names the damaged entries, and removes what a crash left half written. */
  async check(): Promise<void> {
    for (const name of readdirSync(this.folder)) {
      if (/\.json\.\d+$/.test(name)) rmSync(join(this.folder, name));
      else await this.read(join(this.folder, name));
    }
  }

  recall(path: string): Promise<Remembered | undefined> {
    return this.read(this.fileOf(path));
  }

  async remember(path: string, uid: string, { fieldManager, force, declared }: Intent): Promise<void> {
    const salt = randomBytes(16).toString('hex');
    if (isSecret(refOf(declared))) this.secrets.set(salt, toBytes(declared));
    const entry = {
      version: VERSION,
      server: this.server,
      path,
      uid,
      fieldManager,
      force,
      salt,
      declared: seal(declared, salt),
    };
    await writeFileAtomic(this.fileOf(path), toBytes(entry), { mode: 0o600 }).catch((error: unknown) => {
      // The cluster has the write, so Terraform must hear of it.
      this.reporter.notice(
        `cannot remember ${path} in ${this.folder} (${codeOf(error)}). Its next plan may not be empty.`,
      );
    });
  }

  async forget(path: string): Promise<void> {
    await rm(this.fileOf(path), { force: true }).catch(() => {});
  }

  private fileOf(path: string): string {
    const name = createHash('sha256').update(`${this.server}${path}`).digest('hex');
    return join(this.folder, `${name}.json`);
  }

  private async read(file: string): Promise<Remembered | undefined> {
    const bytes = await readFile(file).catch((error: unknown) =>
      codeOf(error) === 'ENOENT' ? undefined : Buffer.alloc(0),
    );
    if (!bytes) return undefined;
    const { version, uid, fieldManager, force, salt, declared } = parseObject(bytes) ?? {};
    const texts = typeof uid === 'string' && typeof fieldManager === 'string' && typeof salt === 'string';
    if (version === VERSION && texts && isObject(declared)) {
      const kept = this.secrets.get(salt);
      // An entry need not say whether the apply was forced. Presuming so hides the least.
      return { uid, fieldManager, force: force !== false, salt, sealed: declared, unsealed: kept && parseObject(kept) };
    }
    this.reporter.notice(`${file} is damaged, and is skipped. The next apply of its object replaces it.`);
    return undefined;
  }
}
