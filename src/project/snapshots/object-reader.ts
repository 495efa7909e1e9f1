import type { ChildProcess } from 'node:child_process';
import { TillerError } from '../../core/errors.ts';
import { spawnWithoutTerminals } from '../../process/descriptors.ts';
import type { Git } from '../git.ts';
import type { RawName } from '../names.ts';

/** Git is let go when nothing has been asked for this long, so that no caller has to close a reader. */
const IDLE_MS = 250;

export interface StoredObject {
  id: string;
  type: string;
  content: Buffer;
}

interface Question {
  resolve(object: StoredObject | undefined): void;
  reject(error: Error): void;
}

/** Reads a repository's objects through one git process, since starting one costs more than a hundred reads. */
export class ObjectReader {
  #child: ChildProcess | undefined;
  #idle: NodeJS.Timeout | undefined;
  readonly #waiting: Question[] = [];
  #chunks: Buffer[] = [];
  /** How many more bytes the next answer needs at the least. */
  #lacking = 0;

  constructor(private readonly git: Git) {}

  /** Undefined when the repository lacks it. */
  read(id: string): Promise<StoredObject | undefined> {
    clearTimeout(this.#idle);
    this.#child ??= this.#start();
    this.#child.stdin?.write(`${id}\n`);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  #start(): ChildProcess {
    const { folder: cwd, env } = this.git;
    const child = spawnWithoutTerminals('git', ['cat-file', '--batch'], {
      cwd,
      env,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    const fail = () => {
      if (this.#child !== child) return;
      [this.#child, this.#chunks, this.#lacking] = [undefined, [], 0];
      const error = new TillerError('git_failed', `git couldn't read the snapshots in ${cwd}.`);
      for (const { reject } of this.#waiting.splice(0)) reject(error);
    };
    child.stdin?.on('error', () => {});
    child.stdout?.on('data', (chunk: Buffer) => this.#receive(chunk));
    return child.on('error', fail).on('close', fail);
  }

  /** An answer is a line of id, type and size, and then the content and a line end. Or it is `ID missing`. */
  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#lacking -= chunk.length;
    if (this.#lacking > 0) return;
    let rest = Buffer.concat(this.#chunks);
    for (let start = rest.indexOf('\n') + 1; start > 0; start = rest.indexOf('\n') + 1) {
      const [id = '', type = '', size] = rest.toString('latin1', 0, start - 1).split(' ');
      const end = size === undefined ? start : start + Number(size) + 1;
      this.#lacking = end - rest.length;
      if (this.#lacking > 0) break;
      this.#waiting
        .shift()
        ?.resolve(size === undefined ? undefined : { id, type, content: rest.subarray(start, end - 1) });
      rest = rest.subarray(end);
    }
    this.#chunks = [rest];
    if (this.#waiting.length > 0) return;
    this.#idle = setTimeout(() => {
      this.#child?.stdin?.end();
      this.#child = undefined;
    }, IDLE_MS);
  }
}

export interface TreeEntry {
  mode: string;
  id: string;
}

export const isFolderEntry = (entry: TreeEntry | undefined) => entry?.mode === '40000';

/** Each entry is a mode, a space, a name, a zero and the 20 bytes of an id. */
export function entriesOf(tree: Buffer): Map<RawName, TreeEntry> {
  const entries = new Map<RawName, TreeEntry>();
  for (let at = 0; at < tree.length; ) {
    const [space, zero] = [tree.indexOf(0x20, at), tree.indexOf(0, at)];
    const entry = { mode: tree.toString('latin1', at, space), id: tree.toString('hex', zero + 1, zero + 21) };
    entries.set(tree.toString('latin1', space + 1, zero), entry);
    at = zero + 21;
  }
  return entries;
}
