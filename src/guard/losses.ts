// Which of the files that exist now a command would destroy.
import { lstatSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quietly } from '../core/files.ts';
import { exists, isWithin, realPath } from '../core/paths.ts';
import { capture } from '../process/execute.ts';
import { generatedFilesAt } from './committed.ts';
import { isDisk } from './disposable.ts';
import { ANY_DEPTH, type Effect, type Write } from './effects.ts';
import { existingMatches, hasWildcard, matcherOf } from './shell/wildcards.ts';

export interface Loss {
  /** With its links resolved. */
  path: string;
  /** Why it is lost, where the command seems to mean something else. */
  cost?: string | undefined;
  /** Its files, if new versions take their place. That loses nothing while git has the old ones. */
  renewed?: string[] | undefined;
}

/** These make nothing themselves, so they replace a file with something else, as when `>` is typed for `>>`. */
const PASSES_ON =
  /^(echo|printf|cat|tee|head|tail|sort|uniq|grep|sponge|curl|wget|aws|gsutil|docker|kubectl|tar|gunzip) /;

/** Whether a write is a generator's, or gives the file's new text in full. */
const isNewVersion = ({ givenAs, entry, by, what }: Write & Effect) =>
  !entry && (givenAs ? givenAs === 'document' : !PASSES_ON.test(by?.at(-1) ?? what));

/** Past this many files, a copy into a folder counts as overwriting the whole folder. */
const MAX_COMPARED = 5000;

const isFolder = (path: string) => quietly(() => statSync(path).isDirectory()) === true;
const isOnDisk = (path: string) => path.startsWith('/');

/** Follows a command's effects in order, since an earlier one may move a file into the way of a later one, or out of it. */
export class Losses {
  /** Where files were moved to, and where each is now. */
  readonly #moved = new Map<string, string>();
  readonly #vacated = new Set<string>();
  readonly #made = new Set<string>();
  /** What the command writes, and the files that it makes each from. */
  readonly #origins = new Map<string, readonly string[]>();

  async of(effect: Effect): Promise<Loss[]> {
    if (effect.type === 'delete') {
      const lost = effect.recoverable ? [] : this.#at(effect.path, false);
      return lost.map(({ path }) => ({ path, renewed: generatedFilesAt(path) }));
    }
    if (effect.type !== 'write') return [];
    const { path, destroys, cost } = effect;
    if (!isOnDisk(path)) return destroys && destroys !== 'file' ? [{ path }] : [];
    // A name such as /dev/stderr would lead to one of this process's own files.
    if (/^\/(dev|proc)\/(?!shm)/.test(path)) return destroys && isDisk(path) ? [{ path }] : [];
    if (effect.sources) return this.#transfer(effect, effect.sources);
    if (effect.archive) return (await membersOf(effect.archive)).flatMap((name) => this.#replaced(join(path, name)));
    if (destroys === 'data' && !this.#made.has(realPath(path))) return [{ path: realPath(path) }];
    const [file, inputs] = [realPath(path), effect.inputs?.map(resolved) ?? []];
    if (!effect.entry && !exists(path)) this.#made.add(file);
    if (!effect.entry) this.#origins.set(file, inputs);
    // Each run of a program writes its log afresh.
    if (!destroys || (/\.(log|out|err)$/.test(path) && !cost)) return [];
    if (destroys !== 'file' || cost) return this.#at(path, true).map((loss) => ({ ...loss, cost }));
    if (inputs.some((input) => this.#isEdit(input, file))) return [];
    return this.#replaced(path, !effect.entry).map((loss) => ({
      ...loss,
      renewed: isNewVersion(effect) ? [loss.path] : undefined,
    }));
  }

  /** Putting a file's edited copy in its place is how many programs edit. */
  #isEdit(source: string, target: string): boolean {
    return source === target || this.#origins.get(source)?.includes(target) === true;
  }

