import { linkSync, renameSync, rmdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { errnoOf, isDiskFull } from '../core/errors.ts';
import {
  listFolder,
  makePrivateFolder,
  PRIVATE_FILE,
  PROCESS_TAG,
  quietly,
  removeFile,
  replaceFile,
} from '../core/files.ts';
import type { MailboxPaths } from './protocol.ts';

const COUNT = 8;
const FILE_BYTES = 64 * 1024;

/**
 * Files and folders that the runtime sets aside, so that calls go through on a full disk. They are lent and never
 * freed, since whatever filled the disk would take the room. A file is lent as a second name, and is back when its
 * reader has removed that name.
 */
export class DiskReserve {
  readonly #files: string;
  readonly #folders: string;
  /** When each file was last blanked. */
  readonly #blankAt = new Map<string, number>();

  constructor(private readonly paths: MailboxPaths) {
    this.#files = join(paths.reserve, 'files');
    this.#folders = join(paths.reserve, 'folders');
  }

  /** Writes JSON text as a whole file, out of the reserve if there is no other room. */
  write(path: string, json: string, writer: string): void {
    const draft = join(this.paths.drafts, writer);
    try {
      replaceFile(path, json, draft);
    } catch (error) {
      if (!isDiskFull(errnoOf(error)) || Buffer.byteLength(json) > FILE_BYTES) throw error;
      const files = listFolder(this.#files).map((name) => join(this.#files, name));
      if (files.some((file) => overwrite(file, json, draft, () => renameSync(draft, path)))) return;
      // A copy-on-write disk needs room even to overwrite, and one that is out of inodes may need one for a name.
      if (!files.some((file) => quietly(() => statSync(file).nlink === 1 && removeFile(file)))) throw error;
      replaceFile(path, json, draft);
    }
  }

  /** False when there is none left. */
  lendFolder(path: string): boolean {
    return listFolder(this.#folders).some((name) => succeeds(() => renameSync(join(this.#folders, name), path)));
  }

  /** Removes a client's folder, or with `takeBack`, keeps it to lend if there are too few. */
  removeFolder(path: string, takeBack: boolean): void {
    for (const file of listFolder(path)) removeFile(join(path, file));
    if (takeBack && listFolder(this.#folders).length < COUNT) renameSync(path, join(this.#folders, basename(path)));
    else rmdirSync(path);
  }

  /** Makes what is missing, as far as there is room, and blanks what has come back: a request may hold secrets. */
  refill(): void {
    const draft = join(this.paths.drafts, `${PROCESS_TAG}-reserve`);
    quietly(() => {
      for (let count = listFolder(this.#folders).length; count < COUNT; count++)
        makePrivateFolder(join(this.#folders, `${Math.random()}`.slice(2)));
      makePrivateFolder(this.#files);
    });
    for (let index = 0; index < COUNT; index++) {
      const file = join(this.#files, String(index));
      quietly(() => {
        const stat = statSync(file, { throwIfNoEntry: false });
        if (stat && stat.mtimeMs === this.#blankAt.get(file)) return;
        const note = () => this.#blankAt.set(file, statSync(file).mtimeMs);
        if (stat) {
          overwrite(file, '', draft, note);
        } else {
          replaceFile(file, ' '.repeat(FILE_BYTES), draft);
          note();
        }
      });
    }
  }
}

function succeeds(operation: () => void): boolean {
  return quietly(() => operation() ?? true) === true;
}

/** Borrows a file under the name `draft`, and fills it with the text and spaces. False when another has it. */
function overwrite(file: string, text: string, draft: string, deliver: () => void): boolean {
  try {
    linkSync(file, draft);
    if (statSync(draft).nlink !== 2) return false;
    const bytes = Buffer.alloc(FILE_BYTES, ' ');
    bytes.write(text);
    writeFileSync(draft, bytes, { flag: 'r+', mode: PRIVATE_FILE });
    deliver();
    return true;
  } catch {
    return false;
  } finally {
    removeFile(draft);
  }
}
