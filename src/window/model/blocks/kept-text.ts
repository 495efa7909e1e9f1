import { chmodSync, copyFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ConfigFolder } from '../../../core/config-folder.ts';
import { listFolder, PRIVATE_FILE, quietly, replaceFile } from '../../../core/files.ts';
import { timeForName } from '../../../core/paths.ts';
import { QuotaFolder } from '../../../core/quota-folder.ts';

const BUDGET_MIB = 128;

/** Leaves room for the time, in a name of 255 bytes. */
const MAX_NAME_LENGTH = 50;

/** Copies of what the editor has dropped or written over, as plain files named by the time and the original. */
export class KeptText {
  readonly #storage: QuotaFolder;

  constructor(config: ConfigFolder) {
    this.#storage = new QuotaFolder(join(config.data, 'kept'), () => BUDGET_MIB);
  }

  /** Gives the copy's path. */
  keepText(original: string, text: string): string {
    return this.#keep(original, (path) => replaceFile(path, text));
  }

  keepFile(original: string): string {
    return this.#keep(original, (path) => {
      copyFileSync(original, path);
      chmodSync(path, PRIVATE_FILE);
    });
  }

  /** Newest first. */
  list(): { path: string; name: string; at: number }[] {
    const copies = listFolder(this.#storage.path).flatMap((file) => {
      const path = join(this.#storage.path, file);
      const at = quietly(() => statSync(path).mtimeMs);
      return at === undefined ? [] : { path, name: file.slice(file.indexOf('_') + 1), at };
    });
    return copies.sort((one, other) => other.at - one.at);
  }

  #keep(original: string, write: (path: string) => void): string {
    const name = [...basename(original)].slice(-MAX_NAME_LENGTH).join('');
    // Closing a tab keeps several files in one millisecond, and they may have one name.
    const path = join(this.#storage.open(), `${timeForName().slice(0, 19)}-${crypto.randomUUID().slice(0, 6)}_${name}`);
    write(path);
    this.#storage.grew(statSync(path).size);
    this.#storage.trim();
    return path;
  }
}
