import { cpSync, existsSync, mkdirSync, mkdtempSync, readlinkSync, rmdirSync, rmSync, symlinkSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { listFolder, PRIVATE_FOLDER, quietly, removeFile } from '../core/files.ts';
import type { Confinement } from './confinement.ts';

/** In a profile's own folder: a link to where its files are, while a confined browser has them. */
const MOVED = 'Moved';

/** In a confined browser's profile: uploads and downloads on their way. */
export const TRANSFERS = 'Transfers';

const LOCKS = ['SingletonSocket', 'SingletonCookie', 'SingletonLock'];

/** Where a profile's files are. The link leads nowhere once the snap has been removed. */
export function filesOf(profile: string): string {
  const moved = quietly(() => readlinkSync(join(profile, MOVED)));
  return moved && existsSync(moved) ? moved : profile;
}

/** Brings a profile's files to where this browser can write them, so that its logins outlast a change of browser. */
export function prepareProfile(profile: string, confinement: Confinement | undefined): string {
  const from = filesOf(profile);
  if (confinement ? dirname(from) === confinement.folder : from === profile) return from;
  for (const folder of [profile, confinement?.folder ?? profile])
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  const to = confinement ? mkdtempSync(join(confinement.folder, `${basename(profile)}-`)) : profile;
  const names = listFolder(from).filter((name) => name !== MOVED);
  // The old files go last, so an interruption loses nothing.
  for (const name of names.filter((it) => !LOCKS.includes(it)))
    cpSync(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true });
  removeFile(join(profile, MOVED));
  if (confinement) symlinkSync(to, join(profile, MOVED));
  for (const old of from === profile ? names.map((name) => join(from, name)) : [from])
    rmSync(old, { recursive: true, force: true });
  return to;
}

/** Chromium keeps session cookies only when it restores its last session, which must then have no tabs in it. */
export function forgetTabs(files: string): void {
  for (const profile of listFolder(files).filter((name) => /^(Default|Profile \d+)$/.test(name))) {
    const records = listFolder(join(files, profile)).filter((name) => /^Sessions(_|$)/.test(name));
    for (const name of records) rmSync(join(files, profile, name), { recursive: true, force: true });
  }
}

/** A browser that was killed leaves its lock in the profile, and the socket that the lock points to among the temporary files. */
export async function clearProfile(profile: string, whole: boolean): Promise<void> {
  const files = filesOf(profile);
  const socket = quietly(() => readlinkSync(join(files, 'SingletonSocket')));
  for (const folder of socket ? [dirname(socket), files] : []) {
    for (const name of LOCKS) quietly(() => removeFile(join(folder, name)));
  }
  if (socket) quietly(() => rmdirSync(dirname(socket)));
  for (const folder of new Set(whole ? [files, profile] : [join(files, TRANSFERS)]))
    await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}
