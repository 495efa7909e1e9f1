import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { messageOf, TillerError } from '../../../core/errors.ts';
import { quietly, rewriteFile } from '../../../core/files.ts';
import { JsonStore } from '../../../core/json-store.ts';
import type { PageText, TextChange } from '../../protocol/messages.ts';
import type { EditorContent, Loss } from '../../protocol/scene.ts';
import type { WindowServices } from '../services.ts';
import type { UiConnection } from '../window.ts';
import { Block, type BlockHost, type BlockInit } from './block.ts';
import { KeptText } from './kept-text.ts';
import { bytesFor, readTextFile, stampOf, type TextFile } from './text-file.ts';

const draftSchema = z.object({ path: z.string(), stamp: z.string(), text: z.string() });

const NO_FILE: TextFile = { text: '', mark: Buffer.alloc(0), usesCrLf: false, stamp: 'absent' };

/** Writing drafts may take no more than this share of the time, which holds back only a large file's. */
const MAX_LOAD = 0.2;

type Services = WindowServices<'config'>;

/** One file's text. The runtime holds it, so what isn't saved outlives the window, and by its draft a restart too. */
export class EditorBlock extends Block<Services> {
  readonly view = 'editor';
  path = this.init.path;
  buffer = '';
  readonly #draft = new JsonStore(join(this.services.config.data, 'drafts', `${this.id}.json`), draftSchema);
  readonly #keptText = new KeptText(this.services.config);
  #file = NO_FILE;
  #changedOnDisk = false;
  #problem: string | null = null;
  /** Goes up when the text is replaced here, so that edits to the old one are not applied. */
  #revision = 0;
  #sent: { ui: UiConnection; revision: number; done: Promise<unknown> } | undefined;
  /** The text before the last load, until the page has said whether more was typed in it. */
  #replaced: (PageText & { path: string | undefined }) | undefined;
  #drafted: string | undefined;
  #nextDraftAt = 0;
  #draftTimer: NodeJS.Timeout | undefined;
  /** The text that has a kept copy already, and what the person is told of it. */
  #kept: { text: string; note: string } | undefined;

