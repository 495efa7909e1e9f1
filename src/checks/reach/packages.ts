// The scripts of package.json and the tasks of deno.json, however they are called.
import { posix } from 'node:path';
import { shellQuote } from '../../core/shell-quote.ts';
import { Argv } from '../../guard/shell/argv.ts';
import { runnerOf } from '../runners/index.ts';
import { SCRIPT_CONFIGS, WORKSPACE_CONFIGS } from '../runners/javascript.ts';
import { entriesOf } from '../settings/formats.ts';
import { settingsOf } from '../settings/read.ts';
import { matchesGlob } from '../suites/scope.ts';
import { ancestorsOf } from './files.ts';
import { idOf } from './footing.ts';
import { type Call, calling, cwdOf, enter, locate, needProgram, type Place, spawned, withFlags } from './place.ts';

const FOLDER_FLAGS = '--prefix -C --dir --cwd';
const MEMBER_FLAGS = '--workspace --filter -F --scope';
const ALL_MEMBERS = '--workspaces -ws -r --recursive';

/** Flags with which a failing script may not fail its caller. */
const MEDDLING =
  /^--(script-shell|ignore-scripts|node-options|userconfig|dry-run|no-bail|race|success|help|version|since|affected)|^-[hv]$/;

const OWN_COMMANDS =
  /^(i|install|ci|add|remove|update|audit|pack|publish|link|ls|list|outdated|version|view|why|build|init)$/;

const MANAGER_FILE = /\/(\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|bunfig\.toml|turbo\.json|nx\.json)$/;

/** What `npm init` writes, which stands for no script. */
const PLACEHOLDER = /^echo "Error: no test specified" && exit 1$/;

/** False when the call isn't one that runs scripts. */
export function followPackageScripts(call: Call): boolean {
  const { program, args } = call;
  const flags = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).filter((arg) => MEDDLING.test(arg));
  const place = withFlags(call.place, program, flags);
  if (/^(npm|pnpm|yarn|bun)$/.test(program)) return followManager({ ...call, place });
  const { operands } = new Argv(args, `${MEMBER_FLAGS} -n --names -c --prefix-colors --max-parallel`);
  if (program === 'node' && args[0] === '--run') runScript(args[1] ?? '', args.slice(3), place);
  else if (program === 'deno' && operands[0] === 'task') runScript(operands[1] ?? '', operands.slice(2), place, true);
  else if (/^(npm-run-all2?|run-[sp])$/.test(program)) for (const pattern of operands) runMatching(pattern, place);
  else if (program === 'concurrently')
    for (const code of operands) {
      const pattern = /^(?:npm|pnpm|yarn|bun):(\S+)$/.exec(code)?.[1];
      if (pattern) runMatching(pattern, place);
      else place.follow(code, spawned(place));
    }
  else if (/^(turbo|lerna|nx)$/.test(program)) {
    const names = operands.filter((word) => !/^(run|run-many|affected)$/.test(word));
    const settings = settingsOf(
      [
        {
          files: 'turbo.json nx.json',
          keys: new RegExp(`\\.(${names.map((name) => name.replace(/\W/g, '.')).join('|')})\\.`),
        },
      ],
      place,
    );
    const wanted = new Argv(args, MEMBER_FLAGS).values(MEMBER_FLAGS);
    for (const member of membersOf(wanted, { ...place, settings: [...place.settings, ...settings] }))
      for (const name of names) runScript(name, [], member);
  } else return false;
  needProgram(call);
  return true;
}

function followManager(call: Call): boolean {
  const { program, args } = call;
  const memberFlags = program === 'npm' ? `-w ${MEMBER_FLAGS}` : MEMBER_FLAGS;
  // npm takes flags wherever they stand. The others hand those after the script's name to the script.
  const argv = new Argv(args, `${FOLDER_FLAGS} ${memberFlags} --loglevel --script-shell`, program !== 'npm');
  const wanted: string[] = [];
  const isForAll = argv.operands[0] === 'workspaces';
  if (argv.operands[0] === 'workspace') wanted.push(argv.shift(2).replace('workspace ', ''));
  const shift = () => (program === 'npm' ? argv.operands.shift() : argv.shift());
  let isExplicit = false;
  while (/^(workspaces|foreach|run|run-script)$/.test(argv.operands[0] ?? '')) isExplicit = Boolean(shift());
  const [word, ...rest] = argv.operands;
  if (word === undefined) return false;
  const name = !isExplicit && /^(t|tst)$/.test(word) ? 'test' : word;
  const isOwn =
    program === 'npm'
      ? !/^(test|start|stop|restart)$/.test(name)
      : OWN_COMMANDS.test(name) && (name !== 'build' || program === 'bun');
  if ((isOwn && !isExplicit) || (program === 'bun' && /\.\w+$/.test(name))) return false;

  needProgram(call);
  const place = spawned(call.place, locate(call.place, argv.values(FOLDER_FLAGS).at(-1) ?? '.'));
  wanted.push(...argv.values(memberFlags));
  const places = isForAll || wanted.length > 0 || argv.has(ALL_MEMBERS) ? membersOf(wanted, place) : [place];
  const extra = rest.filter((arg, at) => arg !== '--' || at > 0);
  for (const member of places) {
    const runsBin = program !== 'npm' && runnerOf(name, extra) && !packageAt(member).scripts.has(name);
    if (runsBin) place.run(calling({ ...call, place: member }, [name, ...extra]));
    else runScript(name, extra, member);
  }
  return true;
}

