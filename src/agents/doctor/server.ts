import { existsSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
import { programsOfLauncher } from '../../core/launcher.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { VERSION } from '../../core/version.ts';
import { findOnPath, isFolder } from '../../process/programs.ts';
import { type Client, NAMES } from '../setup/clients.ts';
import { serverState } from '../setup/entry.ts';
import { shakeHands } from './handshake.ts';
import { launchOf, type Registration, serverFields, switchOf } from './registration.ts';
import { amiss, broken, type Verdict, works } from './verdict.ts';

/** As long as the least patient client waits. */
const START_SECONDS = 10;
const MAX_START_SECONDS = 60;
const QUOTED_LENGTH = 200;

/** What keeps a launcher from running, if anything. */
export function launcherFault(launcher: string): string | undefined {
  if (!existsSync(launcher)) return `the launcher ${launcher} has gone`;
  if (!findOnPath(launcher, '', '/')) return `the launcher ${launcher} can't be run`;
  const gone = quietly(() => programsOfLauncher(launcher))?.find((path) => !existsSync(path));
  return gone && `the launcher ${launcher} runs ${gone}, which has gone`;
}

/** The line of a program's output that is likeliest to name the cause. */
function gistOf(said: string): string {
  const lines = said.split('\n').filter((line) => line.trim());
  return (lines.find((line) => /^\w*error\b/i.test(line)) ?? lines.at(-1) ?? '').trim().slice(0, QUOTED_LENGTH);
}

export async function examineServer(
  client: Client,
  registration: Registration,
  env: Record<string, string>,
  cwd: string,
): Promise<Verdict> {
  const { name, file } = registration;
  const turnOn = switchOf(client, registration, env, cwd);
  if (turnOn) return broken(`${name} is disabled`, turnOn);
  if (registration.fields.command === undefined && (registration.fields.url ?? registration.fields.httpUrl))
    return amiss(`${name} is a URL, which was not tried`);
  const setup = `tiller setup ${client}`;
  const correct = `Correct ${name} in ${file}, or delete it and run ${setup}`;
  const { data: fields, error } = serverFields.safeParse(registration.fields);
  if (!fields) return broken(`${name} has no valid ${String(error.issues[0]?.path[0])}`, correct);
  const launch = launchOf(client, fields, env);
  if (JSON.stringify(launch).includes('${input:')) return amiss(`${name} asks for an input, so it was not started`);
  const [launcher] = serverState({ command: launch.program, args: launch.args }, '').launchers;
  const fault = launcher && launcherFault(launcher);
  if (fault) return broken(fault, setup);
  if (!isFolder(launch.cwd)) return broken(`its folder ${launch.cwd} doesn't exist`, correct);
  if (!findOnPath(launch.program, launch.env.PATH, launch.cwd)) {
    const cause = launch.program.includes('/') ? 'is no program' : `is not on the PATH that ${NAMES[client]} gives it`;
    return broken(`${shellQuote(launch.program)} ${cause}`, correct);
  }
  const seconds = Math.min(fields.startup_timeout_sec ?? START_SECONDS, MAX_START_SECONDS);
  const answer = await shakeHands(launch, seconds * 1000);
  if (answer.outcome !== 'answered') {
    const gist = gistOf(answer.said);
    const what = {
      junk: "printed something that isn't the protocol's answer",
      exited: 'exited without answering',
      silent: `gave no answer in ${seconds} s`,
    }[answer.outcome];
    const fix = answer.outcome === 'junk' ? `Send such output to standard error. ${correct}` : correct;
    return broken(`${name} ${what}${gist && `: ${gist}`}`, launcher && answer.outcome !== 'junk' ? setup : fix);
  }
  if (answer.name !== 'tiller') return broken(`${name} is another server, ${gistOf(answer.name)}`, correct);
  if (answer.tools === 0) return broken(`${name} lists no tools`, correct);
  const detail = `started, and listed ${answer.tools} tools`;
  if (answer.version === VERSION) return works(detail);
  return amiss(`${detail}, but is Tiller ${gistOf(answer.version)} and not ${VERSION}`, launcher ? setup : correct);
}
