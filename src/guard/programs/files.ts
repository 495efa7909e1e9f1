import { AFTER_FIRST, ALL, BUT_LAST, FOLDER, LAST, type ProgramRules } from './rule.ts';

const TARGET = '-t --target-directory';
const KEEPS = '-n --no-clobber -i --interactive -b --backup --update';
const TAR_MAKES = '-c --create -r --append -u --update';

/** Programs that write, move and delete files. */
export const FILE_PROGRAMS: ProgramRules[] = [
  { names: /g?rm|unlink|rimraf|del-cli|srm|trash|trash-put|Remove-Item/, deletes: ALL },
  { names: /shred/, valued: '-n -s --iterations --size', deletes: ALL },
  { names: /rmdir/, deletes: ALL, recoverable: true },
  { names: /truncate/, valued: '-s --size -r --reference', wipes: ALL },
  { names: /touch|mkdir|mkfifo/, valued: '-m --mode -d --date -r --reference -t', writes: ALL },
  { names: /tee|sponge/, writes: ALL, writesItsInput: true },
  {
    names: /g?cp|g?install|ditto/,
    valued: '-m --mode -o --owner -g --group -S --suffix',
    target: TARGET,
    keeps: KEEPS,
    rules: [
      { unless: /(^| )-d \S+$|--directory/, transfers: 'copy' },
      { line: /(^| )-d |--directory/, writes: LAST },
      { words: /^\/dev\/null /, wipes: LAST },
    ],
  },
  {
    names: /g?mv/,
    valued: '-S --suffix',
    target: TARGET,
    keeps: KEEPS,
    rules: [{ transfers: 'move' }, { words: / \/dev\/null$/, deletes: BUT_LAST }],
  },
  {
    names: /g?ln/,
    valued: TARGET,
    keeps: KEEPS,
    rules: [{ words: / /, without: TARGET, renames: LAST }, { writes: { flags: TARGET } }],
  },
  // A mode such as -x reads as a flag, and then every operand is a path.
  { names: /chmod/, rules: [{ writes: AFTER_FIRST }, { with: '-x -w -r', without: '--reference', writes: ALL }] },
  { names: /chown|chgrp|chattr|chflags/, writes: AFTER_FIRST },
  {
    names: /rsync/,
    valued:
      '-e --rsh --exclude --include --exclude-from --include-from --filter -f --files-from --chmod --link-dest --bwlimit --timeout --port --log-file --max-size',
    harmless: '-n --list-only',
    rules: [
      { words: / /, writes: LAST },
      { with: '--del*', deletes: LAST },
      { with: '--del*', words: / [\w.@-]+:\S*$/, risk: 'destructive' },
      { with: '--remove-source-files', deletes: BUT_LAST },
    ],
  },
  { names: /scp/, valued: '-i -P -o -F -J -l', writes: LAST },
  {
    names: /curl/,
    valued: '-o --output --output-dir -D --dump-header -c --cookie-jar -H -d -X -u -A -b -e -F -m -w -T -x',
    rules: [
      { writes: { flags: '-o --output --output-dir -D --dump-header -c --cookie-jar' } },
      { with: '-O --remote-name', without: '--output-dir', writes: FOLDER },
    ],
  },
  {
    names: /wget/,
    valued: '-O --output-document -P --directory-prefix -o -a -T -t -U --header',
    rules: [
      { writes: { flags: '-O --output-document -P --directory-prefix -o -a' } },
      { without: '-O --output-document -P --directory-prefix --spider', writes: FOLDER },
    ],
  },
  {
    names: /[gb]?(sd)?tar/,
    valued: '-f --file -C --directory --exclude -T -X',
    rules: [
      { with: TAR_MAKES, writes: { flags: '-f --file' } },
      { words: /^[a-zA-Z]*[cru][a-zA-Z]*f[a-zA-Z]* /, without: '-f --file', writes: [1, 2] },
      { with: '-x --extract', writes: { flags: '-C --directory' } },
      { with: '-x --extract', without: '-C --directory -O', writes: FOLDER },
      { words: /^[a-zA-Z]*x[a-zA-Z]*( |$)/, without: '-f --file', writes: { flags: '-C --directory' } },
      { words: /^[a-zA-NP-Z]*x[a-zA-NP-Z]*( |$)/, without: '-f --file -C --directory', writes: FOLDER },
      { with: '--remove-files', deletes: LAST },
    ],
  },
  {
    names: /unzip/,
    valued: '-d -x -P',
    harmless: '-l -t -p -v',
    rules: [{ writes: { flags: '-d' } }, { without: '-d', writes: FOLDER }],
  },
  { names: /zip/, rules: [{ writes: [0, 1] }, { with: '-m --move', deletes: AFTER_FIRST }] },
  { names: /g(un)?zip|b(un)?zip2|(un)?xz/, harmless: '-c --stdout -l --list -t --test', writes: ALL },
  { names: /patch/, valued: '-p -i -o', folder: '-d --directory', rules: [{ writes: [0, 1] }, { writes: FOLDER }] },
  { names: /sort|gcc|g\+\+|cc|clang\+*|rustc|pandoc/, valued: '-o --output -k -t', writes: { flags: '-o --output' } },
  { names: /go/, valued: '-o', words: /^build/, writes: { flags: '-o' } },
  { names: /openssl/, valued: '-out -keyout', writes: { flags: '-out -keyout' } },
  {
    names: /ssh-keygen/,
    valued: '-f -t -C -N -b -P',
    harmless: '-l -y -F',
    rules: [{ writes: { flags: '-f' } }, { without: '-f', writes: { path: '~/.ssh' } }],
  },
  { names: /g?awk/, valued: '-i -v -F -f', with: '-i', writes: AFTER_FIRST, writesItsInput: true },
  { names: /yq/, with: '-i --inplace', writes: LAST, writesItsInput: true },
  { names: /perl|ruby/, valued: '-e -E -I -M -r', with: '-i', writes: ALL, writesItsInput: true },
  {
    names: /prettier|eslint|biome|gofmt|ruff|clang-format/,
    valued: '-c --config --config-path --ignore-path --cache-location --plugin',
    with: '--write -w --fix -i',
    writes: ALL,
  },
  { names: /docker|podman|kubectl/, words: /^cp /, writes: LAST },
  { names: /tsc|pg_dump|pip[\d.]*/, valued: '--outDir --file --target', writes: { flags: '--outDir --file --target' } },
  { names: /black|isort|rustfmt/, valued: '--config -l', harmless: '--check --diff', writes: ALL },
  { names: /cargo|uv|poetry|rails/, valued: '--name --python', words: /^(new|init) ./, writes: [1, 2] },
  { names: /virtualenv|venv/, valued: '-p --python --prompt', writes: LAST },
];