  /** All that lies at a pattern by now. */
  #at(pattern: string, followsLink: boolean): Loss[] {
    if (!isOnDisk(pattern)) return [{ path: pattern }];
    const present = existingMatches(pattern).map((path) => realPath(path, followsLink));
    const place = realPath(pattern, followsLink);
    const isMatch = hasWildcard(place) ? matcherOf(`${place.replace(`${ANY_DEPTH}/`, '')}*`) : () => false;
    const arrived = [...this.#moved].flatMap(([now, origin]) => {
      if (isWithin(now, place) || isMatch(now)) return origin;
      return isWithin(place, now) ? existingMatches(origin + place.slice(now.length)) : [];
    });
    return [...present.filter((path) => !this.#vacated.has(path)), ...arrived].map((path) => ({ path }));
  }

  /** What writing a file at this path replaces. A name that is partly unknown, such as one with the date, is new. */
  #replaced(path: string, followsLink = true): Loss[] {
    if (hasWildcard(path) && !path.includes(ANY_DEPTH) && !exists(path)) return [];
    return this.#at(path, followsLink).filter((loss) => quietly(() => lstatSync(loss.path).isFile()));
  }

  #transfer({ path, moves, destroys }: Write, patterns: readonly string[]): Loss[] {
    const destination = realPath(path, !moves || isFolder(path));
    const isInto =
      path.endsWith('/') ||
      isFolder(this.#moved.get(destination) ?? destination) ||
      (!exists(destination) && [...this.#made].some((made) => isWithin(made, destination)));
    const sources = patterns.flatMap((pattern) => {
      const matches = isOnDisk(pattern) ? existingMatches(pattern) : [];
      return matches.length > 0 ? matches : [pattern];
    });
    // Given several files and no folder, the program only complains. `find` gives it one at a time.
    if (!isInto && sources.length > 1 && !patterns[0]?.includes(ANY_DEPTH)) return [];
    return sources.flatMap((name) => {
      const source = resolved(name);
      const target = isInto ? join(destination, basename(name)) : destination;
      const origin = this.#moved.get(source) ?? source;
      const lost = destroys && !this.#isEdit(source, target) ? this.#overwritten(source, target) : [];
      if (!moves) this.#origins.set(target, [source]);
      const cost =
        !isInto && this.#moved.has(destination)
          ? `moves each file over the one before, because there is no folder ${basename(destination)}`
          : undefined;
      if (moves && isOnDisk(origin) && exists(origin)) {
        this.#moved.delete(source);
        this.#moved.set(target, origin);
        this.#vacated.add(source);
        // Git loses its history as surely when it is moved away.
        if (basename(source) === '.git') lost.push({ path: source });
      }
      const isRenewed = !moves && (isFolder(source) || basename(source) === basename(target));
      return lost.map((loss) => ({ ...loss, cost, renewed: isRenewed ? [loss.path] : undefined }));
    });
  }

  #overwritten(source: string, target: string): Loss[] {
    const lost: Loss[] = [];
    const names = [''];
    for (const name of names) {
      if (names.length > MAX_COMPARED) return [{ path: target }];
      const [from, to] = [join(source, name), join(target, name)];
      if (!isFolder(from) || !isFolder(to)) lost.push(...this.#replaced(to));
      else for (const child of quietly(() => readdirSync(from)) ?? []) names.push(join(name, child));
    }
    return lost;
  }
}

const resolved = (path: string) => (isOnDisk(path) ? realPath(path, false) : path);

async function membersOf(archive: string): Promise<string[]> {
  if (!quietly(() => statSync(archive).isFile())) return [];
  const listing = archive.endsWith('.zip') ? capture('unzip', ['-Z1', archive]) : capture('tar', ['-tf', archive]);
  return (await listing).stdout.split('\n').filter((name) => name && !name.endsWith('/'));
}

/** A backup is a leftover only while the file that it copies is still there. */
export function isSpareCopy(path: string): boolean {
  const stem = /^(.+)\.(bak|old|backup)$/.exec(basename(path))?.[1];
  if (!stem || isFolder(path)) return false;
  const isOriginal = (name: string) => name !== basename(path) && (name === stem || name.startsWith(`${stem}.`));
  return quietly(() => readdirSync(dirname(path)).some(isOriginal)) === true;
}
