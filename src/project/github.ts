import { basename } from 'node:path';
import { TillerError } from '../core/errors.ts';
import { execute } from '../process/execute.ts';
import { findProgram } from '../process/programs.ts';
import { requireCommit } from './copies.ts';
import { failureOf, type Git } from './git.ts';

type Gh = (...args: string[]) => Promise<string>;

/** The user's own `gh`, once it is known to be there and logged in. */
async function githubFor({ folder, env }: Git): Promise<Gh> {
  const program = findProgram('gh', env, folder);
  if (!program)
    throw new TillerError(
      'gh_not_found',
      "GitHub's program gh is not installed, or not on PATH. Get it from https://cli.github.com, and run `gh auth login`.",
    );
  const run = (args: string[]) =>
    execute(program, args, { cwd: folder, env: { ...env, GH_PROMPT_DISABLED: '1', NO_COLOR: '1' } });
  if ((await run(['auth', 'status'])).code !== 0)
    throw new TillerError('gh_logged_out', 'gh is not logged in. Run `gh auth login` in a terminal.');
  return async (...args) => {
    const result = await run(args);
    if (result.code !== 0) throw failureOf(`gh ${args[0]} ${args[1]}`, result, 'gh_failed');
    return (
      result.stdout
        .toString()
        .match(/https?:\/\/\S+/g)
        ?.at(-1) ?? ''
    );
  };
}

/** Pushes the branch, and opens a pull request from its commits. */
export async function openPullRequest(git: Git): Promise<{ url: string; branch: string }> {
  const gh = await githubFor(git);
  const branch = await git.ask('symbolic-ref', '--short', 'HEAD');
  const remotes = (await git.text(['remote'])).split('\n').filter(Boolean);
  const remote = remotes.includes('origin') ? 'origin' : remotes[0];
  const refuse = (why: string) => new TillerError('pr_refused', `${why} Nothing was pushed.`);
  if (!branch) throw refuse(`${git.folder} is on no branch.`);
  if (!remote) throw refuse('The repository has no remote. The action project.github makes one.');
  const main = (await git.ask('symbolic-ref', '--short', `refs/remotes/${remote}/HEAD`))?.slice(remote.length + 1);
  if ([main, 'main', 'master'].includes(branch))
    throw refuse(`A pull request needs a branch of its own, and this is ${branch}. The action copy.new makes one.`);
  if (await git.text(['status', '--porcelain']))
    throw refuse('There are changes that are not committed. Commit them or put them back first.');
  await git.bytes(['push', '--quiet', '--set-upstream', remote, `refs/heads/${branch}`]);
  return { url: await gh('pr', 'create', '--fill', '--head', branch), branch };
}

/** Checks all that can be checked beforehand, and gives the step that makes a private repository and pushes to it. */
export async function prepareRepository(git: Git): Promise<{ name: string; create(): Promise<string> }> {
  const gh = await githubFor(git);
  await requireCommit(git);
  if (await git.ask('remote', 'get-url', 'origin'))
    throw new TillerError('remote_exists', `${git.folder} has a remote named origin already.`);
  const name =
    basename(git.folder)
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[-.]+/, '') || 'project';
  return {
    name,
    create: () => gh('repo', 'create', name, '--private', '--source', git.folder, '--remote', 'origin', '--push'),
  };
}
