import { patchKey } from './acceptance-log.ts';
import type { WorktreeChanges } from './changes.ts';

interface FileState {
  fingerprint: string;
  /** The working tree's version. Unlike the fingerprint, it is the same after a part of it has been committed. */
  version: string;
  selection?: string | undefined;
}

function filesOf({ files, reverted }: WorktreeChanges): Map<string, FileState> {
  const states = new Map<string, FileState>();
  for (const file of files)
    states.set(file.path, { fingerprint: file.fingerprint, version: patchKey(file), selection: file.selection?.key });
  for (const { path, oldBlob } of reverted) states.set(path, { fingerprint: oldBlob, version: oldBlob });
  return states;
}

/** What a review last showed. Nothing else may be decided, committed, merged or pushed. */
export class ReviewedState {
  /** A file past the end of a list was only counted, and is not listed. */
  #files = new Map<string, FileState & { isListed: boolean }>();
  #commits = new Set<string>();

  /** `listed` has the paths that were on the screen or in the text. */
  record(changes: WorktreeChanges, listed: ReadonlySet<string>): void {
    this.#files = new Map(
      [...filesOf(changes)].map(([path, file]) => {
        const wasListed = this.isListed(path) && this.#files.get(path)?.version === file.version;
        return [path, { ...file, isListed: wasListed || listed.has(path) }];
      }),
    );
    this.#commits = new Set(changes.commits.map(({ hash }) => hash));
  }

  /** What the caller's own decision has made of a file counts as shown. Other files don't. */
  recordDecision(changes: WorktreeChanges, path: string): void {
    const file = filesOf(changes).get(path);
    if (file) this.#files.set(path, { ...file, isListed: true });
    else this.#files.delete(path);
  }

  /** After the caller's own commit or merge, a file counts as shown if it is still the version that was. */
  recordCommit(changes: WorktreeChanges, hash: string): void {
    const before = this.#files;
    this.#files = new Map();
    for (const [path, file] of filesOf(changes)) {
      const shown = before.get(path);
      if (shown?.version === file.version) this.#files.set(path, { ...file, isListed: shown.isListed });
    }
    this.#commits.add(hash);
  }

  fingerprintOf(path: string): string | undefined {
    return this.#files.get(path)?.fingerprint;
  }

  isListed(path: string): boolean {
    return this.#files.get(path)?.isListed === true;
  }

  /** A file that differs from what was shown. */
  changedFile(changes: WorktreeChanges): string | undefined {
    return [...filesOf(changes)].find(([path, { fingerprint }]) => this.fingerprintOf(path) !== fingerprint)?.[0];
  }

  /** A file that was staged or unstaged from elsewhere, which would alter what a commit holds. */
  changedSelection({ files }: WorktreeChanges): string | undefined {
    const present = new Map(files.map(({ path, selection }) => [path, selection?.key]));
    return [...this.#files].find(([path, { selection }]) => present.get(path) !== selection)?.[0];
  }

  /** A commit that wasn't listed, and that holds a file of which the diff shows nothing. */
  newCommit({ commits }: WorktreeChanges): string | undefined {
    return commits.find(({ hash, paths }) => paths.length > 0 && !this.#commits.has(hash))?.hash;
  }
}
