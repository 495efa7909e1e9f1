import { currentEnvironment } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { shellQuote } from '../core/shell-quote.ts';
import { isFolder } from '../process/programs.ts';
import { startupError } from './refusals.ts';
import { startCommand, waitForCommand } from './run.ts';
import { type SavedEnvironment, savedEnvironmentStore, withoutSecrets } from './saved-environment.ts';
import type { Session } from './session.ts';
import type { Sessions } from './sessions.ts';
import { kindOf } from './shell/contain.ts';
import { withChanges } from './shell/variables.ts';
import type { SupervisedCall } from './supervisor.ts';
import { waitForPrompt } from './wait.ts';

// A named session whose shell has gone gets a new one when it is next given input.

type Call = SupervisedCall & { sessions: Sessions };

/** A session with a new shell that has yet to be given its folder and its variables. */
interface Restoration {
  ended: Session;
  saved: SavedEnvironment | undefined;
  folder: string;
  /** Calls that come together share it, so that none overtakes a refusal. */
  finishing?: Promise<string>;
}

const unfinished = new WeakMap<Session, Restoration>();
const notes = new WeakMap<Session, string>();

const MAX_NAMES = 8;
const MAX_COMMAND_LENGTH = 60;

const WHY_IT_ENDED = {
  shell_exited: 'its shell exited',
  closed: 'it was closed',
  idle: 'it was idle',
  runtime_stopped: 'the runtime stopped',
  runtime_lost: 'the runtime was killed',
};

/**
 * The session to give input to: the one that was found, or that one with a new shell. Throws `session_restored` where
 * the input may be meant for a folder or a program that didn't come back.
 */
export async function restoreIfEnded(found: Session, input: 'command' | 'keys', call: Call): Promise<Session> {
  const session = call.sessions.canRestore(found) ? await startAgain(found, call) : found;
  const restoration = unfinished.get(session);
  // Keys may be the answer to a dotfile's question.
  const answersDotfile = session === found && input === 'keys' && session.shell?.tracker.phase === 'starting';
  if (!restoration || answersDotfile) return session;

  restoration.finishing ??= finish(session, restoration, call).finally(() => delete restoration.finishing);
  const note = await restoration.finishing;
  const { ended, folder } = restoration;
  if (folder !== ended.cwd || innerShellOf(ended) || (input === 'keys' && !wasAtPrompt(ended))) {
    const message = `Nothing was ${input === 'keys' ? 'typed' : 'run'}. ${note} Repeat the call if it is still right.`;
    throw new TillerError('session_restored', message, { session_id: session.id });
  }
  notes.set(session, note);
  return session;
}

/** What came back and what was lost, for the first reply that gets as far as this. */
export function takeRestorationNote(session: Session): string | undefined {
  const note = notes.get(session);
  notes.delete(session);
  return note;
}

async function startAgain(ended: Session, { sessions, caller }: Call): Promise<Session> {
  await ended.settled();
  // Another call may have restored or closed it meanwhile.
  if (!sessions.canRestore(ended)) return sessions.find(ended.id) ?? ended;
  const saved = savedEnvironmentStore(ended.folder).read();
  const { origin = caller.origin, inherited = withoutSecrets(currentEnvironment()), chosen } = saved ?? {};
  const startedIn = saved && isFolder(saved.startedIn) ? saved.startedIn : undefined;
  const folder = [ended.cwd, startedIn, caller.cwd].find((path) => path && isFolder(path)) ?? '/';
  const options = { cwd: folder, startedIn, env: chosen };
  const session = sessions.restore(ended, options, { ...caller, cwd: folder, origin, env: inherited });
  unfinished.set(session, { ended, saved, folder });
  return session;
}

/** The folder and the variables are set after the dotfiles, which may change both. */
async function finish(session: Session, restoration: Restoration, call: Call): Promise<string> {
  const { ended, saved, folder } = restoration;
  await waitForPrompt(session, call.deadline);
  const stuck = await startupError(session, call.caller.origin);
  if (stuck) throw stuck;
  const { variables } = session.requireShell();
  variables.adopt(withChanges(variables.current, new Map(Object.entries(saved?.changes ?? {}))));
  const lost = saved?.secrets.filter((name) => !variables.current.has(name));

  const command = await startCommand(session, `cd ${shellQuote(folder)}`, call);
  await waitForCommand(session, command, call.deadline);
  if (command.exitCode !== 0) {
    const message = `Session ${session.id} has a new shell, which could not enter ${folder}, so nothing was run.`;
    throw new TillerError('cwd_not_found', message, { session_id: session.id });
  }
  await waitForPrompt(session, call.deadline);
  unfinished.delete(session);
  session.takeOverRemote(ended);
  call.sessions.keepEnvironment(session);
  return describe(restoration, lost);
}

function innerShellOf({ record: { remote, lastCommand } }: Session): string | undefined {
  return remote?.where ?? (lastCommand && kindOf(lastCommand.text) !== 'session' ? lastCommand.where : undefined);
}

/** Only for certain: a shell that was killed gives its code to the command that it ran, and a plain one tells nothing. */
function wasAtPrompt({ record: { exit, marks, lastCommand } }: Session): boolean {
  if (!marks || !lastCommand) return marks;
  return exit?.reason === 'shell_exited' ? kindOf(lastCommand.text) === 'session' : lastCommand.exitCode !== null;
}

/** `secrets` is undefined if no variables were saved. */
function describe({ ended, folder }: Restoration, secrets: string[] | undefined): string {
  const { name, exit, lastCommand } = ended.record;
  const inner = innerShellOf(ended);
  const [cutOff] = lastCommand?.exitCode === null ? maskKeys(lastCommand.text).split('\n') : [];
  const more = secrets && secrets.length > MAX_NAMES ? ` and ${secrets.length - MAX_NAMES} more` : '';
  const losses = [
    inner && `the shell in ${inner}`,
    cutOff && `the running command \`${cutOff.slice(0, MAX_COMMAND_LENGTH)}\``,
    secrets?.length && `the secret variables ${secrets.slice(0, MAX_NAMES).join(', ')}${more}`,
    `jobs, functions, aliases and ${secrets ? 'unexported' : 'all'} variables`,
  ];
  return (
    `Session ${name} had ended because ${WHY_IT_ENDED[exit?.reason ?? 'shell_exited']}. ` +
    (folder === ended.cwd ? '' : `Its folder ${ended.cwd} is gone. `) +
    `It has a new shell in ${folder}${secrets ? ', with its exported variables' : ''}. ` +
    `Lost: ${losses.filter(Boolean).join('; ')}.`
  );
}
