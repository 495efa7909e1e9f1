import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import { JsonStore } from '../../core/json-store.ts';
import type { Edit } from './edits.ts';
import type { FilePatch } from './patch.ts';

const schema = z.object({ keys: z.array(z.string()) });

const hashOf = (...parts: unknown[]) => createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);

export const patchKey = ({ name, modes, newBlob }: FilePatch) => hashOf(name, modes[1], newBlob);

export const editKey = ({ name, oldBlob }: FilePatch, { oldAt, removed, added }: Edit) =>
  hashOf(name, oldBlob, oldAt, removed.length, added);

/**
 * Hashes of what was accepted in a working tree's review. Once a file has changed again, the index alone can't tell an
 * accepted version from one that was staged elsewhere and never shown.
 */
export class AcceptanceLog {
  readonly #store: JsonStore<z.output<typeof schema>>;
  readonly #keys: Set<string>;

  constructor(folder: string, workingTree: string) {
    this.#store = new JsonStore(join(folder, `accepted-${hashOf(workingTree)}.json`), schema);
    this.#keys = new Set(this.#store.read()?.keys);
  }

  has(key: string): boolean {
    return this.#keys.has(key);
  }

  /** Keys that match nothing in `staged` are dropped. */
  add(keys: readonly string[], staged: readonly FilePatch[]): void {
    const live = staged.flatMap(keysOf).filter((key) => this.has(key));
    this.#store.write({ keys: [...new Set([...live, ...keys])] });
  }

  clear(): void {
    this.#store.remove();
  }
}

export function keysOf(patch: FilePatch): string[] {
  return [patchKey(patch), ...patch.hunks.flatMap(({ edits }) => edits.map((edit) => editKey(patch, edit)))];
}
