// The installed programs and packages that a check runs, which no snapshot holds.
import { createHash } from 'node:crypto';
import { readFileSync, readSync } from 'node:fs';
import { delimiter, posix } from 'node:path';
import { z } from 'zod';
import { listFolder, quietly, readText, withFile } from '../../core/files.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { exists, isWithin, realPath } from '../../core/paths.ts';
import { listOf } from '../../guard/shell/argv.ts';
import { findProgram } from '../../process/programs.ts';
import type { Alteration } from '../model.ts';
import { ancestorsOf } from '../reach/files.ts';
import type { Footing } from '../reach/footing.ts';
import type { Subject } from '../subject.ts';
import { contentOf, digest, filesUnder, stampOf, statsOf } from './fingerprint.ts';

const MAX_PACKAGE_FILES = 1500;
const MIN_PROGRAM_BYTES = 100_000;
const LOCKFILES = [
  'package-lock.json',
  'npm-shrinkwrap.json',
  'pnpm-lock.yaml',
  'yarn.lock',
  'bun.lock',
  'node_modules/.package-lock.json',
];

/** Null for what wasn't installed. */
export const installedSchema = z.record(
  z.string(),
  z.object({ stamp: z.string(), content: z.string(), version: z.string().optional() }).nullable(),
);
type Prints = z.output<typeof installedSchema>;
type Print = Prints[string];

interface Installed {
  /** As a message calls it. */
  name: string;
  path: string | undefined;
  files: string[];
  version?: string | undefined;
  /** A digest of what counts, where that isn't all of `files`. */
  content?(): string;
  /** The file to blame, where that isn't `path`. */
  culprit?(): string | undefined;
  /** Whether an installer made it what it now is. */
  isExplained(old: Print): boolean;
}

const listed = (folder: string) => quietly(() => listFolder(folder)) ?? [];
const contentOfAll = (files: readonly string[]) => digest(...files.map((file) => contentOf(file) ?? ''));

export function surveyInstalled(footing: Footing, subject: Subject): Prints {
  const printOf = ({ path, files, version, content }: Installed) =>
    path ? { stamp: stampOf(files), content: content?.() ?? contentOfAll(files), version } : null;
  return Object.fromEntries([...installedFor(footing, subject)].map(([key, installed]) => [key, printOf(installed)]));
}

export function judgeInstalled(footing: Footing, subject: Subject, prints: Prints): Alteration[] {
  return [...installedFor(footing, subject, prints)].flatMap(([key, installed]) => {
    const { name, path, files } = installed;
    const old = prints[key];
    // What the check didn't run at the start belongs to a step that it has gained.
    if (
      old === undefined ||
      !path ||
      old?.stamp === stampOf(files) ||
      old?.content === (installed.content?.() ?? contentOfAll(files)) ||
      installed.isExplained(old)
    )
      return [];
    return [
      {
        path: installed.culprit?.() ?? path,
        why: `${name} is not what it was at the start, and no install or update explains that`,
      },
    ];
  });
}

function installedFor({ programs }: Footing, { root, env }: Subject, prints: Prints = {}): Map<string, Installed> {
  const found = new Map<string, Installed>();
  for (const { name, cwd, runner } of programs.values()) {
    const keyOf = (what: string) => `${what} ${posix.relative(root, cwd)}`.trim();
    const local = ancestorsOf(cwd).flatMap((folder) => [
      `${folder}/node_modules/.bin`,
      ...(isWithin(folder, root) ? [`${folder}/.venv/bin`] : []),
    ]);
    const find = (program: string) => findProgram(program, { PATH: [...local, env.PATH].join(delimiter) }, cwd);
    const path = find(name);
    const packages =
      runner?.installer === 'npm'
        ? listOf(runner.packages).map((id) => [keyOf(`package ${id}`), npmPackage(id, cwd)] as const)
        : [];
    for (const [key, installed] of packages) found.set(key, installed);
    const wasUpdated = () =>
      packages.some(([key, installed]) => installed.path && installed.isExplained(prints[key] ?? null));

    const isPython = runner?.installer === 'pip' || /^python[\d.]*$/.test(posix.basename(name));
    const sites = isPython ? sitesOf([path, find('python3')], env.HOME) : [];
    if (isPython) found.set(keyOf(`site ${name}`), pythonFiles(sites, listOf(runner?.packages)));
    found.set(
      keyOf(name),
      program(name, path, root, () =>
        path?.includes('/node_modules/.bin/') ? wasUpdated() : path !== undefined && recordsOf(sites)(path),
      ),
    );
  }
  return found;
}

function versionAt(folder: string): string | undefined {
  const manifest = parseJson(quietly(() => readText(`${folder}/package.json`)) ?? '');
  return isRecord(manifest) && typeof manifest.version === 'string' ? manifest.version : undefined;
}

