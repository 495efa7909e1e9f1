import { basename, join } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { isBuildFolder } from '../regenerable.ts';
import { fitsZip, type Link, linkTarget, namesIn, type PackEntry, spell, statOf } from './entries.ts';
import { checkTime, MAX_ENTRIES, MAX_MEGABYTES, tooLarge } from './limits.ts';
import type { ProjectLocation } from './location.ts';
import { NO_LISTING, type Repositories, type RepositoryListing } from './repositories.ts';
import { type Omission, type Reason, reasonByName } from './rules.ts';

/** Sorts a project's paths into what may be stored and what is left out. It opens no file. */
export class PackSelection {
  readonly folders: PackEntry[] = [];
  readonly files: PackEntry[] = [];
  readonly links: Link[] = [];
  readonly omissions: Omission[] = [];
  /** There is a repository, and git couldn't say what it ignores. */
  gitFailed = false;
  #entries = 0;
  #bytes = 0;

  private constructor(
    private readonly place: ProjectLocation,
    private readonly repositories: Repositories,
    private readonly deadline: Deadline,
  ) {}

  static async of(place: ProjectLocation, repositories: Repositories, deadline: Deadline): Promise<PackSelection> {
    deadline.step(`listing the files of ${place.root}`);
    const survey = new PackSelection(place, repositories, deadline);
    const names = await namesIn(place.root);
    if (!names) throw new TillerError('permission_denied', `${place.root} can't be read. Check its owner and mode.`);
    await survey.#walk(
      '',
      names,
      (await repositories.governs(place.root)) ? await survey.#list(place.root) : NO_LISTING,
    );
    return survey;
  }

  async #list(folder: string): Promise<RepositoryListing> {
    const listing = await this.repositories.list(folder);
    this.gitFailed ||= !listing;
    return listing ?? NO_LISTING;
  }

  async #walk(folder: string, names: Buffer[], around: RepositoryListing): Promise<void> {
    const siblings = new Set(names.map(String));
    const isOwnRepository = folder !== '' && siblings.has('.git');
    const listing = isOwnRepository ? await this.#list(join(this.place.root, folder)) : around;
    for (const name of names) {
      checkTime(this.deadline);
      const path = join(folder, spell(name));
      const reason = fitsZip(name)
        ? await this.#take(path, siblings, listing)
        : (reasonByName(join(this.place.root, folder, String(name)), false) ?? 'odd_name');
      if (reason) this.omissions.push({ path, reason });
      if (reason !== 'ignored' && ++this.#entries > MAX_ENTRIES)
        throw tooLarge(this.place.root, `${MAX_ENTRIES} files and folders`);
    }
  }

  /** Takes a path in, or says why not. */
  async #take(path: string, siblings: ReadonlySet<string>, listing: RepositoryListing): Promise<Reason | undefined> {
    const { root, configFolder } = this.place;
    const absolute = join(root, path);
    if (absolute === configFolder) return 'tiller_config';
    const stat = await statOf(absolute);
    const named = reasonByName(absolute, stat?.isDirectory() === true);
    if (named) return named;
    if (!stat) return 'unreadable';
    if (stat.isDirectory() && isBuildFolder(basename(path), siblings) && !listing.tracked.has(absolute))
      return 'generated';
    if (listing.ignored.has(absolute)) return 'ignored';

    if (stat.isDirectory()) {
      const names = await namesIn(absolute);
      if (!names) return 'unreadable';
      this.folders.push({ path, stat });
      await this.#walk(path, names, listing);
    } else if (stat.isSymbolicLink()) {
      const link = await linkTarget(root, path);
      if ('reason' in link) return link.reason;
      this.links.push({ path, stat, ...link });
    } else if (stat.isFile()) {
      this.#bytes += stat.size;
      if (this.#bytes > MAX_MEGABYTES * 1024 * 1024) throw tooLarge(root, `${MAX_MEGABYTES} MiB`);
      this.files.push({ path, stat });
    } else {
      return 'special_file';
    }
    return undefined;
  }
}
