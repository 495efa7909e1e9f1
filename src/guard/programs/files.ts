import { AFTER_FIRST, ALL, BUT_LAST, FOLDER, LAST, type ProgramRules } from './rule.ts';

const TARGET = '-t --target-directory';
const KEEPS = '-n --no-clobber -i --interactive -b --backup';
const UNREADABLE = { disables: AFTER_FIRST, cost: 'makes files unreadable' };
const OUTPUT = { flags: '-o --output' };
const NAMED_IN_URL = { from: (url: string) => /\/([^/?#]+)(?:[?#].*)?$/.exec(url)?.[1] };
const UNPACKED = { from: (name: string) => /^(.+)\.(gz|bz2|xz|zst)$/.exec(name)?.[1] };
const ARCHIVE = { flags: '-f --file' };

/** Programs that write, move and delete files. */
export const FILE_PROGRAMS: ProgramRules[] = [
  { names: /g?rm|unlink|rimraf|del-cli|srm|trash|trash-put|Remove-Item/, deletes: ALL },
  { names: /shred/, valued: '-n -s --iterations --size', deletes: ALL },
  { names: /rmdir/, deletes: ALL, recoverable: true },
  { names: /truncate/, valued: '-s --size -r --reference', wipes: ALL },
  { names: /touch|mkdir|mkfifo/, valued: '-m --mode -d --date -r --reference -t', writes: ALL },
  { names: /tee/, keeps: '-a --append', overwrites: ALL, writesItsInput: true },
  { names: /mkfs(\.\w+)?|mke2fs|mkswap/, unless: /\/dev\//, wipes: LAST },
  { names: /fallocate/, valued: '-l --length -o --offset', with: '-z --zero-range -p --punch-hole', wipes: ALL },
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
    rules: [
      { words: / /, without: TARGET, renames: LAST },
      { words: / /, with: '-f --force', without: `${TARGET} ${KEEPS}`, replaces: LAST },
      { writes: { flags: TARGET } },
    ],
  },
  // A mode such as -x reads as a flag, and then every operand is a path.
  {
    names: /chmod/,
    rules: [
      { writes: AFTER_FIRST },
      { with: '-x -w -r', without: '--reference', writes: ALL },
      { words: /^(0?[0-3]?[0-7]{1,2}|(\S+,)?([ugoa]*[ua][go]*)?(-[wx]*r[wx]*|=[wx]*)(,\S+)?) /, ...UNREADABLE },
      { line: /(^| )-[wx]*r[wx]* /, ...UNREADABLE, disables: ALL },
      {
        words: /^(0?[46][0-7]{2}|([ugoa]*[ua][go]*)?(-w?x|=rw?)) /,
        with: '-R --recursive',
        disables: AFTER_FIRST,
        cost: 'makes folders impossible to enter',
      },
      {
        words: /^(0?5[0-7]{2}|([ugoa]*[ua][go]*)-w) /,
        with: '-R --recursive',
        disables: AFTER_FIRST,
        cost: 'makes files read-only',
      },
      { line: /(^| )-w?x /, with: '-R --recursive', disables: ALL, cost: 'makes folders impossible to enter' },
      { words: /^0?777 /, with: '-R --recursive', disables: AFTER_FIRST, cost: "replaces every file's permissions" },
    ],
  },
  {
    names: /chown/,
    words: /^(root|nobody|daemon|www-data|0|65534)[: ]/,
    disables: AFTER_FIRST,
    cost: 'gives the files to another user',
  },
  {
    names: /chattr|chflags/,
    words: /^(\+\w*i\w*|[us]chg) /,
    disables: AFTER_FIRST,
    cost: 'locks files against any change',
  },
  { names: /setfacl/, valued: '-m --modify --set', line: /u(ser)?::(---|0)/, disables: ALL, cost: UNREADABLE.cost },
  { names: /chown|chgrp|chattr|chflags/, writes: AFTER_FIRST },
  {
    names: /rsync/,
    valued:
      '-e --rsh --exclude --include --exclude-from --include-from --filter -f --files-from --chmod --link-dest --bwlimit --timeout --port --log-file --max-size',
    harmless: '-n --list-only',
    keeps: '--ignore-existing -b --backup',
    rules: [
      { transfers: 'sync' },
      { with: '--del*', deletes: LAST },
      { with: '--del*', words: / [\w.@-]+:\S*$/, risk: 'irreversible', cost: 'deletes files on another machine' },
      { with: '--remove-source-files', deletes: BUT_LAST },
    ],
  },
  { names: /scp/, valued: '-i -P -o -F -J -l', transfers: 'copy' },
  {
    names: /curl/,
    keeps: '--no-clobber --continue-at -C',
    valued: '-o --output --output-dir -D --dump-header -c --cookie-jar -H -d -X -u -A -b -e -F -m -w -T -x',
    rules: [
      { writes: { flags: '--output-dir -D --dump-header -c --cookie-jar' } },
      { overwrites: OUTPUT },
      { with: '-O --remote-name', without: '--output-dir', writes: FOLDER, overwrites: NAMED_IN_URL },
    ],
  },
  {
    names: /wget/,
    valued: '-O --output-document -P --directory-prefix -o -a -T -t -U --header',
    rules: [
      { writes: { flags: '-P --directory-prefix -o -a' } },
      { overwrites: { flags: '-O --output-document' } },
      { without: '-O --output-document -P --directory-prefix --spider', writes: FOLDER },
    ],
  },
  {
    names: /[gb]?(sd)?tar/,
    valued: '-f --file -C --directory --exclude -T -X',
    keeps: '-k --keep-old-files --skip-old-files',
    rules: [
      { with: '-c --create', overwrites: ARCHIVE },
      { with: '-r --append -u --update', writes: ARCHIVE },
      { words: /^[a-zA-Z]*c[a-zA-Z]*f[a-zA-Z]* /, without: '-f --file', overwrites: [1, 2] },
      { words: /^[a-zA-Z]*[ru][a-zA-Z]*f[a-zA-Z]* /, without: '-f --file', writes: [1, 2] },
      { with: '-x --extract', writes: { flags: '-C --directory' }, unpacks: ARCHIVE },
      { with: '-x --extract', without: '-C --directory -O', writes: FOLDER, unpacks: ARCHIVE },
      {
        words: /^[a-zA-Z]*x[a-zA-Z]*( |$)/,
        without: '-f --file',
        writes: { flags: '-C --directory' },
        unpacks: [1, 2],
      },
      {
        words: /^[a-zA-NP-Z]*x[a-zA-NP-Z]*( |$)/,
        without: '-f --file -C --directory',
        writes: FOLDER,
        unpacks: [1, 2],
      },
      { with: '--remove-files', deletes: LAST },
    ],
  },
  {
    names: /unzip/,
    valued: '-d -x -P',
    harmless: '-l -t -p -v',
    keeps: '-n',
    rules: [
      { writes: { flags: '-d' }, unpacks: [0, 1] },
      { without: '-d', writes: FOLDER, unpacks: [0, 1] },
    ],
  },
  { names: /7z|7za|7zz/, words: /^x /, unless: /(^| )-(o|aos)/, writes: FOLDER, unpacks: [1, 2] },
  { names: /zipfile|tarfile/, valued: '-e', writes: LAST, with: '-e', unpacks: { flags: '-e' } },
  { names: /mogrify/, unless: /-(path|format) /, overwrites: LAST },
  { names: /zip/, rules: [{ writes: [0, 1] }, { with: '-m --move', deletes: AFTER_FIRST }] },
  {
    names: /g(un)?zip|b(un)?zip2|(un)?xz/,
    harmless: '-c --stdout -l --list -t --test',
    rules: [
      { writes: ALL },
      { with: '-f --force', overwrites: UNPACKED },
      { with: '-r --recursive', without: '-k --keep -d', disables: ALL, cost: 'replaces each file with an archive' },
    ],
  },
  { names: /patch/, valued: '-p -i -o', folder: '-d --directory', rules: [{ writes: [0, 1] }, { writes: FOLDER }] },
  // A compiler's output is there to be replaced, unless it is given a source file's name.
  {
    names: /gcc|g\+\+|cc|clang\+*|rustc/,
    valued: '-o',
    rules: [{ writes: OUTPUT }, { line: /-o \S+\.(c|cc|cpp|h|rs|go|tsx?|py)( |$)/, wipes: OUTPUT }],
  },
  { names: /vercel|vc/, words: /^env pull ./, overwrites: [2, 3] },
  { names: /vercel|vc/, words: /^env pull$/, overwrites: { path: '.env.local' } },
  { names: /ncp|pscp/, transfers: 'copy' },
  // Sorting a file onto itself is safe.
  {
    names: /sort|shuf/,
    valued: '-o --output -k -t',
    rules: [{ writes: OUTPUT }, { unless: /(?:^| )([^-\s]\S*) (.* )?\1( |$)/, overwrites: OUTPUT }],
  },
  { names: /pandoc|iconv|base64|gpg|age/, valued: '-o --output', overwrites: OUTPUT },
  { names: /uniq|xxd/, valued: '-f -s -w -l -c', words: / /, overwrites: [1, 2] },
  { names: /convert|magick/, words: / /, unless: /^identify |^(\S+) .*\1$/, overwrites: LAST },
  { names: /ffmpeg/, valued: '-i', with: '-y', overwrites: LAST },
  { names: /pg_dump|mysqldump/, valued: '-f --file --result-file', overwrites: { flags: '-f --file --result-file' } },
  { names: /rclone/, words: /^copyto /, overwrites: LAST },
  { names: /aws|gsutil|gcloud/, words: /^(s3 |storage )?cp \w+:\/\//, overwrites: LAST },
  { names: /aws|rclone/, line: /^(s3 sync .*--delete|sync )/, words: / [^:\s]+$/, deletes: LAST },
  { names: /go/, valued: '-o', words: /^build/, writes: { flags: '-o' } },
  { names: /openssl/, valued: '-out -keyout', overwrites: { flags: '-out -keyout' } },
  {
    names: /ssh-keygen/,
    valued: '-f -t -C -N -b -P',
    harmless: '-l -y -F',
    rules: [
      { writes: { flags: '-f' } },
      { with: '-t', overwrites: { flags: '-f' } },
      { without: '-f', writes: { path: '~/.ssh' } },
    ],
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
  { names: /docker|podman|kubectl/, words: /^(compose )?cp /, overwrites: LAST },
  { names: /tsc|pip[\d.]*/, valued: '--outDir --target', writes: { flags: '--outDir --target' } },
  { names: /black|isort|rustfmt/, valued: '--config -l', harmless: '--check --diff', writes: ALL },
  { names: /cargo|uv|poetry|rails/, valued: '--name --python', words: /^(new|init) ./, writes: [1, 2] },
  { names: /virtualenv|venv/, valued: '-p --python --prompt', writes: LAST },
];