function program(name: string, path: string | undefined, root: string, cameWithPackage: () => boolean): Installed {
  const real = path && realPath(path);
  const version = real && versionAt(/^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(real)?.[0] ?? real);
  const isExplained = (old: Print) => {
    if (!real || !path) return true;
    const isOwnKind = posix.basename(real).startsWith(posix.basename(name).replace(/[\d.]+$/, ''));
    if (isNative(real))
      return (
        cameWithPackage() ||
        (isOwnKind && ((statsOf(real)?.size ?? 0) > MIN_PROGRAM_BYTES || (!isWithin(real, root) && real !== path)))
      );
    // Outside the project, it was installed for the first time, or is another version of a global package.
    const isGlobal =
      !isWithin(path, root) &&
      (old === null ? (statsOf(real)?.size ?? 0) > 200 : version !== undefined && version !== old.version);
    return isGlobal || cameWithPackage();
  };
  return { name: `the program "${name}"`, path, files: real ? [real] : [], version, isExplained };
}

function isNative(path: string): boolean {
  const start = Buffer.alloc(4);
  quietly(() => withFile(path, 'r', (fd) => readSync(fd, start)));
  return /^(7f454c46|cffaedfe|cafebabe)$/.test(start.toString('hex'));
}

function npmPackage(name: string, cwd: string): Installed {
  const path = ancestorsOf(cwd)
    .map((folder) => posix.join(folder, 'node_modules', name))
    .find(exists);
  const real = path && realPath(path);
  const version = real && versionAt(real);
  const files = real
    ? filesUnder(real, MAX_PACKAGE_FILES)
        .paths.filter((file) => /\.[cm]?js$|\/bin\//.test(file))
        .sort()
    : [];
  const isLocked = () => {
    const locks = ancestorsOf(cwd).flatMap((folder) =>
      LOCKFILES.flatMap((file) => quietly(() => readText(posix.join(folder, file))) ?? []),
    );
    const entry = new RegExp(
      `${name}(@|":|/-/)[^}]{0,200}?${version?.replace(/[.+]/g, '\\$&').replace(/[^\w.+\\-]/g, '')}\\b`,
    );
    return locks.some((lock) => entry.test(lock));
  };
  const isExplained = (old: Print) =>
    version !== undefined && version !== old?.version && real?.includes('/node_modules/') === true && isLocked();
  return { name: `the installed package "${name}"`, path, files, version, isExplained };
}

/** The folders of packages that belong to these programs' Python, and the user's own. */
function sitesOf(programs: readonly (string | undefined)[], home: string | undefined): string[] {
  const prefixes = [
    ...programs.flatMap((path) => (path ? posix.resolve(path, '../..') : [])),
    ...(home ? [`${home}/.local`] : []),
  ];
  const versions = [...new Set(prefixes)].flatMap((prefix) =>
    listed(`${prefix}/lib`)
      .filter((name) => name.startsWith('python'))
      .map((name) => `${prefix}/lib/${name}`),
  );
  return versions.flatMap((folder) => [`${folder}/site-packages`, `${folder}/dist-packages`]).filter(exists);
}

/** The runner's modules, and the files that Python runs as it starts. */
function pythonFiles(sites: readonly string[], packages: readonly string[]): Installed {
  const files = sites
    .flatMap((site) => [
      ...listed(site)
        .filter(
          (name) => /\.pth$|^(site|user)customize\.py$/.test(name) || packages.includes(name.replace(/\.py$/, '')),
        )
        .flatMap((name) => {
          const path = `${site}/${name}`;
          return name.includes('.')
            ? [path]
            : filesUnder(path, MAX_PACKAGE_FILES).paths.filter((file) => file.endsWith('.py'));
        }),
    ])
    .sort();
  const isRecorded = recordsOf(sites);
  const foreign = () => files.filter((file) => !file.endsWith('/_virtualenv.pth') && !isRecorded(file));
  const writtenAt = (file: string) => statsOf(file)?.ctimeMs ?? 0;
  return {
    name: "what Python loads for the check's runner",
    path: sites[0],
    files,
    // What an installer has recorded is free to change.
    content: () => contentOfAll(foreign()),
    isExplained: () => foreign().length === 0,
    culprit: () => foreign().sort((a, b) => writtenAt(b) - writtenAt(a))[0],
  };
}

/** Whether a file is as an installer wrote it: pip and uv list each file's hash in its package's RECORD. */
function recordsOf(sites: readonly string[]): (file: string) => boolean {
  let records: string | undefined;
  const read = (site: string) =>
    listed(site).map(
      (name) => (name.endsWith('.dist-info') && quietly(() => readText(`${site}/${name}/RECORD`))) || '',
    );
  return (file) => {
    records ??= sites.flatMap(read).join('\n');
    const hash = createHash('sha256')
      .update(quietly(() => readFileSync(file)) ?? '')
      .digest('base64url');
    return records.includes(`${posix.basename(file)},sha256=${hash}`);
  };
}
