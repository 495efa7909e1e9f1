import { join } from 'node:path';
import { parseJson, valueAt } from '../../core/json.ts';
import type { Client } from '../setup/clients.ts';
import { folderOf } from '../setup/installed.ts';
import type { FileState } from '../setup/plan.ts';
import type { Plugin } from '../setup/plugin.ts';
import { readSettings } from '../setup/user-file.ts';
import { codexTrust } from './codex-trust.ts';
import { type Handler, handlersIn } from './handlers.ts';
import { runsTiller } from './registration.ts';
import { launcherFault } from './server.ts';
import { amiss, broken, type Verdict, works } from './verdict.ts';

type Env = Record<string, string>;
type HookFile = FileState & { path: string };

const COST = "so the fence, snapshots and status won't all work";

/** Why the client runs none of its hooks. A project's settings are read for this, and nothing in them is run. */
function allTurnedOff(client: Client, env: Env, cwd: string): Verdict | undefined {
  const folder = folderOf(client, env);
  const firstSet = (files: string[], key: string, off: boolean) => {
    const values = files.map((file) => ({ file, value: valueAt(readSettings(file), key) }));
    const found = values.find(({ value }) => value !== undefined);
    return found?.value === off ? broken(`${key} turns them off`, `Take ${key} out of ${found.file}`) : undefined;
  };
  switch (client) {
    case 'claude': {
      const ofProject = ['settings.local.json', 'settings.json'].map((name) => join(cwd, '.claude', name));
      return firstSet([...ofProject, join(folder, 'settings.json')], 'disableAllHooks', true);
    }
    case 'codex': {
      const files = [join(folder, 'config.toml')];
      return firstSet(files, 'features.hooks', false) ?? firstSet(files, 'features.codex_hooks', false);
    }
    case 'gemini':
      return firstSet(
        [join(cwd, '.gemini/settings.json'), join(folder, 'settings.json')],
        'hooksConfig.enabled',
        false,
      );
    case 'opencode':
      return /^(1|true)$/i.test(env.OPENCODE_PURE ?? '')
        ? broken('OPENCODE_PURE turns plugins off', 'unset OPENCODE_PURE')
        : undefined;
    default:
      return undefined;
  }
}

/** Why the client skips some of these hooks. */
function someSkipped(client: Client, handlers: Handler[], { path, whole }: HookFile, env: Env): Verdict | undefined {
  const some = (count: number, state: string, fix: string) =>
    count > 0 ? broken(`${count} of ${handlers.length} are ${state}, ${COST}`, fix) : undefined;
  if (client === 'gemini') {
    const off = [valueAt(readSettings(path), 'hooksConfig.disabled')].flat();
    const count = handlers.filter(({ name, command }) => off.includes(name || command)).length;
    return some(count, 'disabled', `Take them out of hooksConfig.disabled in ${path}`);
  }
  if (client !== 'codex') return undefined;
  if (parseJson(whole ?? '') === undefined)
    return broken(
      'Codex ignores a file that is not plain JSON',
      `Take any comment, last comma or byte-order mark out of ${path}`,
    );
  const config = readSettings(join(folderOf(client, env), 'config.toml'));
  const count = (state: string) => handlers.filter((handler) => codexTrust(handler, path, config) === state).length;
  return (
    some(
      count('untrusted'),
      'untrusted, and Codex skips those',
      'Type /hooks in Codex, and trust those that run Tiller',
    ) ?? some(count('disabled'), 'disabled', 'Type /hooks in Codex, and turn on those that run Tiller')
  );
}

/** Undefined for a client that has no hooks. */
export function examineHooks(client: Client, file: HookFile, plugin: Plugin | undefined, env: Env, cwd: string) {
  const wanted = file.entries.filter(({ at, isWholeFile }) => isWholeFile || at.startsWith('hooks.'));
  const [first] = wanted;
  if (!first) return undefined;
  const setup = `tiller setup ${client}`;
  // The user may have written some by hand, with another path to Tiller.
  const all = first.isWholeFile ? [] : handlersIn(readSettings(file.path));
  const handlersOf = ({ at, words }: (typeof wanted)[number]) =>
    all.filter(({ event, command }) => at === `hooks.${event}` && runsTiller(command, words.replace(/ \|\|.*/, '')));
  const handlers = wanted.flatMap(handlersOf);
  const off = allTurnedOff(client, env, cwd);
  if (off) return off;
  if (plugin) {
    if (handlers.length > 0)
      return broken(`they run twice, from the ${plugin.kind} and from ${file.path}`, `${setup} --remove && ${setup}`);
    const packed = handlersIn(readSettings(plugin.hookFile));
    return someSkipped(client, packed, file, env) ?? works(`${packed.length} from the ${plugin.kind}`);
  }
  if (file.kept.includes(first)) return amiss(`${file.path} is your own, and was not examined`);
  const absent = wanted.filter((entry) => file.absent.includes(entry) && handlersOf(entry).length === 0);
  if (absent.length > 0)
    return broken(
      `${absent.length < wanted.length ? `${absent.length} of ${wanted.length} are missing` : 'not installed'}, ${COST}`,
      setup,
    );
  const launchers = new Set(wanted.flatMap((entry) => entry.findIn(file.text).launchers));
  const fault = [...launchers].map(launcherFault).find(Boolean);
  if (fault) return broken(fault, setup);
  const skipped = someSkipped(client, handlers, file, env);
  if (skipped) return skipped;
  const [former] = [...launchers].filter((launcher) => launcher !== first.launcher);
  if (former) return amiss(`they run ${former}, of another config folder`, setup);
  if (wanted.some((entry) => file.outdated.includes(entry)))
    return broken('another release of Tiller wrote them', setup);
  return works(first.isWholeFile ? `in ${file.path}` : `${handlers.length} installed`);
}
