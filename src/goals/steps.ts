import type { Caller } from '../core/caller.ts';
import { asksForSecret, MASK, maskSecrets } from '../core/redaction/index.ts';
import { isFolder } from '../process/programs.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { Supervisor } from '../terminal/supervisor.ts';
import type { Goal } from './goal.ts';
import type { Goals } from './goals.ts';
import { budgetFields } from './replies.ts';
import { secretsOf } from './secrets.ts';

const MAX_INPUT_LENGTH = 500;
const PROMPT_BYTES = 512;

/** Input that names a goal: which session it goes to, and how it counts against the goal's budget. */
export function goalSteps(goals: Goals, sessions: Sessions): Omit<Supervisor, 'judge' | 'whenApproved'> {
  const borrowed = new WeakMap<Goal, Set<Session>>();
  /** What the replies of one step are to say. */
  const notes = new WeakMap<Goal, { note: string; step: number }>();

  /** The step past its budget is what blocks a goal. */
  function assertMayStep(goal: Goal): void {
    goal.assertNotBeingJudged();
    if (!goal.end && goal.steps.length >= goal.start.maxSteps) goals.finish(goal, 'blocked', 'max_steps');
    goal.assertActive();
  }

  /** Its variables are given as chosen ones, so that nothing which the agent had exported moves the fence. */
  function openFor(goal: Goal, place: { cwd: string | undefined; startedIn: string }, caller: Caller): Session {
    const { shell, clientId } = goal.start;
    const { env } = goals.privateStore.load(goal.id, caller);
    const options = { ...place, cwd: place.cwd ?? goal.start.cwd, shell, env, client_id: clientId ?? undefined };
    const session = sessions.create(options, caller);
    goal.record({ type: 'join', sessionId: session.id, lastEarlierCommand: 0 });
    void goals.ownSessions.add(session);
    return session;
  }

  /** A goal outlives its shell, so when that has gone it gets another, in the folder where the last one was. */
  function sessionForStep(goal: Goal, caller: Caller): Session {
    assertMayStep(goal);
    const last = sessions.find(goal.sessionId);
    if (last?.shell) return sessions.use({ session_id: last.id }, caller);
    const cwd = last && isFolder(last.cwd) ? last.cwd : undefined;
    const session = openFor(goal, { cwd, startedIn: goal.start.startedIn }, caller);
    if (last) session.takeOverRemote(last);
    const note = `The goal's session ${goal.sessionId} had ended, so it now works in ${session.id}, without that one's variables.`;
    notes.set(goal, { note, step: goal.steps.length + 1 });
    goal.record({ type: 'bind', sessionId: session.id });
    return session;
  }

  return {
    sessionOf({ goal_id, session_id, client_id, command_id }, caller, forStep) {
      const goal = goals.get(goal_id, client_id);
      const named = session_id === undefined ? undefined : sessions.use({ session_id, client_id }, caller);
      if (!forStep) {
        const [ofCommand = ''] = command_id?.split('.') ?? [];
        return named ?? sessions.use({ session_id: goal.sessions.has(ofCommand) ? ofCommand : goal.sessionId }, caller);
      }
      if (!named || (!named.shell && goal.sessions.has(named.id))) return sessionForStep(goal, caller);
      assertMayStep(goal);
      return named;
    },

    groupOf({ goal_id, client_id }, caller) {
      const goal = goals.get(goal_id, client_id);
      const first = sessionForStep(goal, caller);
      const lent = borrowed.get(goal) ?? new Set();
      borrowed.set(goal, lent);
      return {
        title: "The goal's session",
        get current() {
          return sessions.find(goal.sessionId) ?? first;
        },
        set current({ id }) {
          goal.record({ type: 'bind', sessionId: id });
        },
        get sessions() {
          return goals.ownSessions.of(goal);
        },
        borrowed: lent,
        openSpare: (place, opener) => openFor(goal, place, opener),
      };
    },

    recordStep(session, input, startsCommand, { goalId }) {
      if (goalId === undefined) return;
      const goal = goals.get(goalId);
      assertMayStep(goal);
      const lastEarlierCommand = session.transcript.history.latest?.number ?? 0;
      if (!goal.sessions.has(session.id)) goal.record({ type: 'join', sessionId: session.id, lastEarlierCommand });
      const commandNumber = startsCommand ? lastEarlierCommand + 1 : null;
      const shown = shownInput(session, input, startsCommand);
      goal.record({ type: 'step', at: Date.now(), sessionId: session.id, input: shown, commandNumber });
      goals.announce('goal.step', goal);
    },

    progressOf(goalId) {
      if (goalId === undefined) return undefined;
      const goal = goals.get(goalId);
      const { note, step } = notes.get(goal) ?? {};
      return { goal_id: goalId, ...budgetFields(goal), ...(step === goal.steps.length && { note }) };
    },
  };
}

/** An input as its step records it. */
function shownInput(session: Session, input: string, startsCommand: boolean): string {
  const { transcript } = session;
  if (!startsCommand && asksForSecret(transcript.textSince(transcript.position - PROMPT_BYTES))) return MASK;
  const masked = maskSecrets(input, { known: secretsOf(session) });
  return masked.length > MAX_INPUT_LENGTH ? `${masked.slice(0, MAX_INPUT_LENGTH)}…` : masked;
}
