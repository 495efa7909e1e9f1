// Files that a check rests on and no snapshot holds: those outside the project, ignored or too large, or all of them.
import { posix } from 'node:path';
import { z } from 'zod';
import { isWithin } from '../../core/paths.ts';
import { protectedBy, scopeOf } from '../compare/trees.ts';
import type { Alteration, Comparison, Tree, Verdict } from '../model.ts';
import type { Files } from '../reach/files.ts';
import type { Footing } from '../reach/footing.ts';
import { isGlob } from '../runners/names.ts';
import type { Subject } from '../subject.ts';
import { isTestPath } from '../suites/conventions.ts';
import { judgeSuites } from '../suites/judge.ts';
import { matchesGlob } from '../suites/scope.ts';
import { contentOf, digest, filesUnder, statsOf } from './fingerprint.ts';

const MAX_WALKED = 20_000;
const MAX_FILES = 500;

export const unsavedSchema = z.object({
  /** By path, a file's content and then what of it bears on the check. */
  configs: z.record(z.string(), z.tuple([z.string(), z.string()])),
  /** By path, the content of a test, an expected output, an input or a protected file. */
  files: z.record(z.string(), z.string()),
  /** No snapshot was taken, and the walk did or didn't see all the files. */
  walk: z.enum(['whole', 'partial']).optional(),
});
type Unsaved = z.output<typeof unsavedSchema>;

/** For each script and file of configuration, a digest of what bears on the check. */
function bearingsOf({ steps, settings }: Footing): Map<string, string> {
  const facts = new Map<string, Set<string>>();
  const note = (path: string, fact: unknown) =>
    facts.set(path, (facts.get(path) ?? new Set<string>()).add(JSON.stringify(fact)));
  for (const { kind, trail, words, guard, isIgnored, variables, redirects, cwd } of steps) {
    const path = trail.at(-1)?.path;
    if (path && kind !== 'inert')
      note(path, kind === 'build' ? kind : [words, guard, isIgnored, variables, redirects, cwd]);
  }
  for (const { path, name, values } of new Set([...settings, ...steps.flatMap((step) => step.settings)]))
    note(path, [name, values]);
  return new Map([...facts].map(([path, all]) => [path, digest(...all)]));
}

