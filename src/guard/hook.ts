import { resolve } from 'node:path';
import { asksInAGoal, type PlacedQuestion, type Risk } from '../command/consent.ts';
import { currentEnvironment, currentFolder } from '../core/caller.ts';
import { ChatNote } from '../core/chat-note.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { messageOf } from '../core/errors.ts';
import { makePrivateFolder, quietly } from '../core/files.ts';
import { Logger } from '../core/logger.ts';
import { projectAt } from '../core/project-folders.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { spoolEvent } from '../events/spool.ts';
import { foldersAddedToClient } from '../process/agent-clients.ts';
import { type Effect, isBeyondUndo } from './effects.ts';
import { deedOf, parsePayload } from './hook-payload.ts';
import { changesNothing } from './plain.ts';
import { RuleBook } from './rules.ts';
import { ShellScope } from './shell/scope.ts';
import { type GuardContext, type Verdict, verdictOn } from './verdict.ts';

export { checkCommand } from './check.ts';

/** A tool call that the guard doesn't refuse. */
export interface JudgedCall extends PlacedQuestion {
  effects: readonly Effect[];
  allowed: readonly Risk[];
  /** It has no risk, and changes no file. */
  isInert: boolean;
}

/** With neither field, the client's own permissions decide. */
export interface Decision {
  /** Why the call must not run, for the agent. */
  refusal?: string;
  /** What the client is to ask the person. */
  ask?: string;
}

/** `warning` is a mistake in the guard's settings, for the person. */
type Outcome = Decision & { warning?: string };

interface Client {
  /** Whether it would put the hook's question to the person. */
  canAsk(): boolean;
  decide(call: JudgedCall): Promise<Decision>;
}

/** A client gives a hook 10 s, and then runs the tool. */
const DECIDED_BY_MS = 8200;
const LEAST_MS = 1000;

const UNDECIDED: Decision = {
  refusal:
    "Tiller's guard stopped this, and nothing ran: it may need the person's approval, and the guard couldn't finish " +
    'judging it. Try again, or ask the person to run the command.',
};

/**
 * `tiller guard`: judges the tool call in a hook's input, and has the client settle its risks. A fault or a delay of the
 * guard's blocks only a call that would have to wait for the person.
 */
export async function guardHook(input: string, config: ConfigFolder, client: Client): Promise<Outcome> {
  let isGrave = false;
  const late = new Promise<Decision>((resolve) => {
    setTimeout(() => isGrave && resolve(UNDECIDED), Math.max(LEAST_MS, DECIDED_BY_MS - performance.now())).unref();
  });
  const onGrave = () => {
    isGrave = true;
  };
  try {
    return await Promise.race([judge(input, config, client, onGrave), late]);
  } catch (error) {
    quietly(() => makePrivateFolder(config.path));
    const why = maskKeys(messageOf(error).replace(/\s+/g, ' ').slice(0, 300));
    const what = isGrave ? 'a call was denied' : `malformed hook input of ${input.length} characters was let through`;
    new Logger(config.log).info(`guard: ${what}: ${why}`);
    return isGrave ? UNDECIDED : {};
  }
}

async function judge(input: string, config: ConfigFolder, client: Client, onGrave: () => void): Promise<Outcome> {
  const payload = parsePayload(input);
  const env = currentEnvironment();
  const cwd = resolve(currentFolder(), payload.cwd ?? '.');
  const noteOf = (topic?: string) => (payload.session_id ? new ChatNote(config, payload.session_id, topic) : undefined);
  const isCodex = payload.turn_id !== undefined;
  // Codex's `cwd` is wherever the model asks a command to run, and its hooks run in the conversation's folder.
  const start = isCodex ? currentFolder() : cwd;
  const project = fixedProject(projectAt(start, env), noteOf(), Boolean(env.CLAUDE_PROJECT_DIR));
  const book = new RuleBook(config, new Logger(config.log));
  // Codex runs no hook for `write_stdin`, so what it types later is missed.
  const context = { project, configFolder: config.path, env, rules: book.rulesFor(project), missesTyping: isCodex };
  const { effects, ...call } = deedOf(payload, new ShellScope(cwd, env));
  if (effects.some(isBeyondUndo)) onGrave();
  const { refusal, risks, allowed } = await verdictForHook(effects, context, noteOf('roots'), client);
  if (risks.some(asksInAGoal)) onGrave();
  const problems = book.problemsIn(project).join(' ');
  if (refusal) {
    const { kind, what, message } = refusal;
    quietly(() => spoolEvent(config, 'guard.refused', { tool: payload.tool_name, rule: kind, what, cwd }));
    return { refusal: [message, problems, `(${kind})`].filter(Boolean).join(' ') };
  }

  const isInert = risks.length === 0 && changesNothing(effects);
  const decision = await client.decide({ ...call, project, risks, allowed, effects, isInert });
  return !decision.refusal && isNews(problems, noteOf('told')) ? { ...decision, warning: problems } : decision;
}

async function verdictForHook(
  effects: readonly Effect[],
  context: GuardContext,
  rootsNote: ChatNote | undefined,
  client: Client,
): Promise<Verdict> {
  let verdict = await verdictOn(effects, context);
  // Only a call that meets the fence pays for finding the client's other folders.
  const meetsFence = [verdict.refusal, ...verdict.risks].some((each) => each?.rule === 'guard.fence');
  const roots = meetsFence ? [...(rootsNote?.read()?.split('\0') ?? []), ...foldersAddedToClient()] : [];
  if (roots.length > 0) verdict = await verdictOn(effects, { ...context, roots });
  // The runtime asks about what `tiller run` and its like are given, and the person shouldn't be asked twice.
  // But with --confirm it may take the agent's word, since it can't use this client to ask.
  const isLeftToRuntime = (line = '') => line.startsWith('tiller ') && !(/ --confirm\b/.test(line) && client.canAsk());
  const own = effects.filter(({ by = [] }) => by.length < 2 || !isLeftToRuntime(by[0]));
  return verdict.refusal || own.length === effects.length ? verdict : verdictOn(own, { ...context, roots });
}

/**
 * Claude Code names its project in every call. For other clients, the one that a chat's first call had is kept. The
 * runtime reads the note too, for the `tiller` commands of that chat.
 */
function fixedProject(current: string, note: ChatNote | undefined, isNamed: boolean): string {
  const kept = note?.read();
  if (kept === current || (kept && !isNamed)) return kept;
  note?.write(current);
  return current;
}

/** The person is told of a mistake in the settings once in a chat, and not before every tool. */
function isNews(problems: string, told: ChatNote | undefined): boolean {
  if (problems === '' || told?.read() === problems) return false;
  told?.write(problems);
  return true;
}
