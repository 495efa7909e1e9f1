import { join } from 'node:path';
import type { Deadline } from '../core/deadline.ts';
import { invalidArgument, TillerError } from '../core/errors.ts';
import { readText, replaceFile } from '../core/files.ts';
import { maskSecrets } from '../core/redaction/index.ts';
import { shellQuote } from '../core/shell-quote.ts';
import { suggest } from '../core/suggest.ts';
import { findProgram } from '../process/programs.ts';
import type { Cursor } from '../terminal/output/page.ts';
import { Reader } from '../terminal/reader.ts';
import { startCommand } from '../terminal/run.ts';
import type { Session } from '../terminal/session.ts';
import type { SupervisedCall } from '../terminal/supervisor.ts';
import { type AgentProfile, isBuiltIn } from '../window/settings/agents.ts';
import type { RunServices } from './request.ts';
import { turnFiles } from './turn-files.ts';

const PAGE_BYTES = 64 * 1024;
const SHOWN_EVERY_MS = 200;
const LAST_WORDS_BYTES = 1500;

/** A shell's code for a program that Ctrl+C ended. */
const INTERRUPTED = 130;

const NOT_LOGGED_IN = /log ?in|logged|sign ?in|auth|api.?key|credential|\b401\b/i;

/** The program that a line starts with, where no shell is needed to tell it. */
function programOf({ headless, command }: AgentProfile): string | undefined {
  return /^(?!(?:cd|exec|export|if|for|while|case|set|source|\.)\s)[\w./+-]+(?=\s|$)/.exec(headless ?? command)?.[0];
}

/** The agent that was asked for, or else the first one that is installed. */
export function chooseAgent(
  { value: agents, problems }: RunServices['preferences']['agents'],
  id: string | undefined,
  { cwd, env }: { cwd: string; env: Record<string, string> },
): AgentProfile {
  const isInstalled = (agent: AgentProfile) => findProgram(programOf(agent) ?? 'sh', env, cwd) !== undefined;
  const ids = [...agents.keys()];
  // An entry that didn't load may have been meant to give the agent less.
  if (problems.length > 0) throw invalidArgument('agent', problems.join(' '));
  if (id === undefined) {
    const found = [...agents.values()].find((agent) => agent.headless && isInstalled(agent));
    if (found) return found;
    const message = `No agent that runs headless is on PATH. Install one, or add yours to agents.json and name it with --agent. Tiller knows ${ids.join(', ')}.`;
    throw new TillerError('program_not_found', message);
  }
  const agent = agents.get(id);
  if (!agent) throw invalidArgument('agent', `agents.json has no ${id.slice(0, 50)}.${suggest(id, ids)}`);
  if (isInstalled(agent)) return agent;
  const program = programOf(agent);
  const message = `${agent.name} can't be run, because ${program} is not installed, or not on PATH. Install it, or choose another --agent.`;
  throw new TillerError('program_not_found', message, { program });
}

/** One conversation of an agent, whose turns run in a session that the person can watch. */
export class HeadlessAgent {
  #turns = 0;

  constructor(
    readonly profile: AgentProfile,
    readonly session: Session,
    private readonly folder: string,
  ) {}

  /** Resolves when the agent has stopped or `mustStop` holds, and throws when it has failed or was interrupted. */
  async takeTurn(prompt: string, call: SupervisedCall, show: (text: string) => void, mustStop: () => boolean) {
    const { profile, session, folder } = this;
    const files = turnFiles(folder);
    const resume = this.#turns++ > 0 ? profile.headlessResume : undefined;
    replaceFile(files.line, resume ?? profile.headless ?? profile.command);
    replaceFile(files.prompt, prompt.replaceAll('\0', ''));
    if (!resume) replaceFile(files.conversation, crypto.randomUUID());
    const words = [process.execPath, join(__dirname, 'turn.cjs'), folder, isBuiltIn(profile) ? 'events' : 'text'];
    // The line is the person's own setting, whoever asked for the run.
    const asPerson = { ...call, caller: { ...call.caller, origin: 'person' as const } };
    const command = await startCommand(session, words.map(shellQuote).join(' '), asPerson);

    const reader = new Reader(session, 'text', command, call.caller.origin);
    const isOver = () => command.end !== null || !session.shell;
    await relay(reader, show, () => isOver() || mustStop(), call.deadline);
    if (!isOver()) return;
    if (!session.shell || command.exitCode === INTERRUPTED)
      throw new TillerError('cancelled', `${profile.name} was stopped in session ${session.id}.`);
    const failure = readText(files.failure);
    if (command.exitCode !== 0 || failure)
      throw this.#failed(command.exitCode, failure ?? reader.tail(LAST_WORDS_BYTES));
  }

  #failed(exitCode: number | null, lastWords: string): TillerError {
    const { name, command } = this.profile;
    const said = maskSecrets(lastWords.trim().slice(-LAST_WORDS_BYTES));
    const lines = [
      `${name} failed${exitCode ? ` with exit code ${exitCode}` : ''}, and was not started again.${said && ' It said:'}`,
      said,
      NOT_LOGGED_IN.test(said) && `If it isn't logged in, run \`${command}\` once and log in.`,
    ];
    const details = { exit_code: exitCode, session_id: this.session.id };
    return new TillerError('agent_failed', lines.filter(Boolean).join('\n'), details);
  }
}

async function relay(reader: Reader, show: (text: string) => void, isDone: () => boolean, deadline: Deadline) {
  for (let cursor: Cursor | undefined; ; ) {
    const isLast = isDone();
    const { output, next, hasMore } = reader.page(cursor, PAGE_BYTES);
    cursor = next;
    if (output) show(output);
    if (isLast) return void (hasMore && show(`…\n${reader.tail(LAST_WORDS_BYTES)}`));
    await deadline.sleep(hasMore ? 0 : SHOWN_EVERY_MS);
  }
}
