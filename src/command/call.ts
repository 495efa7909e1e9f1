import type { Caller } from '../core/caller.ts';
import type { Deadline } from '../core/deadline.ts';
import type { Logger } from '../core/logger.ts';
import type { Question, Risk } from './consent.ts';

/** One request on its way through the runtime. A handler that runs another command passes it on. */
export interface Call {
  caller: Caller;
  deadline: Deadline;
  /** For a wait that may outlast `deadline`. Only a request from a front has it. */
  patience?: Patience | undefined;
  guard: Guard;
  logger: Logger;
  /** The tool or command that the caller used, for the record of a refusal. */
  tool: string;
  /** The caller says that the person has agreed. An agent's word counts only where the person can't be asked. */
  confirmed: boolean;
  /** It is a step of an autonomous goal, or starts one. */
  autonomous?: boolean | undefined;
  /** The goal that it is a step of. */
  goalId?: string | undefined;
  /** Who started the Script that makes this call. Their fence holds for files, wherever the Script runs. */
  starter?: Caller | undefined;
  /** The policy's `changes`, as the guard saw them. Other requests may have run since. Absent for a person. */
  judgedChanges?: readonly FileChange[] | undefined;
}

/** How long a caller can wait, provided that it hears how things stand. */
export interface Patience {
  deadline: Deadline;
  /** Takes one line, with its keys masked. */
  report(line: string): void;
}

/** Where a shell is, or would be. */
export interface ShellContext {
  cwd: string;
  /** The folder that fixes its project. */
  startedIn: string;
  /** The caller's environment, without what it chose to add. */
  inheritedEnv: Record<string, string>;
  env: Record<string, string>;
}

/** Each command runs in a shell of its own. One question covers them all, so no yes is spent while another is awaited. */
export interface ShellCode extends Pick<Question, 'repeats'> {
  commands: readonly string[];
}

/** Paths are absolute. A discard throws away the changes in a folder, and `what` names it to the person. */
export type FileChange =
  { type: 'write'; path: string; content?: string } | { type: 'discard'; path: string; what: string };

/** The fence and the rules of consent, as dispatch sees them. It is asked only about agents, and throws a refusal. */
export interface Guard {
  judgeShell(code: ShellCode, where: ShellContext, call: Call): Promise<void>;
  judgeChange(change: FileChange, call: Call): Promise<void>;
  requireApproval(question: Question, call: Call): Promise<void>;
  isAutonomous(goalId: string): boolean;
}

/**
 * Rejects unless the caller may go ahead. Nothing may have been done before this, because the whole command is
 * dispatched again once the person says yes.
 */
export async function requireConsent(call: Call, risk: Risk): Promise<void> {
  if (call.caller.origin === 'agent') await call.guard.requireApproval({ risks: [risk] }, call);
}
