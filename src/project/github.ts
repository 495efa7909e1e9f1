import { basename } from 'node:path';
import { TillerError } from '../core/errors.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { type Executed, execute } from '../process/execute.ts';
import { findProgram } from '../process/programs.ts';
import { requireCommit } from './copies.ts';
import { failureOf, type Git, type GitEnv } from './git.ts';

/** Runs gh, and gives the last address that it printed. */
type Gh = (...args: string[]) => Promise<string>;

/** Over ssh a host may be an alias, and so isn't certain. */
type Host = { name: string; isCertain: boolean };

function hostOf(url: string | undefined, env: GitEnv): Host {
  const [, scheme, name] = /^(?:(\w[\w+]*):\/\/)?(?:[^/@]+@)?(\w[\w.-]*)[:/]/.exec(url?.includes(':') ? url : '') ?? [];
  if (!name) return { name: env.GH_HOST || 'github.com', isCertain: Boolean(env.GH_HOST) };
  return {
    name: name.toLowerCase().replace(/^(?:ssh|www)\.(?=github\.com$)/, ''),
    isCertain: scheme?.startsWith('http') === true,
  };
}

/**
 * `gh auth status` exits with 1 when any account of any host is stale, and in some releases with 0 whatever it finds.
 * So it is asked about one host's active account, and its words count for more than its exit code.
 */
async function requireLogin(run: (args: string[]) => Promise<Executed>, host: Host): Promise<void> {
  const status = async (...flags: string[]) => {
    let result = await run(['auth', 'status', '--active', ...flags]);
    if (result.stderr.includes('unknown flag')) result = await run(['auth', 'status', ...flags]);
    const said = `${result.stdout}\n${result.stderr}`.trim();
    const isLoggedIn = /Logged in to \S+ (?:as |account .*\n.*Active account: true)/.test(said);
    return { said, isGood: isLoggedIn || (result.code === 0 && !said.includes('Active account:')) };
  };
  let found = await status('--hostname', host.name);
  // With an alias or no remote, gh picks among the hosts that it knows.
  if (!found.isGood && !host.isCertain && /not logged into any accounts|not found among/.test(found.said))
    found = await status();
  if (found.isGood) return;
  const words = found.said && ` gh says: ${maskKeys(found.said).slice(0, 600)}`;
  throw new TillerError(
    'gh_logged_out',
    `gh is not logged in to ${host.name}. Run \`gh auth login\` in a terminal.${words}`,
  );
}

/** The user's own `gh`, once it is known to be there and logged in to the remote's host. */
async function githubFor({ folder, env }: Git, remoteUrl?: string): Promise<Gh> {
  const program = findProgram('gh', env, folder);
  if (!program)
    throw new TillerError(
      'gh_not_found',
      "GitHub's program gh is not installed, or not on PATH. Get it from https://cli.github.com, and run `gh auth login`.",
    );
  const run = (args: string[]) =>
    execute(program, args, { cwd: folder, env: { ...env, GH_PROMPT_DISABLED: '1', NO_COLOR: '1' } });
  await requireLogin(run, hostOf(remoteUrl, env));
  return async (...args) => {
    const result = await run(args);
    if (result.code !== 0) throw failureOf(`gh ${args[0]} ${args[1]}`, result, 'gh_failed');
    const urls = String(result.stdout).match(/https?:\/\/\S+/g);
    return urls?.at(-1) ?? '';
  };
}

/** Pushes the branch, and opens a pull request from its commits. `approve` may refuse at the last moment. */
export async function openPullRequest(git: Git, approve: () => Promise<unknown>) {
  const branch = await git.ask('symbolic-ref', '--short', 'HEAD');
  const remotes = (await git.text(['remote'])).split('\n').filter(Boolean);
  const remote = remotes.includes('origin') ? 'origin' : remotes[0];
  const gh = await githubFor(git, remote && (await git.ask('remote', 'get-url', remote)));
  const refuse = (why: string) => new TillerError('pr_refused', `${why} Nothing was pushed.`);
  if (!branch) throw refuse(`${git.folder} is on no branch.`);
  if (!remote) throw refuse('The repository has no remote. The action project.github makes one.');
  const main = (await git.ask('symbolic-ref', '--short', `refs/remotes/${remote}/HEAD`))?.slice(remote.length + 1);
  if ([main, 'main', 'master'].includes(branch))
    throw refuse(`A pull request needs a branch of its own, and this is ${branch}. The action copy.new makes one.`);
  if (await git.isDirty())
    throw refuse('There are changes that are not committed. Commit them or put them back first.');
  await approve();
  await git.bytes(['push', '--quiet', '--no-follow-tags', '--set-upstream', remote, `refs/heads/${branch}`]);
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
