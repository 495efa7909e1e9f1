import type { ConfigFolder } from '../../core/config-folder.ts';
import { messageOf } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { launcherOf } from '../../core/launcher.ts';
import { VERSION } from '../../core/version.ts';
import { CLIENTS, type Client, filesOf } from '../setup/clients.ts';
import { installedClients } from '../setup/installed.ts';
import { inspectFile } from '../setup/plan.ts';
import { type Plugin, pluginOf } from '../setup/plugin.ts';
import { skillsOf } from '../setup/skills.ts';
import { readSettings, readUserFile } from '../setup/user-file.ts';
import { examineHooks } from './hooks.ts';
import { registrationOf } from './registration.ts';
import { examineServer } from './server.ts';
import { amiss, broken, type Verdict, works } from './verdict.ts';

interface Surroundings {
  config: ConfigFolder;
  dist: string;
  env: Record<string, string>;
  cwd: string;
}

type Named = Verdict & { name: string };

function examineSkills(client: Client, { config, dist, env }: Surroundings): Verdict {
  const skills = skillsOf(client, launcherOf(config), dist, env).map(({ name, path, entries, rival }) => {
    const file = quietly(() => inspectFile(readUserFile(path), entries));
    const isOwn = file?.kept.length !== 0 || (rival !== undefined && file.absent.length > 0);
    return { name, isOwn, isAbsent: !isOwn && file?.absent.length !== 0, isStale: Boolean(file?.outdated.length) };
  });
  const names = (some: typeof skills) =>
    some.map(({ name, isOwn }) => (isOwn ? `${name} (your own)` : name)).join(', ');
  const [stale, absent] = [skills.filter(({ isStale }) => isStale), skills.filter(({ isAbsent }) => isAbsent)];
  if (stale.length > 0) return amiss(`stale, from another release: ${names(stale)}`, `tiller setup ${client}`);
  return absent.length > 0 ? amiss(`not installed: ${names(absent)}`, `tiller setup ${client}`) : works(names(skills));
}

function examinePlugin({ manifest, update }: Plugin): Verdict {
  const { version } = readSettings(manifest);
  return version === VERSION ? works(`version ${VERSION}`) : amiss(`is ${version}, and Tiller is ${VERSION}`, update);
}

/** Nothing for a client that has nothing of Tiller's. */
async function examineClient(client: Client, where: Surroundings): Promise<Named[]> {
  const { config, env, cwd } = where;
  const files = [];
  for (const { path, entries } of filesOf(client, launcherOf(config), env)) {
    try {
      files.push({ path, ...inspectFile(readUserFile(path), entries) });
    } catch (error) {
      return [{ name: `${client} settings`, ...broken(messageOf(error), `Mend ${path}`) }];
    }
  }
  const plugin = pluginOf(client, env);
  const registration = registrationOf(client, plugin, env, cwd);
  if (!registration && files.every(({ present }) => present.length === 0)) return [];
  const hookFile = files.at(-1);
  const parts = {
    server: registration
      ? await examineServer(client, registration, env, cwd)
      : broken('not registered', `tiller setup ${client}`),
    hooks: hookFile && examineHooks(client, hookFile, plugin, env, cwd),
    ...(plugin ? { [plugin.kind]: examinePlugin(plugin) } : { skills: examineSkills(client, where) }),
  };
  return Object.entries(parts).flatMap(([part, verdict]) => (verdict ? { name: `${client} ${part}`, ...verdict } : []));
}

/** The section of `tiller doctor` on agent clients. It changes nothing, and runs no client. */
export async function examineClients(where: Surroundings): Promise<Named[]> {
  const installed = installedClients(where.env);
  const examined = await Promise.all(CLIENTS.map((client) => examineClient(client, where)));
  const idle = CLIENTS.filter((client, at) => installed.includes(client) && examined[at]?.length === 0);
  const findings = examined.flat();
  const unused = idle.map((name) => ({ name, ...amiss('installed, without Tiller', `tiller setup ${name}`) }));
  if (findings.length > 0) return [...findings, ...unused];
  const found = idle.length > 0 ? `Tiller is not set up in ${idle.join(', ')}` : 'no agent client was found';
  return [{ name: 'setup', ...broken(found, idle.length > 0 ? 'tiller setup' : 'tiller setup CLIENT') }];
}
