import { AFTER_FIRST, FOLDER, type ProgramRules, type Rule } from './rule.ts';

const FORCE = '-f --force';
const CONFIG_READS = '--get* -l --list';
const SETS_CONFIG = /^config (?!get |list\b)\S+ ./s;
/** Git takes it for a branch first, even if a file has the same name. */
const ONE_NAME = /^(-C \S+ )?checkout (-q )?[^-\s]\S*$/;

const WORKING_FILES: Rule[] = [
  { words: /^reset\b/, with: '--hard' },
  { words: /^checkout\b/, unless: ONE_NAME, without: '-b -B --ours --theirs', namesFile: true },
  { line: ONE_NAME, namesFile: true, branches: [1] },
  { words: /^(checkout|switch|checkout-index)\b/, with: `${FORCE} --discard-changes` },
  { words: /^restore /, without: '-S --staged --ours --theirs' },
  { words: /^restore /, with: '-W --worktree' },
  { words: /^read-tree\b/, with: '--reset', andWith: '-u' },
  { words: /^clean\b/, without: '-n' },
  { words: /^(submodule (deinit|update)|rm)\b/, with: FORCE, without: '--cached -n' },
  { words: /^submodule foreach\b/, line: /git (clean (?!-\w*n)|reset --hard|checkout (-f|--|\.)( |$))/ },
];

const UNMERGED = { cost: 'deletes a branch that may hold commits which are kept nowhere else', branches: [1] } as const;
const FORGETS = "removes git's own means of getting lost commits back";

/** A snapshot holds the working files, and none of this. */
const HISTORY: Rule[] = [
  { words: /^stash (drop|clear)\b/, cost: 'deletes stashed changes, which no snapshot holds' },
  { words: /^branch /, with: '-D', without: '-r --remotes', ...UNMERGED },
  { words: /^branch /, with: '-d --delete', andWith: FORCE, without: '-r --remotes', ...UNMERGED },
  { words: /^update-ref /, with: '-d', cost: UNMERGED.cost },
  { words: /^(reflog (expire|delete|drop)|prune)( |$)/, without: '-n', cost: FORGETS },
  { words: /^gc\b/, line: /--prune=(?!never)/, cost: FORGETS },
  { words: /^filter-(branch|repo)\b/, without: '--analyze', cost: "rewrites the repository's whole history" },
  { words: /^lfs migrate (import|export)\b/, without: '--no-rewrite', cost: "rewrites the repository's history" },
];

const REWRITES = 'rewrites history on the remote';
const DELETES = 'deletes branches or tags on the remote';

const REMOTE: Rule[] = [
  { words: /^(push|send-pack)\b/, with: `${FORCE} --force-with-lease --mirror`, cost: REWRITES },
  { words: /^push .* \+\S/, cost: REWRITES },
  { words: /^push\b/, with: '-d --delete --prune', cost: DELETES },
  { words: /^push .* :\S/, cost: DELETES },
];

export const GIT_PROGRAMS: ProgramRules[] = [
  {
    names: /git/,
    valued: '-c --git-dir --work-tree -m --message -F --file -b -B --depth --branch --source -e --exclude -o --output',
    folder: '-C',
    harmless: '-h',
    rules: [
      ...WORKING_FILES.map((rule): Rule => ({ ...rule, discards: 'files' })),
      ...HISTORY.map((rule): Rule => ({ ...rule, discards: 'history' })),
      ...REMOTE.map((rule): Rule => ({ ...rule, without: '-n', discards: 'remote' })),
      {
        words: /^push (heroku|dokku|prod|production)( |$)/,
        without: '-n',
        risk: 'irreversible',
        cost: 'deploys to production',
      },
      { words: /^rm /, without: '--cached -n', deletes: AFTER_FIRST, recoverable: true },
      { words: /^mv /, with: FORCE, without: '-n', replaces: [-1] },

      {
        words:
          /^(add|am|apply|checkout|cherry-pick|clean|commit|merge|mv|pull|rebase|reset|restore|revert|switch|stash(?! (list|show))|init$|clone \S+$)( |$)/,
        without: '--check --stat',
        writes: FOLDER,
      },
      { words: /^worktree add ./, addsWorktree: [2, 3] },
      { words: /^worktree remove ./, without: FORCE, deletes: [2, 3], recoverable: true },
      { words: /^worktree remove ./, with: FORCE, deletes: [2, 3] },
      { words: /^init ./, writes: [1, 2] },
      { words: /^clone \S+ ./, writes: [2, 3] },
      { words: /^(archive|diff|log|show)\b/, overwrites: { flags: '-o --output' } },
      { words: /^format-patch\b/, writes: { flags: '-o --output' } },
      { words: SETS_CONFIG, with: '--global', without: CONFIG_READS, writes: { path: '~/.gitconfig' } },
      { words: /^config /, with: '--global', andWith: '--unset*', writes: { path: '~/.gitconfig' } },
      { words: SETS_CONFIG, with: '--system', without: CONFIG_READS, writes: { path: '/etc/gitconfig' } },
    ],
  },
  {
    names: /git-filter-repo|bfg/,
    harmless: '--analyze -h',
    discards: 'history',
    cost: "rewrites the repository's whole history",
  },
  {
    names: /hg|sl/,
    rules: [
      { words: /^(revert|purge)\b/, without: '-n -p --print', discards: 'files' },
      { words: /^(update|up|goto)\b/, with: '-C --clean', discards: 'files' },
      { words: /^(strip|rollback)\b/, discards: 'history', cost: 'removes commits from the repository' },
      { words: /^push\b/, with: FORCE, discards: 'remote', cost: REWRITES },
    ],
  },
  { names: /jj/, words: /^git push\b/, with: '--deleted', discards: 'remote', cost: DELETES },
  { names: /svn/, words: /^(delete|del|rm|remove) [\w+]+:\/\//, discards: 'remote', cost: DELETES },
  { names: /svn/, words: /^revert ./, discards: 'files' },
  { names: /gh|glab/, valued: '-R --repo', words: /^repo clone \S+ ./, writes: [3, 4] },
];
