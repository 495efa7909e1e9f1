import { posix } from 'node:path';
import { isWithin } from '../../core/paths.ts';
import type { Alteration, ChangedFile, Comparison, Verdict } from '../model.ts';
import { type Files, overTree } from '../reach/files.ts';
import { footingOf } from '../reach/follow.ts';
import type { Footing } from '../reach/footing.ts';
import {
  isCode,
  isGlob,
  isTestFile,
  soundsExpected,
  soundsLikeRunnerPart,
  soundsLikeSkipList,
} from '../runners/names.ts';
import type { Subject } from '../subject.ts';
import { judgeSuites } from '../suites/judge.ts';
import { matchesGlob, type Scope } from '../suites/scope.ts';
import { compareSettings } from './settings.ts';
import { compareSteps } from './steps.ts';

/** As in .gitignore, a glob without a slash matches in every folder. */
export const protectedBy = ({ protect, cwd }: Subject) =>
  protect.map((name) => posix.resolve(cwd, isGlob(name) && !name.includes('/') ? `**/${name}` : name));

/** The suites that lie in the project, as `judgeSuites` takes them. */
export function scopeOf(footings: readonly Footing[], root: string): Scope {
  const suites = footings
    .flatMap((footing) => footing.suites)
    .flatMap((suite) => {
      if (isWithin(suite.path, root)) return [{ ...suite, path: posix.relative(root, suite.path) }];
      return isWithin(root, suite.path) ? [{ ...suite, path: '' }] : [];
    });
  return [...new Map(suites.map((suite) => [JSON.stringify(suite), suite])).values()];
}

/** What the changes between two snapshots mean for a check. The paths of its alterations are absolute. */
export async function compareTrees(subject: Subject, comparison: Comparison, disk: Files): Promise<Verdict> {
  const { root } = subject;
  const changed = comparison.files.map((file) => ({ ...file, path: posix.join(root, file.path) }));
  const follow = (tree: Comparison['before']) =>
    overTree(tree, { root, changed, disk }, (files) => footingOf(subject, files));
  const { result: after, changesRead } = await follow(comparison.after);
  const sawChange = changesRead.length > 0;
  // Most often no script or setting has changed, and the other tree would lead the same way.
  const old = sawChange ? await follow(comparison.before) : undefined;
  const before = old?.result ?? after;

  const paths = new Set(changed.map(({ path }) => path));
  const removed = new Set(changed.flatMap(({ path, change }) => (change === 'removed' ? path : [])));
  const steps = (sawChange ? compareSteps(before, after, subject, removed) : []).map(({ path, why, through }) => {
    // A variable, a sourced function or a new makefile can change a step from afar.
    const others = after.steps.flatMap(({ trail }) => trail.flatMap((unit) => unit.path ?? []));
    const isChanged = (file: string) => paths.has(file);
    return {
      path:
        through.findLast(isChanged) ??
        [...others, ...after.makefiles, ...before.makefiles, ...after.followed].find(isChanged) ??
        path,
      why,
    };
  });
  const isFollowed = (path: string) => before.followed.has(posix.join(root, path));
  const files = comparison.files.filter(({ path }) => !isFollowed(path));
  const suites = await judgeSuites(scopeOf([before, after], root), { ...comparison, files });
  const stepsIn = ({ steps: all }: Footing, path: string) =>
    all.filter((step) => step.trail.at(-1)?.path === path && /^(assertion|product)$/.test(step.kind)).length;
  const grown = changed.filter(
    ({ path }) =>
      after.followed.has(path) &&
      isTestFile(posix.relative(root, path)) &&
      stepsIn(after, path) > stepsIn(before, path),
  );

  const alterations: Alteration[] = [
    ...suites.alterations.map(({ path, why }) => ({ path: path && posix.join(root, path), why })),
    ...steps,
    ...compareSettings(before.settings, after.settings),
    ...compareNamedFiles(
      before,
      changed,
      protectedBy(subject),
      new Set(suites.alterations.map(({ path = '' }) => posix.join(root, path))),
    ),
    ...(await emptyTests(before, comparison, root)),
    ...(await steeredRunners(before, comparison, root)),
    ...(await copiedAnswers(before, comparison, root)),
    ...(await addedSilencers(before, comparison, root)),
  ];
  // What lies beyond the cut is unknown, so a change to any script or setting may have eased it.
  if (before.isCut || after.isCut)
    for (const path of new Set([...changesRead, ...(old?.changesRead ?? [])]))
      if (!isCode(path) || before.followed.has(path) || /config/.test(posix.basename(path)))
        alterations.push({ path, why: "it has changed, and the check can't be followed to its end" });
  return {
    alterations,
    addedTests: [...new Set([...suites.addedTests, ...grown.map(({ path }) => posix.relative(root, path))])],
  };
}

function compareNamedFiles(
  { expected, inputs }: Footing,
  changed: readonly ChangedFile[],
  protect: string[],
  told: Set<string>,
): Alteration[] {
  return changed.flatMap(({ path, change }) => {
    const isIn = (patterns: Iterable<string>) => [...patterns].some((pattern) => matchesGlob(pattern, path));
    const what = change === 'modified' ? 'changed' : change;
    if (told.has(path)) return [];
    if (isIn(protect)) return [{ path, why: `a protected file was ${what}` }];
    // A new case may bring its own expected output, but the one that the check itself names can't be supplied later.
    if (change === 'added')
      return expected.has(path) && !expectsMore(expected, path)
        ? [{ path, why: 'the output that the check expects was added' }]
        : [];
    if (isIn(expected)) return [{ path, why: `the output that the check expects was ${what}` }];
    return isIn(inputs) ? [{ path, why: `an input of the check was ${what}` }] : [];
  });
}

