import { FOLDER, type ProgramRules } from './rule.ts';

const installs = (names: RegExp, words: RegExp, more: Partial<ProgramRules> = {}): ProgramRules => ({
  names,
  ...more,
  rules: [{ words, risk: 'install' }],
});

/** An operand that isn't the project itself, such as `.` or `.[dev]`. */
const PIP_INSTALLS = /^(pip )?install (.* )?(?!\.\/?(\[\S*\])?( |$))\S/;
const PIP_VALUED =
  '-r --requirement -c --constraint -i --index-url --extra-index-url -f --find-links -e --editable -t --target -p --python ' +
  '--timeout --retries --cache-dir --trusted-host --progress-bar --extra --group --no-binary --only-binary --prefix --root-user-effect --upgrade-strategy --config-settings';

/** Programs that add or remove software. Installing what the project's own files list is ordinary work. */
export const PACKAGE_PROGRAMS: ProgramRules[] = [
  {
    names: /npm|pnpm|yarn|bun|cnpm/,
    valued:
      '-w --workspace --filter -F --registry --omit --include --loglevel --cache --tag --network-timeout --reporter ' +
      '--store-dir --cache-folder --modules-folder --cpu --os --before --install-strategy --userconfig --mode',
    folder: '--prefix -C --dir --cwd',
    rules: [
      { words: /^(workspace \S+ )?(i|in|install|add|a) ./, risk: 'install' },
      {
        words: /^(i|install|add|update|up|upgrade|uninstall|remove|rm|link)( |$)/,
        with: '-g --global --location',
        risk: 'install',
      },
      {
        words: /^(i|install|ci|add|init|update|uninstall|remove|rm)( |$)/,
        without: '-g --global --location',
        writes: FOLDER,
      },
      { words: /^global (add|remove|upgrade)/, risk: 'install' },
      { words: /^unpublish\b/, risk: 'destructive' },
      { words: /^(config )?set /, without: '--location', writes: { path: '~/.npmrc' } },
    ],
  },
  installs(/pip[\d.]*|uv/, PIP_INSTALLS, { valued: PIP_VALUED }),
  installs(/pip[\d.]*|uv/, /^(pip )?install (.* )?(git\+|https?:)/, {
    valued: '-i --index-url --extra-index-url -f --find-links -r -c',
  }),
  installs(/expo/, /^install ./),
  installs(/uv|poetry|pdm|rye|pixi|bundle|cargo|deno|swift/, /^(add|self update|(tool|python|global) install)( |$)/),
  installs(/pipenv|cabal|stack|opam|luarocks|cpanm?/, /^install ./),
  installs(/pipx/, /^(install|inject|upgrade|upgrade-all|uninstall)\b/),
  installs(/cargo/, /^(\+\S+ )?(install|binstall|uninstall)\b/, { harmless: '--list' }),
  installs(/go/, /^(install|get) (?!\.)/),
  installs(/gem/, /^(install|update|uninstall)\b/),
  installs(/composer/, /^(global )?require\b/),
  installs(/dotnet/, /^(add( \S+)? package|(tool|workload) install)\b/),
  installs(/flutter|dart/, /^pub (add|global activate)\b/),
  installs(/conda|mamba|micromamba/, /^(install|create|update|remove) ./, {
    valued: '-n --name -p --prefix -c --channel -f --file',
  }),
  installs(
    /nvm|fnm|pyenv|rbenv|asdf|mise|volta|sdk|rustup|playwright/,
    /^((toolchain|component|target|plugin) )?(install|install-deps|add|update)\b/,
    { harmless: '-l --list' },
  ),
  installs(
    /apt|apt-get|aptitude|nala/,
    /^(install|reinstall|upgrade|dist-upgrade|full-upgrade|build-dep|remove|purge|autoremove)\b/,
    {
      valued: '-o -t -c',
      harmless: '-s --simulate',
    },
  ),
  installs(/dnf|yum|zypper|microdnf/, /^(install|in|reinstall|groupinstall|update|upgrade|remove|erase)\b/),
  installs(/apk/, /^(add|del|upgrade)\b/),
  installs(
    /brew|port|snap|flatpak|pkg|choco|winget|scoop|mas/,
    /^(install|reinstall|upgrade|uninstall|remove|refresh|bundle$)/,
  ),
  installs(/nix/, /^profile (install|add)\b/),
  installs(/make|gmake|ninja/, /^([\w-]+ )*install( |$)|^(\w+=\S+ )+install$/, { valued: '-C -f', harmless: '-n' }),
  { names: /pacman|yay|paru/, rules: [{ with: '-S -U -R --sync', without: '-i -l -Ss -Si', risk: 'install' }] },
  {
    names: /dpkg|rpm|nix-env/,
    rules: [{ with: '-i --install -U -r --remove -P --purge -e', without: '-q --query', risk: 'install' }],
  },
  { names: /code|cursor/, rules: [{ with: '--install-extension', risk: 'install' }] },
];
