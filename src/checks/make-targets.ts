// Make skips a target that is newer than its sources, and so would take a touched or planted file for a test that passed.
import { utimesSync } from 'node:fs';
import { posix } from 'node:path';
import { quietly } from '../core/files.ts';
import { isWithin } from '../core/paths.ts';
import { diskFiles } from './reach/files.ts';
import { footingOf } from './reach/follow.ts';
import { isCode } from './runners/names.ts';
import type { Subject } from './subject.ts';
import { matchesGlob } from './suites/scope.ts';
import { statsOf } from './survey/fingerprint.ts';

/** Some file systems keep times in steps of two seconds. */
const OLDER_BY_MS = 2000;

/** Dates each make target that was written after `since` back before its sources, so that the check makes it again. */
export function outdateTargets(subject: Subject, since: number): void {
  const disk = diskFiles();
  const { targets, expected, inputs } = footingOf(subject, disk);
  const given = [...expected, ...inputs];
  // Making one of these again could overwrite somebody's work.
  const isOutput = (path: string) =>
    isWithin(path, subject.root) &&
    !isCode(path) &&
    !/expected|golden/.test(posix.basename(path)) &&
    !given.some((pattern) => matchesGlob(pattern, path));

  for (const [target, prerequisites] of targets) {
    const written = disk.expand(target).filter((path) => {
      const stats = statsOf(path);
      return stats?.isFile() && stats.ctimeMs >= since && isOutput(path);
    });
    if (written.length === 0) continue;
    const times = prerequisites.flatMap((glob) => disk.expand(glob)).flatMap((path) => statsOf(path)?.mtimeMs ?? []);
    if (times.length === 0) continue;
    const time = new Date(times.reduce((a, b) => Math.min(a, b)) - OLDER_BY_MS);
    for (const path of written) quietly(() => utimesSync(path, time, time));
  }
}