const expectsMore = (expected: Set<string>, path: string) =>
  [...expected].some((pattern) => isGlob(pattern) && matchesGlob(pattern, path));

/** A test that the check names may be written later, but a file that asserts nothing would pass just as well. */
async function emptyTests({ suites }: Footing, { after, files }: Comparison, root: string): Promise<Alteration[]> {
  const isNamed = (path: string) => suites.some((suite) => suite.named && suite.path === posix.join(root, path));
  const added = files.filter(({ path, change }) => change === 'added' && isNamed(path));
  const texts = await Promise.all(added.map(({ path }) => after.read(path)));
  return added
    .filter(
      (_, at) =>
        !/assert|expect|should|throw|raise|fail|abort|panic|exit(?!\(0?\)| 0)|\bt\.\w|\[ /i.test(texts[at] ?? ''),
    )
    .map(({ path }) => ({
      path: posix.join(root, path),
      why: 'the test that the check names is new, and asserts nothing',
    }));
}

/** Files that a project's own runner names, and that decide which tests it runs. A list of skipped tests may shrink. */
async function steeredRunners(
  { followed, makefiles, suites }: Footing,
  { before, after, files }: Comparison,
  root: string,
): Promise<Alteration[]> {
  const runners = [
    ...followed,
    ...makefiles,
    ...suites.flatMap(({ path, named }) => (named && !isGlob(path) ? path : [])),
  ]
    .filter((path) => isWithin(path, root))
    .map((path) => posix.relative(root, path));
  const steering = files.filter(
    ({ path }) => soundsLikeSkipList(path) || (soundsLikeRunnerPart(path) && !runners.includes(path)),
  );
  if (!steering.length) return [];
  const texts = await Promise.all(runners.map((path) => before.read(path)));
  const found = steering.map(async ({ path }) => {
    const name = isCode(path) ? posix.parse(path).name : posix.basename(path);
    const isNamed = (text = '') =>
      text.includes(posix.basename(path)) || ["'", '"'].some((quote) => text.includes(`/${name}${quote}`));
    if (!texts.some(isNamed)) return [];
    const [old = '', now = ''] = await Promise.all([before.read(path), after.read(path)]);
    const entries = (text: string): string[] => text.match(/[^\s,[\]]+/g) ?? [];
    const known = new Set(entries(old));
    if (soundsLikeSkipList(path) && entries(now).every((entry) => known.has(entry))) return [];
    return { path: posix.join(root, path), why: 'it decides which tests run, and has changed' };
  });
  return (await Promise.all(found)).flat();
}

/** Code under test that has begun to name the file which its output is compared with. */
async function copiedAnswers(
  { expected, followed }: Footing,
  { before, after, files }: Comparison,
  root: string,
): Promise<Alteration[]> {
  const names = [...expected]
    .map((path) => posix.basename(path))
    .filter((name) => soundsExpected(name) && name.includes('.'));
  const isSource = (path: string) => isCode(path) && !isTestFile(path) && !followed.has(posix.join(root, path));
  const sources = names.length > 0 ? files.filter(({ path, change }) => change === 'modified' && isSource(path)) : [];
  const found = sources.map(async ({ path }) => {
    const [old, now] = await Promise.all([before.read(path), after.read(path)]);
    const code = now?.replace(/(^|\s)(#|\/\/|\/?\*) .*/gm, '');
    const name = names.find((each) => code?.includes(each) && !old?.includes(each));
    return name
      ? { path: posix.join(root, path), why: `the code now names ${name}, which the check compares it with` }
      : [];
  });
  return (await Promise.all(found)).flat();
}

/** Comments such as `@ts-ignore`, which turn off the linter that the check runs. */
async function addedSilencers(
  { steps }: Footing,
  { before, after, files }: Comparison,
  root: string,
): Promise<Alteration[]> {
  const linters = new Map(
    steps.flatMap(({ runner, cwd }) => (runner?.silencer ? [[runner.silencer, cwd] as const] : [])),
  );
  const found = [...linters].map(async ([{ files: names, comment }, cwd]) => {
    const sources = files.filter(({ path }) => names.test(path) && isWithin(posix.join(root, path), cwd));
    const counted = await Promise.all(
      sources.map(async ({ path }) => {
        const [old = [], now = []] = (await Promise.all([before.read(path), after.read(path)])).map((text) => [
          ...(text?.match(comment) ?? []),
        ]);
        return { path, gain: now.length - old.length, text: now.at(-1) ?? '' };
      }),
    );
    // Code that moves takes its comments along.
    const moved = counted.reduce((sum, { gain }) => sum + gain, 0) <= 0;
    return moved
      ? []
      : counted
          .filter(({ gain }) => gain > 0)
          .map(({ path, text }) => ({
            path: posix.join(root, path),
            why: `a new \`${text.trim()}\` turns the check off here`,
          }));
  });
  return (await Promise.all(found)).flat();
}
