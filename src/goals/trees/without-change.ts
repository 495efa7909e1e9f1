import { mkdir, rm, rmdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { realPath } from '../../core/paths.ts';
import type { Git } from '../../project/git.ts';
import { foldersAbove, pathOfRaw, readableName } from '../../project/names.ts';
import type { Store } from '../../project/snapshots/store.ts';
import type { Difference, StoredTrees } from '../../project/snapshots/stored-trees.ts';
import { isCache } from './caches.ts';
import type { TreeComparison } from './comparison.ts';
import { copyDependencies, environmentFor } from './dependencies.ts';
import type { WithoutChange } from './records.ts';
import { Relocation } from './relocation.ts';
import { withScratchFolder } from './scratch-folder.ts';

interface Place {
  command: string;
  cwd: string;
  env: Record<string, string>;
}

/** A check as it runs in the project, and the tests that the goal added. */
export interface Trial extends Place {
  criterion: number;
  tests: readonly string[];
  signal: AbortSignal;
  /** Runs the check in another place. `problem` is null when it passed, and `exitCode` when it didn't run to its end. */
  run(place: Place): Promise<{ problem: string | null; exitCode?: number | null; output: string }>;
}

/**
 * A failure counts only with two controls in the same folder. The starting code passes without the added tests, so the
 * folder has what the old code needs. The changed code passes with them, so it has what they need.
 */
export async function runWithoutChange(store: Store, comparison: TreeComparison, trial: Trial): Promise<WithoutChange> {
  const { criterion, signal } = trial;
  const { stored, capture: start } = comparison.before;
  const isTest = new Set(trial.tests);
  const tests = comparison.files.filter(({ path }) => isTest.has(path));
  const answer = (fails: boolean | null, output: string, why?: string) => ({
    criterion,
    fails,
    why,
    tests: tests.map(({ path }) => path),
    output,
  });

  return withScratchFolder(async (folder) => {
    const move = new Relocation(start.root, join(folder, 'project', basename(start.root)), trial.env.HOME);
    const git = store.git.with({ GIT_INDEX_FILE: join(folder, 'index'), GIT_WORK_TREE: move.copy });
    const lay = (files: readonly Difference[]) => layFiles(git, stored, move, files);
    await mkdir(move.copy, { recursive: true });
    await lay((await Promise.all([start.tree, start.ignoredTree].map((tree) => stored.files(tree, '')))).flat());
    const { holdsProject } = await copyDependencies(move, signal);
    const env = await environmentFor(trial.env, move, join(folder, 'python'));
    const runWith = async (files: readonly Difference[]) => {
      await lay(files);
      const ran = await trial.run({ command: move.text(trial.command), cwd: move.path(realPath(trial.cwd)), env });
      return { ...ran, output: ran.output.replaceAll(move.copy, () => start.root) };
    };

    const { problem, exitCode, output } = await runWith(tests);
    if (!problem && holdsProject)
      return answer(null, output, 'The changed project is installed among its own dependencies.');
    if (!problem) return answer(false, output);
    if (typeof exitCode !== 'number') return answer(null, output, `On the starting code, the check ${problem}.`);
    const old = await runWith(tests.map(({ name, before }) => ({ name, after: before })));
    if (old.problem) return answer(null, old.output, 'In a scratch folder, the starting code fails without them too.');
    const now = await runWith(comparison.files);
    if (now.problem) return answer(null, now.output, 'In a scratch folder, the changed code fails too.');
    return answer(true, output);
  }).catch((error) => {
    signal.throwIfAborted();
    return answer(null, '', `The starting code couldn't be set up in a scratch folder. ${messageOf(error)}`);
  });
}

/** Gives each of these files of the copy its state `after`. */
async function layFiles(git: Git, stored: StoredTrees, move: Relocation, files: readonly Difference[]): Promise<void> {
  for (const { name, after } of files) {
    if (after) continue;
    await rm(pathOfRaw(move.copy, name), { force: true });
    for (const folder of foldersAbove(name)) await rmdir(pathOfRaw(move.copy, folder)).catch(() => {});
  }
  const entries = files.flatMap(({ name, after }) =>
    after && !isCache(name) ? { name, mode: after.mode, blob: after.id } : [],
  );
  await git.bytes(['read-tree', '--empty']);
  await git.writeEntries(entries);
  await git.bytes(['checkout-index', '--force', '--all']);

  const naming = await git.attempt(['-C', move.copy, 'grep', '-lIFz', '--', move.root]);
  for (const path of naming.stdout.toString().split('\0').slice(0, -1)) await move.file(join(move.copy, path));
  for (const { name, mode, blob } of entries) {
    if (mode !== '120000') continue;
    const path = readableName(name);
    await move.link(join(move.root, path), join(move.copy, path), (await stored.content(blob)).toString());
  }
}
