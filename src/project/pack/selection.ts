import { isUtf8 } from 'node:buffer';
import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, normalize, relative, resolve } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { isWithin } from '../../core/paths.ts';
import { holdsKey } from '../../core/redaction/index.ts';
import { isBuildFolder } from '../regenerable.ts';
import { ignoreUnreadable, namesIn, type PackEntry, type PackJob, statOf } from './content.ts';
import { NO_LISTING, type PackGit, type RepositoryListing } from './git.ts';
import { type Omissions, type Reason, reasonByName } from './rules.ts';

/** A project is read twice and compressed in one call, so on a busy machine its time can run out below these. */
export const MAX_ENTRIES = 20_000;
export const MAX_MEGABYTES = 256;

export type Link = PackEntry & { target: string };

/** Sorts a project's paths into what may be stored and what is left out. It opens no file. */
export async function selectEntries({ root, configFolder, deadline }: PackJob, git: PackGit) {
  const folders: PackEntry[] = [];
  const files: PackEntry[] = [];
  const links: Link[] = [];
  const omissions: Omissions = new Map();
  let [entries, bytes] = [0, 0];
  const tooLarge = (what: string) =>
    new TillerError(
      'project_too_large',
      `${root} holds more than ${what} to pack. Name a smaller folder, or have git ignore the bulk.`,
    );

  async function walk(folder: string, names: Buffer[], around: RepositoryListing): Promise<void> {
    const siblings = new Set(names.map(String));
    const listing = folder !== '' && siblings.has('.git') ? await git.list(join(root, folder)) : around;
    for (const name of names) {
      deadline.throwIfOver();
      const path = join(folder, spell(name));
      const reason = fitsZip(name)
        ? await take(path, siblings, listing)
        : (reasonByName(join(root, folder, String(name)), false) ?? 'odd_name');
      if (reason) omissions.set(path, reason);
      if (reason !== 'ignored' && ++entries > MAX_ENTRIES) throw tooLarge(`${MAX_ENTRIES} files and folders`);
    }
  }

  /** Takes a path in, or says why not. */
  async function take(path: string, siblings: Set<string>, listing: RepositoryListing): Promise<Reason | undefined> {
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
      folders.push({ path, stat });
      await walk(path, names, listing);
    } else if (stat.isSymbolicLink()) {
      const link = await linkTarget(root, path);
      if ('reason' in link) return link.reason;
      links.push({ path, stat, ...link });
    } else if (stat.isFile()) {
      bytes += stat.size;
      if (bytes > MAX_MEGABYTES * 1024 * 1024) throw tooLarge(`${MAX_MEGABYTES} MiB`);
      files.push({ path, stat });
    } else {
      return 'special_file';
    }
    return undefined;
  }

  deadline.step(`listing the files of ${root}`);
  const names = await namesIn(root);
  if (!names) throw new TillerError('permission_denied', `${root} can't be read. Check its owner and mode.`);
  await walk('', names, (await git.governs(root)) ? await git.list(root) : NO_LISTING);
  return { folders, files, links, omissions };
}

/** A zip's names are UTF-8, and its readers take a backslash for a slash. */
const fitsZip = (name: Buffer) => isUtf8(name) && !name.includes('\\');

/** A name as text, with escapes for the bytes of one that isn't UTF-8. */
function spell(name: Buffer): string {
  if (isUtf8(name)) return name.toString();
  return name.toString('latin1').replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

/** The target to store for a link, which leads to the same place wherever the archive is unpacked. */
async function linkTarget(root: string, path: string): Promise<{ target: string } | { reason: Reason }> {
  const link = join(root, path);
  const bytes = await readlink(link, 'buffer').catch(ignoreUnreadable);
  if (!bytes) return { reason: 'unreadable' };
  if (!isUtf8(bytes)) return { reason: 'odd_name' };
  const written = bytes.toString();
  const end = (await realpath(link).catch(ignoreUnreadable)) ?? resolve(dirname(link), written);
  if (!isWithin(end, root)) return { reason: 'outside_link' };
  // A `..` after a name may climb out through another link.
  const isPortable =
    !isAbsolute(written) &&
    normalize(written) === written.replace(/^\.\//, '') &&
    !/^\.\.(\/|$)/.test(join(dirname(path), written));
  const target = isPortable ? written : relative(dirname(link), end) || '.';
  return holdsKey(target) ? { reason: 'holds_key' } : { target };
}
