import { FOLDER, type ProgramRules, withRisk } from './rule.ts';

/** An operand that isn't the project itself, such as `.` or `.[dev]`. */
const PIP_INSTALLS = /^(pip )?install (.* )?(?!\.\/?(\[\S*\])?( |$))\S/;
const PIP_VALUED =
  '-r --requirement -c --constraint -i --index-url --extra-index-url -f --find-links -e --editable -t --target -p --python ' +
  '--timeout --retries --cache-dir --trusted-host --progress-bar --extra --group --no-binary --only-binary --prefix --root-user-action --upgrade-strategy --config-settings';

export const NODE_MANAGER = {
  names: /npm|pnpm|yarn|bun|cnpm/,
  valued:
    '-w --workspace --filter -F --registry --omit --include --loglevel --cache --tag --network-timeout --reporter ' +
    '--store-dir --cache-folder --modules-folder --cpu --os --before --install-strategy --userconfig --mode',
  folder: '--prefix -C --dir --cwd',
};

/** Programs that add or remove software. Installing what the project's own files list is ordinary work. */
export const PACKAGE_PROGRAMS: ProgramRules[] = [
  {
    ...NODE_MANAGER,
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
      { words: /^(config )?set /, without: '--location', writes: { path: '~/.npmrc' } },
    ],
  },
  ...withRisk('install', [
    { names: /pip[\d.]*|uv/, words: PIP_INSTALLS, valued: PIP_VALUED },
    {
      names: /pip[\d.]*|uv/,
      words: /^(pip )?install (.* )?(git\+|https?:)/,
      valued: '-i --index-url --extra-index-url -f --find-links -r -c',
    },
    { names: /expo/, words: /^install ./ },
    {
      names: /uv|poetry|pdm|rye|pixi|bundle|cargo|deno|swift/,
      words: /^(add|self update|(tool|python|global) install)( |$)/,
    },
    { names: /pipenv|cabal|stack|opam|luarocks|cpanm?/, words: /^install ./ },
    { names: /pipx/, words: /^(install|inject|upgrade|upgrade-all|uninstall)\b/ },
    { names: /cargo/, words: /^(\+\S+ )?(install|binstall|uninstall)\b/, harmless: '--list' },
    { names: /go/, words: /^(install|get) (?!\.)/ },
    { names: /gem/, words: /^(install|update|uninstall)\b/ },
    { names: /composer/, words: /^(global )?require\b/ },
    { names: /dotnet/, words: /^(add( \S+)? package|(tool|workload) install)\b/ },
    { names: /flutter|dart/, words: /^pub (add|global activate)\b/ },
    {
      names: /conda|mamba|micromamba/,
      words: /^(install|create|update|remove) ./,
      valued: '-n --name -p --prefix -c --channel -f --file',
    },
    {
      names: /nvm|fnm|pyenv|rbenv|asdf|mise|volta|sdk|rustup|playwright/,
      words: /^((toolchain|component|target|plugin) )?(install|install-deps|add|update)\b/,
      harmless: '-l --list',
    },
    {
      names: /apt|apt-get|aptitude|nala/,
      words: /^(install|reinstall|upgrade|dist-upgrade|full-upgrade|build-dep|remove|purge|autoremove)\b/,
      valued: '-o -t -c',
      harmless: '-s --simulate',
    },
    { names: /dnf|yum|zypper|microdnf/, words: /^(install|in|reinstall|groupinstall|update|upgrade|remove|erase)\b/ },
    { names: /apk/, words: /^(add|del|upgrade)\b/ },
    {
      names: /brew|port|snap|flatpak|pkg|choco|winget|scoop|mas/,
      words: /^(install|reinstall|upgrade|uninstall|remove|refresh|bundle$)/,
    },
    { names: /nix/, words: /^profile (install|add)\b/ },
    {
      names: /make|gmake|ninja/,
      words: /^([\w-]+ )*install( |$)|^(\w+=\S+ )+install$/,
      valued: '-C -f',
      harmless: '-n',
    },
    { names: /pacman|yay|paru/, with: '-S -U -R --sync', without: '-i -l -Ss -Si' },
    { names: /dpkg|rpm|nix-env/, with: '-i --install -U -r --remove -P --purge -e', without: '-q --query' },
    { names: /code|cursor/, with: '--install-extension' },
  ]),
];