function packageAt(place: Place, isTask = false) {
  const names = isTask ? ['deno.json', 'deno.jsonc', 'package.json'] : ['package.json'];
  const candidates = ancestorsOf(cwdOf(place)).flatMap((folder) => names.map((name) => posix.join(folder, name)));
  const path = candidates.filter((file) => place.files.read(file) !== undefined)[0] ?? locate(place, 'package.json');
  const entries = entriesOf(path, place.files.read(path) ?? '');
  const scripts = new Map<string, string>();
  for (const [key, [value = '']] of entries) {
    const name = /^(?:scripts|tasks)\.(.+?)(\.command)?$/.exec(key)?.[1];
    if (name && !PLACEHOLDER.test(value)) scripts.set(name, value);
  }
  return { path, scripts, entries };
}

function runScript(name: string, args: readonly string[], outer: Place, isTask = false): void {
  const { path, scripts, entries } = packageAt(outer, isTask);
  const unitOf = (script: string) => ({ path, name: `the script "${script}"` });
  if (!scripts.has(name)) {
    outer.found.missing.add(idOf(unitOf(name)));
    return;
  }
  const place = spawned(outer, posix.dirname(path));
  const settings = [...place.settings, ...settingsOf(SCRIPT_CONFIGS, place)];
  needProgram({ name: 'sh', place });
  for (const [key, [value = '']] of entries)
    if (key.startsWith('config.')) place.shell.scope.set(`npm_package_${key.replaceAll('.', '_')}`, [value]);
  for (const script of [`pre${name}`, name, `post${name}`]) {
    const code = scripts.get(script);
    if (code === undefined) continue;
    const line = script === name ? [code, ...args.map(shellQuote)].join(' ') : code;
    const hasSequel = place.hasSequel || script === `pre${name}`;
    enter({ ...spawned(place), settings, hasSequel }, unitOf(script), (inner) => inner.follow(line, inner));
  }
}

function runMatching(pattern: string, place: Place): void {
  const [glob = '', ...args] = pattern.split(' ').filter((word) => word !== '--');
  const asPath = (name: string) => name.replaceAll(':', '/');
  const names = glob.includes('*')
    ? [...packageAt(place).scripts.keys()].filter((name) => matchesGlob(asPath(glob), asPath(name)))
    : [glob];
  for (const name of names) runScript(name, args, place);
}

/** The packages of a workspace that `wanted` names, or all of them. */
function membersOf(wanted: readonly string[], outer: Place): Place[] {
  const lists = settingsOf(WORKSPACE_CONFIGS, outer);
  const globs = lists.flatMap(({ path, values }) => values.map((glob) => posix.resolve(posix.dirname(path), glob)));
  // A change to what leads here bears on members that hold no change themselves.
  const isShared = (path: string) => outer.trail.some((unit) => unit.path === path) || MANAGER_FILE.test(path);
  const all = outer.files.changed.some(({ path }) => isShared(path));
  const folders = globs.flatMap((glob) => outer.files.expand(glob, all));
  const members = [...new Set(folders)]
    .filter((folder) => outer.files.read(`${folder}/package.json`) !== undefined)
    .map((folder) => spawned(outer, folder));
  // The list bears on the check even when no member holds a change.
  outer.found.settings.push(...lists, ...settingsOf(SCRIPT_CONFIGS, outer));
  const isNamed = (member: Place, name: string) =>
    /\.\.\.|[![{]/.test(name) ||
    matchesGlob(name, packageAt(member).entries.get('name')?.[0] ?? '') ||
    packageAt(member).entries.get('name')?.[0]?.endsWith(`/${name}`) ||
    matchesGlob(locate(outer, name), cwdOf(member));
  return members.filter((member) => wanted.length === 0 || wanted.some((name) => isNamed(member, name)));
}
