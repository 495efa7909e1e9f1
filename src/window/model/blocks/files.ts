import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { errnoOf } from '../../../core/errors.ts';
import { isFolder } from '../../../process/programs.ts';
import type { FileRow, FilesContent } from '../../protocol/scene.ts';
import { Block, nearestFolder } from './block.ts';

const MAX_ROWS_A_FOLDER = 500;
const MAX_DEPTH = 20;

/** Numbers in names count as numbers. It is slow to make, so it is made when first needed. */
let collator: Intl.Collator | undefined;

/** A folder's tree. */
export class FilesBlock extends Block {
  readonly view = 'files';
  #expanded = new Set(this.init.expanded);
  #rows: FileRow[] = [];
  #problem: string | null = null;

  override get title(): string {
    return basename(this.folder) || this.folder;
  }

  content(): FilesContent {
    return { view: this.view, rows: this.#rows, problem: this.#problem };
  }

  override saved() {
    return { expanded: [...this.#expanded] };
  }

  goTo(folder: string): void {
    this.startFolder = folder;
    this.#expanded = new Set();
    this.refresh();
  }

  toggle(path: string): void {
    if (!this.#expanded.delete(path)) this.#expanded.add(path);
    this.refresh();
  }

  override refresh(): void {
    this.startFolder = nearestFolder(this.startFolder);
    this.#problem = null;
    this.#rows = this.#list('', 0);
  }

  #list(inner: string, depth: number): FileRow[] {
    const folder = join(this.folder, inner);
    collator ??= new Intl.Collator('en', { numeric: true });
    const { compare } = collator;
    try {
      const entries = readdirSync(folder, { withFileTypes: true })
        .filter(({ name }) => name !== '.git')
        .map((entry) => ({
          name: entry.name,
          opens: entry.isDirectory() || (entry.isSymbolicLink() && isFolder(join(folder, entry.name))),
        }))
        .sort((a, b) => Number(b.opens) - Number(a.opens) || compare(a.name, b.name));
      const rows = entries.slice(0, MAX_ROWS_A_FOLDER).flatMap(({ name, opens }): FileRow[] => {
        const path = join(inner, name);
        const isOpen = opens && depth < MAX_DEPTH && this.#expanded.has(path);
        return [
          { path, name, depth, kind: isOpen ? 'open' : opens ? 'closed' : 'file' },
          ...(isOpen ? this.#list(path, depth + 1) : []),
        ];
      });
      const more = entries.length - MAX_ROWS_A_FOLDER;
      return more > 0 ? [...rows, { path: `${inner}/`, name: String(more), depth, kind: 'more' }] : rows;
    } catch (error) {
      if (!errnoOf(error)) throw error;
      this.#problem = `${folder} can't be read (${errnoOf(error)}).`;
      return [];
    }
  }
}
