import type { Call } from '../command/call.ts';
import type { Caller } from '../core/caller.ts';
import type { Session } from './session.ts';

/** What a caller is about to type into a session. */
export type Proposal =
  /** With `folder`, it runs there and not in the session's folder. */
  | { kind: 'run'; command: string; folder?: string }
  /** `lines` are those that would be entered, whole, and `unsent` what would be left typed. */
  | { kind: 'type'; lines: string[]; unsent: string; hasText: boolean };

export interface GoalReference {
  goal_id: string;
  session_id?: string;
  client_id?: string;
  command_id?: string;
}

/** The sessions that share the commands of one caller or one goal. While the current one is busy, a spare one is used. */
export interface SessionGroup {
  /** How a reply names the current session. */
  title: string;
  current: Session;
  /** Every session that was opened for this group and may still be live. */
  sessions: Session[];
  /** Spare sessions that were given a command without becoming current, until that command is seen to be over. */
  borrowed: Set<Session>;
  openSpare(place: { cwd: string | undefined; startedIn: string }, caller: Caller): Session;
}

/** The guard and the goals, as terminals see them. The runtime provides it, so terminals import neither. */
export interface Supervisor {
  /** Throws when the proposal may not go ahead. All input from callers passes here before any of it is typed. */
  judge(session: Session, proposal: Proposal, call: Call): Promise<void>;
  /** For a step after which the whole call can't be repeated: it waits for the person here, and repeats only the step. */
  whenApproved<Result>(call: Call, step: () => Promise<Result>): Promise<Result>;
  /** The goal's session, or the one that is named. With `forStep`, the goal must be able to take one, and the session is live. */
  sessionOf(goal: GoalReference, caller: Caller, forStep: boolean): Session;
  /** Where a step may run that names no session. */
  groupOf(goal: GoalReference, caller: Caller): SessionGroup;
  /** Counts input against the call's goal, if it has one, or throws when that has no step left. */
  recordStep(session: Session, input: string, startsCommand: boolean, call: Call): void;
  /** The fields that a step's reply gets. */
  progressOf(goalId: string | undefined): object | undefined;
}

/** A call that may type, with the supervisor that judges its input. */
export type SupervisedCall = Call & { supervisor: Supervisor };