  constructor(workspace: BlockHost, services: Services, init: BlockInit) {
    super(workspace, services, init);
    this.#reload();
    const draft = quietly(() => this.#draft.read());
    if (!draft) return;
    if (draft.path !== init.path) {
      // The block that had this id was lost with its layout.
      if (this.#keepAndSay(draft.path, draft.text)) this.#draft.remove();
      return;
    }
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
    return { view: this.view, ...this.facts(), changedOnDisk: this.#changedOnDisk, problem: this.#problem };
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

  /** Throws, and changes nothing, when the file can't be edited. Says where unsaved text was kept, if there was any. */
  load(path: string): string | undefined {
    const file = readTextFile(path);
    const note = this.keepUnsaved();
    const replaced = { path: this.path, revision: this.#revision, text: this.buffer };
    [this.path, this.#file, this.buffer, this.#changedOnDisk, this.#problem] = [path, file, file.text, false, null];
    this.#revision++;
    this.#keepDraft();
    this.#replaced = replaced;
    this.#send();
    this.changed();
    return note;
  }

  /** Keeps a copy of text that is nowhere else, and says where. Throws when it can't. */
  keepUnsaved(): string | undefined {
    const { path, buffer: text } = this;
    if (!path || !(this.dirty || (text && stampOf(path) === 'absent'))) return undefined;
    if (this.#kept?.text !== text) this.#kept = { text, note: this.#keep(path, text) };
    return this.#kept.note;
  }

  edit(revision: number, changes: readonly TextChange[]): void {
    if (revision !== this.#revision) return;
    for (const [from, to, text] of changes.toReversed())
      this.buffer = this.buffer.slice(0, from) + text + this.buffer.slice(to);
    const wait = this.#nextDraftAt - performance.now();
    if (wait <= 0) this.#keepDraft();
    else this.#draftTimer ??= setTimeout(() => this.#keepDraft(), wait);
    this.changed();
  }

  /** Says where the disk's version was kept, if it wrote over one. */
  save(overwrite: boolean): string | undefined {
    const { path } = this;
    if (!path) throw new TillerError('action_unavailable', 'The editor has no file.');
    const stamp = stampOf(path);
    const hasChanged = stamp !== this.#file.stamp && stamp !== 'absent';
    if (hasChanged && !overwrite) {
      this.#changedOnDisk = true;
      const message = `${path} has changed on disk since it was opened, and was not saved. editor.overwrite saves it anyway, and editor.reload takes the disk's.`;
      throw new TillerError('file_changed', message, { path });
    }
    const copy = hasChanged ? this.#keptText.keepFile(path) : undefined;
    mkdirSync(dirname(path), { recursive: true });
    rewriteFile(path, bytesFor(this.buffer, this.#file));
    this.#file = { ...this.#file, text: this.buffer, stamp: stampOf(path) };
    this.#changedOnDisk = false;
    this.#keepDraft();
    return copy && `The disk's version of ${this.title} is kept in ${copy}.`;
  }

  /** The page's text. Once it has come, so has all that was typed there so far. */
  async pageText(): Promise<PageText | null | undefined> {
    return this.#sent?.ui.askBeforeClosing('editorText', this.id);
  }

  async goToLine(line: number, column: number): Promise<void> {
    await this.ui?.tell('goToLine', { block: this.id, line, column });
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

  override show(ui: UiConnection): void {
    super.show(ui);
    this.#send();
  }

  override async settled(): Promise<void> {
    await this.#sent?.done;
  }

  override async close(): Promise<void> {
    await this.#takeLastText();
    try {
      const known = this.#kept?.note;
      const note = this.keepUnsaved();
      if (note && note !== known) this.workspace.showNotice(note);
      this.#draft.remove();
    } catch (error) {
      this.workspace.showNotice(`The unsaved text stays in ${this.#draft.path}: ${messageOf(error)}`, true);
    }
  }

  override async quit(): Promise<void> {
    await this.#takeLastText();
    this.#keepDraft();
    // The text of a deleted file has no draft.
    if (!this.dirty) quietly(() => this.keepUnsaved());
  }

  /** The page's edits don't reach a block that is closing, so its text is taken whole. */
  async #takeLastText(): Promise<void> {
    const last = await this.pageText();
    if (last?.revision === this.#revision) this.buffer = last.text;
    clearTimeout(this.#draftTimer);
  }

  #keep(path: string, text: string): string {
    const copy = this.#keptText.keepText(path, path === this.path ? bytesFor(text, this.#file).toString() : text);
    return `The unsaved text of ${basename(path)} is kept in ${copy}.`;
  }

  #keepAndSay(path: string, text: string): boolean {
    const note = quietly(() => this.#keep(path, text));
    if (note) this.workspace.showNotice(note);
    return note !== undefined;
  }

  #reload(): void {
    try {
      if (this.path) this.load(this.path);
    } catch (error) {
      this.#problem = messageOf(error);
    }
  }

  #keepDraft(): void {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    const text = this.dirty ? this.buffer : undefined;
    if (text === this.#drafted) return;
    const start = performance.now();
    // On a full disk the text is still here, and the next tick tries again.
    quietly(() => {
      if (text === undefined || !this.path) this.#draft.remove();
      else this.#draft.write({ path: this.path, stamp: this.#file.stamp, text });
      this.#drafted = text;
    });
    this.#nextDraftAt = start + (performance.now() - start) / MAX_LOAD;
  }

  #send(): void {
    const { ui, path } = this;
    const revision = this.#revision;
    if (!ui || !path || (this.#sent?.ui === ui && this.#sent.revision === revision)) return;
    const replaced = this.#replaced;
    this.#replaced = undefined;
    const keepLateTyping = (last: PageText | null) => {
      if (replaced?.path && last?.revision === replaced.revision && last.text !== replaced.text)
        this.#keepAndSay(replaced.path, last.text);
    };
    const content = { block: this.id, revision, path, text: this.buffer };
    this.#sent = { ui, revision, done: ui.ask('document', content).then(keepLateTyping, () => {}) };
  }
}
