// A run's own copy of the project, from its making until its work is on its branch.
import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { messageOf, TillerError } from '../core/errors.ts';
import { realPath } from '../core/paths.ts';
import { shellQuote } from '../core/shell-quote.ts';
import { copyDependencies, environmentFor } from '../goals/trees/dependencies.ts';
import { Relocation } from '../goals/trees/relocation.ts';
import { execute } from '../process/execute.ts';
import { type Copy, makeCopy, repositoryAt, requireCommit } from '../project/copies.ts';
import { carryHooks } from '../project/copy-hooks.ts';
import { releaseCopy } from '../project/copy-removal.ts';
import { failureOf, Git } from '../project/git.ts';

type Env = Record<string, string>;

/** For the set-up line and for commit hooks, which may install or test a whole project. */
const USERS_SCRIPT_MS = 20 * 60_000;
const MAX_SUBJECT_LENGTH = 72;

const STAND_IN = { name: 'Tiller', email: 'tiller@localhost' };

/** Git makes no commit for a user who has given it no name. */
async function asAuthor(git: Git): Promise<Git> {
  if (await git.ask('var', 'GIT_COMMITTER_IDENT')) return git;
  const { name, email } = STAND_IN;
  return git.with({
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  });
}

/** The first words of a text, for the name of a branch and a folder. */
function slugOf(text: string): string | undefined {
  const words = text.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return /^.{1,40}(?=-|$)/.exec(words.join('-'))?.[0];
}

/** A commit of the files as they are. The person's index and branch stay untouched. */
async function commitOfPresent(project: Git, head: string, scratch: string): Promise<string> {
  if (!(await project.isDirty())) return head;
  const git = (await asAuthor(project)).with({ GIT_INDEX_FILE: join(scratch, 'index') });
  await git.bytes(['read-tree', head]);
  await git.bytes(['add', '--all']);
  const message = 'Changes that were not committed when the goal began';
  return git.text(['commit-tree', await git.text(['write-tree']), '-p', head, '-m', message]);
}

export class RunCopy {
  /** Leads a path or a command from the project into the copy. */
  readonly move: Relocation;
  readonly #git: Git;

  private constructor(
    readonly copy: Copy,
    private readonly project: Git,
    /** The commit that the work starts from. */
    private readonly start: string,
    readonly hasUncommitted: boolean,
  ) {
    this.move = new Relocation(project.folder, copy.path, project.env.HOME);
    this.#git = new Git(copy.path, project.env);
  }

  /** The failing test is often not yet committed, so the copy starts from the files as they are. */
  static async make(cwd: string, objective: string, env: Env, scratch: string): Promise<RunCopy> {
    const project = repositoryAt(realPath(cwd), env);
    const head = await requireCommit(project);
    const start = await commitOfPresent(project, head, scratch);
    const made = new RunCopy(await makeCopy(cwd, undefined, env, slugOf(objective)), project, start, start !== head);
    await made.#git.bytes(['reset', '--quiet', '--hard', start]);
    return made;
  }

  /** Brings in what git doesn't carry, and gives the folder and the changed variables to work with. */
  async furnish(cwd: string, env: Env, setup: string, scratch: string, signal: AbortSignal) {
    const { copy, move } = this;
    const folder = join(copy.path, relative(move.root, realPath(cwd)));
    mkdirSync(folder, { recursive: true });
    await carryHooks(this.#git);
    if (setup) {
      const options = { cwd: copy.path, env: { ...env, TILLER_ROOT: copy.root }, timeoutMs: USERS_SCRIPT_MS, signal };
      const result = await execute('/bin/sh', ['-c', setup], options);
      if (result.code !== 0) throw failureOf('The line in copies.setup', result, 'copy_setup_failed');
      return { cwd: folder, changes: {} };
    }
    await copyDependencies(move, signal).catch((error) => {
      signal.throwIfAborted();
      const message = `The project's dependencies were not copied: ${messageOf(error)} Set copies.setup to a line that installs them.`;
      throw new TillerError('copy_setup_failed', message);
    });
    const moved = Object.entries(await environmentFor(env, move, join(scratch, 'python')));
    const isChange = ([name, value]: [string, string]) =>
      value !== env[name] && !/^((OLD)?PWD|TILLER_CONFIG)$/.test(name);
    return { cwd: folder, changes: Object.fromEntries(moved.filter(isChange)) };
  }

  /** Commits the work, and gives the commands that review and take it. A copy without any is removed if it can be. */
  async handOver(objective: string, verdict: string): Promise<{ review: string; take: string } | undefined> {
    const { copy, project, start } = this;
    const git = await asAuthor(this.#git);
    if (await git.isDirty()) {
      await git.bytes(['add', '--all']);
      const [subject = ''] = objective.split('\n');
      const isWhole = subject === objective && subject.length <= MAX_SUBJECT_LENGTH;
      const input = [subject.slice(0, MAX_SUBJECT_LENGTH), ...(isWhole ? [] : [objective]), verdict].join('\n\n');
      const result = await git.attempt(['commit', '--quiet', '--file=-'], { input, timeoutMs: USERS_SCRIPT_MS });
      if (result.code !== 0) throw failureOf(`The work is in ${copy.path}, where git commit`, result);
    }
    const head = await git.head();
    if (head === start) {
      // The project still has what was carried over.
      if (this.hasUncommitted) await git.bytes(['reset', '--quiet', '--hard', 'HEAD^']);
      await releaseCopy(copy, project.env);
      return undefined;
    }
    // The agent may have gone on to another branch.
    await git.ask('update-ref', `refs/heads/${copy.branch}`, 'HEAD');
    const range = `${start.slice(0, 12)} ${copy.branch}`;
    // A merge would stop at the changes that the project still has, and `git diff` may be set up for reading.
    const apply = `git diff-tree -p --binary ${range} | git -C ${shellQuote(project.folder)} apply`;
    return { review: `git diff ${range}`, take: this.hasUncommitted ? apply : `git merge ${copy.branch}` };
  }
}