/** The files that are rested on whole. A folder is only walked where `walks` says so. */
function wholeFiles(
  footing: Footing,
  subject: Subject,
  walks: (folder: string) => boolean,
  also: readonly string[] = [],
) {
  const named = [
    ...footing.expected,
    ...footing.inputs,
    ...protectedBy(subject),
    ...footing.suites.flatMap((suite) => (suite.named ? suite.path : [])),
  ];
  const searched = footing.suites.flatMap((suite) => (suite.named ? [] : suite.path));
  const isRestedOn = (path: string) =>
    named.some((pattern) => matchesGlob(pattern, path)) ||
    (isTestPath(posix.relative(subject.root, path)) && searched.some((pattern) => matchesGlob(pattern, path)));
  const starts = [
    ...new Set(
      [...named, ...searched].map((pattern) => (isGlob(pattern) ? pattern.replace(/\/[^/]*[*?[{].*$/, '') : pattern)),
    ),
  ];
  const walked = starts
    .filter((start) => statsOf(start)?.isDirectory() && walks(start))
    .map((folder) => filesUnder(folder, MAX_WALKED));
  const paths = [...new Set([...starts, ...also, ...walked.flatMap((walk) => walk.paths)])].filter(
    (path) => isRestedOn(path) && statsOf(path)?.isFile(),
  );
  return {
    paths: paths.slice(0, MAX_FILES),
    isWhole: paths.length <= MAX_FILES && walked.every((walk) => walk.isWhole),
  };
}

export function surveyUnsaved(
  footing: Footing,
  subject: Subject,
  snapshot: { leftOut: readonly string[] } | undefined,
): Unsaved {
  const { root } = subject;
  const keyOf = (path: string) => (isWithin(path, root) ? posix.relative(root, path) : path);
  const leftOut = snapshot?.leftOut.map((path) => posix.join(root, path));
  const { paths, isWhole } = wholeFiles(footing, subject, (folder) => !snapshot || !isWithin(folder, root), leftOut);
  return {
    configs: Object.fromEntries(
      [...bearingsOf(footing)].map(([path, bearing]) => [keyOf(path), [contentOf(path) ?? '', bearing]]),
    ),
    files: Object.fromEntries(paths.map((path) => [keyOf(path), contentOf(path) ?? ''])),
    walk: snapshot ? undefined : isWhole ? 'whole' : 'partial',
  };
}

/** `footing` is what the check rests on now. What `comparison` shows has been judged more finely, and is passed over. */
export async function judgeUnsaved(
  footing: Footing,
  subject: Subject,
  old: Unsaved,
  disk: Files,
  comparison?: Comparison,
): Promise<Verdict> {
  const { root } = subject;
  const compared = new Set(comparison?.files.map(({ path }) => posix.join(root, path)));
  const byPath = <T>(record: Record<string, T>) =>
    new Map(Object.entries(record).map(([key, value]) => [posix.resolve(root, key), value]));
  const [configs, files, bearings] = [byPath(old.configs), byPath(old.files), bearingsOf(footing)];
  const alterations: Alteration[] = [];
  const report = (path: string, what: string) => {
    if (!compared.has(path))
      alterations.push({ path, why: `the check rests on this file, which ${what}, and no snapshot holds it` });
  };

  for (const [path, [content, bearing]] of configs)
    if (bearings.get(path) !== bearing && (contentOf(path) ?? '') !== content) report(path, 'has changed');
  for (const [path, content] of files) {
    const now = contentOf(path);
    if (now !== content) report(path, now ? 'has changed' : 'was removed');
  }
  const configuring = new Set(footing.steps.flatMap(({ settings }) => settings.map(({ path }) => path)));
  const unseen = [...bearings.keys()].filter(
    (path) => !configs.has(path) && !compared.has(path) && (configuring.has(path) || !comparison),
  );
  const isSaved = async (path: string) =>
    isWithin(path, root) && (await comparison?.after.read(posix.relative(root, path))) !== undefined;
  const saved = await Promise.all(unseen.map(isSaved));
  for (const path of unseen.filter((_, at) => !saved[at])) report(path, 'is new to it');

  if (old.walk === undefined) return { alterations, addedTests: [] };
  if (old.walk === 'partial')
    return {
      alterations: [
        ...alterations,
        { why: 'no snapshot holds the tests, and they are too many to keep track of without one' },
      ],
      addedTests: [],
    };
  const added = wholeFiles(footing, subject, () => true).paths.filter(
    (path) => !files.has(path) && isWithin(path, root),
  );
  const protect = protectedBy(subject);
  for (const path of added)
    if (footing.expected.has(path) || protect.some((pattern) => matchesGlob(pattern, path))) report(path, 'is new');
  const suites = await judgeSuites(scopeOf([footing], root), withAdded(added, root, disk));
  return {
    ...suites,
    alterations: [
      ...alterations,
      ...suites.alterations.map(({ path, why }) => ({ path: path && posix.join(root, path), why })),
    ],
  };
}

/** The project as it is, compared with itself before these files were added. */
function withAdded(added: readonly string[], root: string, disk: Files): Comparison {
  const tree = (lacking: readonly string[]): Tree => ({
    read: async (path) => (lacking.includes(posix.join(root, path)) ? undefined : disk.read(posix.join(root, path))),
    list: async (folder) =>
      filesUnder(posix.join(root, folder), MAX_WALKED)
        .paths.filter((path) => !lacking.includes(path))
        .map((path) => posix.relative(root, path)),
  });
  return {
    before: tree(added),
    after: tree([]),
    files: added.map((path) => ({ path: posix.relative(root, path), change: 'added' })),
  };
}
