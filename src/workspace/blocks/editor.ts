import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { messageOf, TillerError } from '../../core/errors.ts';
import { PRIVATE_FOLDER, quietly, readText, removeFile, replaceFile, rewriteFile } from '../../core/files.ts';
import { parseJson } from '../../core/json.ts';
import type { TextChange } from '../shared/messages.ts';
import type { EditorContent, Loss } from '../shared/scene.ts';
import type { Surface } from '../window.ts';
import type { Workspace } from '../workspace.ts';
import { Block, type Seed } from './block.ts';
import { bytesFor, readTextFile, stampOf, type TextFile } from './text-file.ts';

const draftSchema = z.object({ format: z.literal(1), path: z.string(), stamp: z.string(), text: z.string() });

const NO_FILE: TextFile = { text: '', hasMark: false, usesCrLf: false, stamp: 'absent' };

/** One file's text. The runtime holds it, so what isn't saved outlives the window, and by its draft a restart too. */
export class EditorBlock extends Block {
  readonly view = 'editor';
  path: string | undefined;
  buffer = '';
  #file = NO_FILE;
  #changedOnDisk = false;
  #problem: string | null = null;
  /** Goes up when the text is replaced here, so that edits to the old one are not applied. */
  #revision = 0;
  #sent: { surface: Surface; revision: number; done: Promise<unknown> } | undefined;
  #drafted: string | undefined;

  constructor(workspace: Workspace, seed: Seed) {
    super(workspace, seed);
    if (seed.path === undefined) return;
    this.path = seed.path;
    this.#reload();
    const draft = draftSchema.safeParse(parseJson(readText(this.#draftPath) ?? '')).data;
    if (draft?.path !== seed.path) return;
    this.buffer = this.#drafted = draft.text;
    this.#file = { ...this.#file, stamp: draft.stamp };
    this.#problem = null;
  }

  override get title(): string {
    return basename(this.path ?? '');
  }

  get dirty(): boolean {
    return this.buffer !== this.#file.text;
  }

  content(): EditorContent {
    return {
      view: this.view,
      path: this.path ?? null,
      dirty: this.dirty,
      changedOnDisk: this.#changedOnDisk,
      problem: this.#problem,
    };
  }

  override facts() {
    return { path: this.path ?? null, dirty: this.dirty };
  }

  override saved() {
    return { path: this.path };
  }

  override loss(): Loss | undefined {
    return this.dirty ? { kind: 'unsaved', what: this.title } : undefined;
  }

  override async text(): Promise<string> {
    return this.buffer;
  }

  /** Throws, and changes nothing, when the file can't be edited. */
  load(path: string): void {
    this.#file = readTextFile(path);
    [this.path, this.buffer, this.#changedOnDisk, this.#problem] = [path, this.#file.text, false, null];
    this.#revision++;
    this.#send();
    this.changed();
  }

  edit(revision: number, changes: readonly TextChange[]): void {
    if (revision !== this.#revision) return;
    for (const [from, to, text] of changes.toReversed())
      this.buffer = this.buffer.slice(0, from) + text + this.buffer.slice(to);
    this.changed();
  }

  save(path: string, overwrite: boolean): void {
    const stamp = stampOf(path);
    if (!overwrite && stamp !== this.#file.stamp && stamp !== 'absent') {
      this.#changedOnDisk = true;
      const message = `${path} has changed on disk since it was opened, and was not saved. editor.overwrite saves it anyway, and editor.reload takes the disk's.`;
      throw new TillerError('file_changed', message, { path });
    }
    mkdirSync(dirname(path), { recursive: true });
    rewriteFile(path, bytesFor(this.buffer, this.#file));
    this.#file = { ...this.#file, text: this.buffer, stamp: stampOf(path) };
    this.#changedOnDisk = false;
    this.#keepDraft();
  }

  async goToLine(line: number, column: number): Promise<void> {
    await this.surface?.tell('goToLine', { block: this.id, line, column });
  }

  override tick(): void {
    this.#keepDraft();
    super.tick();
  }

  override refresh(): void {
    const stamp = this.path && stampOf(this.path);
    // The text of a file that was deleted stays, and can be saved again.
    const hasChanged = stamp !== undefined && stamp !== 'absent' && stamp !== this.#file.stamp;
    this.#changedOnDisk = hasChanged && this.dirty;
    if (hasChanged && !this.dirty) this.#reload();
  }

  override show(surface: Surface): void {
    super.show(surface);
    this.#send();
  }

  override async settled(): Promise<unknown> {
    return this.#sent?.done;
  }

  override async close(): Promise<void> {
    removeFile(this.#draftPath);
  }

  override async quit(): Promise<void> {
    this.#keepDraft();
  }

  get #draftPath(): string {
    return join(this.workspace.surroundings.config.data, 'drafts', `${this.id}.json`);
  }

  #reload(): void {
    try {
      if (this.path) this.load(this.path);
    } catch (error) {
      this.#problem = messageOf(error);
    }
  }

  #keepDraft(): void {
    const text = this.dirty ? this.buffer : undefined;
    if (text === this.#drafted) return;
    // On a full disk the text is still here, and the next tick tries again.
    quietly(() => {
      mkdirSync(dirname(this.#draftPath), { recursive: true, mode: PRIVATE_FOLDER });
      if (text === undefined) removeFile(this.#draftPath);
      else replaceFile(this.#draftPath, JSON.stringify({ format: 1, path: this.path, stamp: this.#file.stamp, text }));
      this.#drafted = text;
    });
  }

  #send(): void {
    const { surface, path } = this;
    const revision = this.#revision;
    if (!surface || !path || (this.#sent?.surface === surface && this.#sent.revision === revision)) return;
    this.#sent = {
      surface,
      revision,
      done: surface.tell('document', { block: this.id, revision, path, text: this.buffer }),
    };
  }
}
