import type { Caller, Origin } from '../core/caller.ts';
import type { Session } from './session.ts';

/** Who is asking, and on what authority. */
export interface Asker {
  origin: Origin;
  /** The tool's name, for the record of a refusal. */
  tool: string;
  confirm?: boolean | undefined;
  goal_id?: string | undefined;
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

/** What a caller is about to do to a session. */
export type Proposal =
  | { kind: 'run'; command: string }
  /** `lines` are those that would be entered, whole, and `unsent` what would be left typed. */
  | { kind: 'type'; lines: string[]; unsent: string; hasText: boolean }
  | { kind: 'close' };

export interface GoalReference {
  goal_id: string;
  session_id?: string | undefined;
  client_id?: string | undefined;
}

/** The guard and the goals, as terminals see them. The runtime provides it, so terminals import neither. */
export interface Supervisor {
  /** Throws when the proposal may not go ahead. All input from callers passes here before any of it is typed. */
  vet(session: Session, proposal: Proposal, asker: Asker): Promise<void>;
  /** The same for a command that will run later, in a shell of its own. */
  vetScript(command: string, shellContext: ShellContext, asker: Asker): Promise<void>;
  /** The same for a file that the caller is about to have Tiller write. */
  vetWrite(path: string, content: string, caller: Caller, tool: string): Promise<void>;
  /** The same for throwing away changes in a folder, which an agent also has to confirm. */
  vetDiscard(
    folder: string,
    what: string,
    by: { caller: Caller; tool: string; confirm?: boolean | undefined },
  ): Promise<void>;
  vetText(text: string, asker: Pick<Asker, 'origin'>): void;
  /** The session that a goal is bound to. With `forStep`, the goal must be able to take one, and the session is live. */
  sessionOf(goal: GoalReference, caller: Caller, forStep: boolean): Session;
  /** Counts input against the asker's goal, if it has one, or throws when that has no step left. */
  step(session: Session, input: string, startsCommand: boolean, asker: Asker): void;
  /** The fields that a step's reply gets. */
  progressOf(goalId: string | undefined): object | undefined;
}

/** An asker together with the supervisor that judges it. */
export interface Sender extends Asker {
  supervisor: Supervisor;
}
