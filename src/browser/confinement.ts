import { readFileSync, readlinkSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { quietly } from '../core/files.ts';

const MAX_SCRIPT_BYTES = 32 * 1024;
const MAX_LINKS = 10;

/** A sandbox that hides the temporary folder, the system's folders and the hidden ones of the home folder from a browser. */
export interface Confinement {
  kind: 'snap' | 'Flatpak';
  /** A folder that both the browser and Tiller can write, under the same path. */
  folder: string;
}

const SNAP = /(?:\/snap\/bin\/|\bsnap run (?:-\S+ )*)([a-z\d][\w-]*)/;
const FLATPAK = /(?:\/flatpak\/exports\/bin\/|\bflatpak run (?:-\S+ )*)([\w-]+(?:\.[\w-]+){2,})/;

/** Goes by where a program's links lead and, for a script such as Ubuntu's `chromium-browser`, by what it runs. */
export function confinementOf(program: string, home = homedir()): Confinement | undefined {
  const clues = [...launchersOf(program), scriptOf(program)].join('\n');
  const [snap, flatpak] = [SNAP.exec(clues)?.[1], FLATPAK.exec(clues)?.[1]];
  if (snap) return { kind: 'snap', folder: join(home, 'snap', snap, 'common/tiller-profiles') };
  if (flatpak) return { kind: 'Flatpak', folder: join(home, '.var/app', flatpak, 'data/tiller-profiles') };
  return undefined;
}

/** The path and each of its links. snapd runs the snap that a link to itself is named after. */
function launchersOf(path: string, links = 0): string[] {
  const target = links < MAX_LINKS ? quietly(() => readlinkSync(path)) : undefined;
  if (target === undefined) return [path];
  if (basename(target) === 'snap') return [`snap run ${basename(path)}`];
  return [path, ...launchersOf(resolve(dirname(path), target), links + 1)];
}

/** The lines of a shell script that run another program in its place, or else all but its comments. */
function scriptOf(program: string): string {
  const text = quietly(() => (statSync(program).size <= MAX_SCRIPT_BYTES ? readFileSync(program, 'utf8') : ''));
  if (!text?.startsWith('#!')) return '';
  const joined = text.replaceAll('\\\n', '');
  const lines = joined.replace(/[ \t]+/g, ' ').split('\n');
  const execs = lines.filter((line) => /^ ?exec /.test(line));
  return (execs.length > 0 ? execs : lines.filter((line) => !/^ ?#/.test(line))).join('\n');
}
