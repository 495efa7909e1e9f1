import type { Caller } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { asksForSecret, MASK, maskSecrets, secretValuesOf } from '../core/redaction/index.ts';
import { isFolder } from '../process/programs.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { Supervisor } from '../terminal/supervisor.ts';
import type { Goal } from './goal.ts';
import type { Goals } from './goals.ts';
import { budgetFields } from './replies.ts';

const MAX_INPUT_LENGTH = 500;
const PROMPT_BYTES = 512;

/** Input that names a goal: which session it goes to, and how it counts against the goal's budget. */
export function goalSteps(goals: Goals, sessions: Sessions): Omit<Supervisor, 'judge'> {
  /** The step past its budget is what blocks a goal. */
  function assertMayStep(goal: Goal): void {
    if (goal.isChecking) {
      const message = `The checks of goal ${goal.id} are running, and input now could change their result. Wait with os_goal_status.`;
      throw new TillerError('goal_checking', message, { goal_id: goal.id });
    }
    if (!goal.end && goal.steps.length >= goal.start.maxSteps) goals.finish(goal, 'blocked', 'max_steps');
    goal.assertActive();
  }

  /** A goal outlives its shell, so when that has gone it gets another, in the folder where the last one was. */
  function rebind(goal: Goal, caller: Caller): Session {
    const { shell, cwd, startedIn, clientId } = goal.start;
    const lastFolder = sessions.find(goal.sessionId)?.cwd;
    const folder = lastFolder && isFolder(lastFolder) ? lastFolder : cwd;
    const { env } = goals.privateStore.load(goal.id, caller);
    const options = { shell, cwd: folder, startedIn, client_id: clientId ?? undefined };
    const session = sessions.create(options, { ...caller, env });
    goal.record({ type: 'bind', sessionId: session.id });
    void goals.ownSessions.add(session);
    return session;
  }

  return {
    sessionOf({ goal_id, session_id, client_id }, caller, forStep) {
      const goal = goals.get(goal_id, client_id);
      const named = session_id === undefined ? undefined : sessions.use({ session_id, client_id }, caller);
      if (named && !goal.sessions.has(named.id)) {
        const message = `Goal ${goal.id} works in session ${goal.sessionId} only. Leave out session_id, or leave out goal_id.`;
        throw new TillerError('goal_session_mismatch', message, { goal_id: goal.id, session_id: goal.sessionId });
      }
      const current = () => sessions.use({ session_id: goal.sessionId }, caller);
      if (!forStep) return named ?? current();
      assertMayStep(goal);
      return sessions.find(goal.sessionId)?.shell ? current() : rebind(goal, caller);
    },

    recordStep(session, input, startsCommand, { goalId }) {
      if (goalId === undefined) return;
      const goal = goals.get(goalId);
      assertMayStep(goal);
      const commandNumber = startsCommand ? (session.transcript.history.latest?.number ?? 0) + 1 : null;
      const shown = shownInput(session, input, startsCommand);
      goal.record({ type: 'step', at: Date.now(), sessionId: session.id, input: shown, commandNumber });
      goals.announce('goal.step', goal);
    },

    progressOf(goalId) {
      if (goalId === undefined) return undefined;
      const goal = goals.get(goalId);
      const before = goal.steps.at(-2)?.sessionId ?? goal.start.sessionId;
      const note = `The goal's session ${before} had ended, so it now works in ${goal.sessionId}, without that one's variables.`;
      return { goal_id: goalId, ...budgetFields(goal), ...(before !== goal.sessionId && { note }) };
    },
  };
}

/** An input as its step records it. */
function shownInput({ transcript, shellContext }: Session, input: string, startsCommand: boolean): string {
  if (!startsCommand && asksForSecret(transcript.textSince(transcript.position - PROMPT_BYTES))) return MASK;
  const masked = maskSecrets(input, { known: secretValuesOf(shellContext.env) });
  return masked.length > MAX_INPUT_LENGTH ? `${masked.slice(0, MAX_INPUT_LENGTH)}…` : masked;
}
