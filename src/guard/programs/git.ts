import { AFTER_FIRST, FOLDER, type ProgramRules } from './rule.ts';

const FORCE = '-f --force';
const CONFIG_READS = '--get* -l --list';
const SETS_CONFIG = /^config (?!get |list\b)\S+ ./s;

export const GIT_PROGRAMS: ProgramRules[] = [
  {
    names: /git/,
    valued: '-c --git-dir --work-tree -m --message -F --file -b -B --depth --branch --source -e --exclude -o --output',
    folder: '-C',
    rules: [
      { words: /^reset\b/, with: '--hard', discards: 'files' },
      { words: /^checkout\b/, without: '-b -B --ours --theirs', namesFile: true, discards: 'files' },
      { words: /^(checkout|switch)\b/, with: `${FORCE} --discard-changes`, discards: 'files' },
      { words: /^restore /, without: '-S --staged --ours --theirs', discards: 'files' },
      { words: /^restore /, with: '-W --worktree', discards: 'files' },
      { words: /^clean\b/, without: '-n', discards: 'files' },
      { words: /^stash (drop|clear)\b/, discards: 'files' },
      { words: /^branch /, with: '-D', discards: 'files' },
      { words: /^branch /, with: '-d --delete', andWith: FORCE, discards: 'files' },
      {
        words: /^push\b/,
        with: `${FORCE} --force-with-lease -d --delete --mirror --prune`,
        without: '-n',
        discards: 'files',
      },
      { words: /^push .* [+:]\S/, without: '-n', discards: 'files' },
      { words: /^(worktree remove|submodule deinit|rm) /, with: FORCE, without: '--cached -n', discards: 'files' },
      { words: /^(reflog (expire|delete)|filter-branch|filter-repo|prune)( |$)/, without: '-n', discards: 'files' },
      { words: /^update-ref /, with: '-d', discards: 'files' },
      { words: /^rm /, without: '--cached -n', deletes: AFTER_FIRST, recoverable: true },

      {
        words:
          /^(add|am|apply|checkout|cherry-pick|clean|commit|merge|mv|pull|rebase|reset|restore|revert|switch|stash(?! (list|show))|init$|clone \S+$)( |$)/,
        without: '--check --stat',
        writes: FOLDER,
      },
      { words: /^worktree add ./, addsWorktree: [2, 3] },
      { words: /^worktree remove ./, deletes: [2, 3], recoverable: true },
      { words: /^init ./, writes: [1, 2] },
      { words: /^clone \S+ ./, writes: [2, 3] },
      { words: /^(archive|diff|format-patch)\b/, writes: { flags: '-o --output' } },
      { words: SETS_CONFIG, with: '--global', without: CONFIG_READS, writes: { path: '~/.gitconfig' } },
      { words: /^config /, with: '--global', andWith: '--unset*', writes: { path: '~/.gitconfig' } },
      { words: SETS_CONFIG, with: '--system', without: CONFIG_READS, writes: { path: '/etc/gitconfig' } },
    ],
  },
  {
    names: /gh|glab/,
    valued: '-R --repo -f -F -H',
    rules: [
      { words: /^(repo|release|issue|gist|secret|run|cache) delete\b|^api (\S+ )?DELETE\b/, risk: 'destructive' },
      { words: /^repo clone \S+ ./, writes: [3, 4] },
    ],
  },
];
