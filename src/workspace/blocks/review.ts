import { join } from 'node:path';
import { messageOf, TillerError } from '../../core/errors.ts';
import { gitRootOf } from '../../core/project-folders.ts';
import { suggest } from '../../core/suggest.ts';
import { copyAt, projectHeadOf, repositoryAt, workIn } from '../../project/copies.ts';
import { branchOf, readableName } from '../../project/git.ts';
import { type ChangedFile, type ChangedHunk, Changes } from '../../project/review/changes.ts';
import type { ReviewContent, ReviewFile } from '../shared/scene.ts';
import { Block } from './block.ts';

/** Files past these are listed folded, or only counted. */
const MAX_LINES = 1500;
const MAX_FILES = 300;
const MAX_LINE_LENGTH = 1000;

/** Reading may take no more than this share of the time. */
const MAX_LOAD = 0.1;

/** A working tree's changes, hunk by hunk. */
export class ReviewBlock extends Block {
  readonly view = 'review';
  #changes: Changes | undefined;
  #work = { ahead: 0, dirty: false };
  #problem: string | null = null;
  /** The files as they were last shown. A button carries its own file's fingerprint. */
  #seen = new Map<string, string>();
  readonly #unfolded = new Map<string, boolean>();
  #reading: Promise<unknown> = Promise.resolve();
  #nextReadAt = 0;

  override get folder(): string {
    return gitRootOf(this.startFolder) ?? this.startFolder;
  }

  content(): ReviewContent {
    const all = this.#changes?.files ?? [];
    let room = MAX_LINES;
    const files = all.slice(0, MAX_FILES).map((file): ReviewFile => {
      const { path, status, accepted, fingerprint, hunks } = file;
      const lines = hunks.map(({ text }) => text.split('\n').slice(1, -1));
      const count = (mark: string) => lines.flat().filter((line) => line.startsWith(mark)).length;
      const isOpen = this.#unfolded.get(path) ?? lines.flat().length <= room;
      room -= isOpen ? lines.flat().length : 0;
      const shown = () =>
        hunks.map(({ accepted, oldLine, newLine }, at) => ({
          accepted,
          oldLine,
          newLine,
          lines: lines[at]?.map((line) => readableName(line.slice(0, MAX_LINE_LENGTH))) ?? [],
        }));
      return {
        path,
        status,
        accepted,
        fingerprint,
        added: count('+'),
        removed: count('-'),
        hunks: isOpen ? shown() : null,
      };
    });
    const isLoading = !this.#changes && !this.#problem;
    return {
      view: this.view,
      files,
      more: all.length - files.length,
      ...this.#work,
      branch: branchOf(this.folder),
      isCopy: copyAt(this.folder) !== undefined,
      isLoading,
      problem: this.#problem,
    };
  }

  override facts() {
    return { ...this.#work, files: this.#changes?.files.length ?? null };
  }

  override async text(): Promise<string> {
    const { files } = await this.look();
    const mark = ({ accepted }: { accepted: boolean }) => (accepted ? ' (accepted)' : '');
    const parts = files.flatMap((file) => {
      const { path, status, modes, hunks } = file;
      const mode = status === 'modified' && modes[0] !== modes[1] ? `, mode ${modes.join(' to ')}` : '';
      const whole = mode || hunks.length === 0 ? [`${path} ${status}${mode}${mark(file)}\n`] : [];
      return [...whole, ...hunks.map((hunk, at) => `${path}#${at + 1}${mark(hunk)}\n${readableName(hunk.text)}`)];
    });
    // A file's escape sequences must not act on the reader's terminal.
    return parts
      .join('\n')
      .replace(/(?![\t\n]|\r\n)\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
  }

  toggle(path: string): void {
    this.#unfolded.set(path, !this.content().files.find((file) => file.path === path)?.hunks);
  }

  override refresh(): void {
    if (performance.now() >= this.#nextReadAt) this.read().catch(() => {});
  }

  override seen(): void {
    this.#seen = new Map(this.#changes?.files.map(({ path, fingerprint }) => [path, fingerprint]));
  }

  /** Reads the changes for someone who is then shown them. */
  async look(): Promise<Changes> {
    const changes = await this.read();
    this.seen();
    return changes;
  }

  /** The change that `path[#hunk][@fingerprint]` names, unless its file is no longer as it was shown. */
  async pick(reference: string): Promise<{
    changes: Changes;
    file: ChangedFile;
    hunk: ChangedHunk | undefined;
    number: number | null;
  }> {
    const changes = await this.read();
    const named = (path: string) =>
      changes.files.find((file) => [file.path, join(this.folder, file.path), `./${file.path}`].includes(path));
    const [, path = reference, number, fingerprint] =
      (named(reference) ? null : /^(.+?)(?:#(\d+))?(?:@([0-9a-f]{8}))?$/s.exec(reference)) ?? [];
    const file = named(path);
    const shown = fingerprint ?? this.#seen.get(file?.path ?? path);
    if (shown !== file?.fingerprint) throw this.#changed(path);
    if (!file)
      throw new TillerError(
        'change_not_found',
        `${path.slice(0, 200)} has no change.${suggest(
          path,
          changes.files.slice(0, 20).map((other) => other.path),
        )}`,
      );
    const hunk = number === undefined ? undefined : file.hunks[Number(number) - 1];
    if (number !== undefined && !hunk)
      throw new TillerError('change_not_found', `${file.path} has ${file.hunks.length} hunks, which count from 1.`);
    return { changes, file, hunk, number: hunk ? Number(number) : null };
  }

  /** All the changes, unless one of them is not as it was shown. */
  async readAsShown(): Promise<Changes> {
    const changes = await this.read();
    const news = changes.files.find(({ path, fingerprint }) => this.#seen.get(path) !== fingerprint);
    if (news) throw this.#changed(news.path);
    return changes;
  }

  #changed(path: string): TillerError {
    const message = `${path} has changed since it was shown, so nothing was done. Look again: \`tiller read --block ${this.id}\`.`;
    return new TillerError('file_changed', message, { path });
  }

  /** What a decision of the caller's own has made of a file counts as seen. Other files don't. */
  async decided(path?: string): Promise<void> {
    const { files } = await this.read();
    const now = files.find((file) => file.path === path)?.fingerprint;
    if (path === undefined) this.seen();
    else if (now) this.#seen.set(path, now);
    else this.#seen.delete(path);
  }

  /** Each reading begins after the one before, so it sees all that was done before it was asked for. */
  read(): Promise<Changes> {
    this.#nextReadAt = Number.POSITIVE_INFINITY;
    const reading = this.#reading.then(() => this.#readNow());
    this.#reading = reading.catch(() => {});
    return reading;
  }

  async #readNow(): Promise<Changes> {
    const { env, surroundings } = this.workspace;
    const start = performance.now();
    try {
      const git = repositoryAt(this.folder, env);
      const copy = copyAt(git.folder);
      const projectHead = copy && (await projectHeadOf(copy, env));
      const [changes, work] = await Promise.all([
        Changes.read(git, join(surroundings.config.data, 'scratch'), projectHead),
        copy && workIn(copy, env, projectHead),
      ]);
      const isFirst = !this.#changes;
      [this.#changes, this.#work, this.#problem] = [
        changes,
        work ?? { ahead: 0, dirty: changes.files.length > 0 },
        null,
      ];
      if (isFirst) this.seen();
      return changes;
    } catch (error) {
      [this.#changes, this.#problem] = [undefined, messageOf(error)];
      throw error;
    } finally {
      this.#nextReadAt = start + (performance.now() - start) / MAX_LOAD;
      this.changed();
    }
  }
}
