import type { Call } from '../command/call.ts';
import { refuseKeys } from '../command/policy.ts';
import type { Caller } from '../core/caller.ts';
import { TillerError } from '../core/errors.ts';
import { projectAt } from '../core/project-folders.ts';
import { MASK } from '../core/redaction/index.ts';
import type { Goals } from '../goals/goals.ts';
import { budgetFields } from '../goals/replies.ts';
import { type Effect, UNKNOWN } from '../guard/effects.ts';
import { analyseTyped } from '../guard/shell/analyse.ts';
import { recallsHistory } from '../guard/shell/history.ts';
import { ShellScope } from '../guard/shell/scope.ts';
import { processFacts } from '../process/system.ts';
import { findInputReceiver } from '../terminal/input-receiver.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { GoalReference, Proposal, Supervisor } from '../terminal/supervisor.ts';
import type { RequestGuard } from './request-guard.ts';

/** What the guard knows of a session's shell. */
interface ShellModel {
  project: string;
  /** The variables and functions of the commands that were let through. */
  scope: ShellScope;
  /** The variables that a spare session took over, which outdate what was known before. */
  adopted?: object;
  /** The last thing typed at the prompt, which the next line continues if the shell found it incomplete. */
  lastTyped: string;
}

/** The one place where the guard and the goals meet an agent's input, by whichever front and command it comes. */
export class RuntimeSupervisor implements Supervisor {
  readonly #models = new WeakMap<object, ShellModel>();

  constructor(
    private readonly guard: RequestGuard,
    private readonly sessions: Sessions,
    private readonly goals: Goals,
  ) {}

  async judge(session: Session, proposal: Proposal, call: Call): Promise<void> {
    const { shell } = session;
    if (call.caller.origin === 'person' || !shell) return;
    const typed = proposal.kind === 'type' ? proposal : undefined;
    let code = proposal.kind === 'run' ? proposal.command : proposal.lines.join('\n');
    // A key may have been typed in pieces, none of which looked like one.
    refuseKeys(`${code}\n${typed?.unsent ?? ''}`, call.caller);
    const receiver = typed && (typed.hasText || code) ? await findInputReceiver(shell) : {};
    if (receiver.asksForPassword && typed?.hasText) throw passwordRefused(session);
    if (receiver.program && `${code}${typed?.unsent}`.includes(MASK)) {
      // Nobody can tell what an editor or a REPL will do with it.
      const write: Effect = { type: 'write', path: UNKNOWN, content: MASK, what: `typing into ${receiver.program}` };
      await this.guard.judge([write], session.shellContext, session.shellContext.startedIn, call);
    }
    if (!code.trim()) return;

    if (typed && shell.launch.attended && !receiver.program && recallsHistory(code)) throw historyRefused();
    await shell.refreshCwd();
    const { shellContext } = session;
    const { adopted } = shell.variables;
    const model = this.#models.get(shell) ?? {
      project: projectAt(shellContext.startedIn, shellContext.inheritedEnv),
      scope: new ShellScope(shellContext.cwd, shellContext.env),
      lastTyped: '',
    };
    if (adopted && model.adopted !== adopted)
      Object.assign(model, { adopted, scope: model.scope.withEnvironment(adopted) });
    this.#models.set(shell, model);
    if (typed && shell.tracker.mayContinueLine) code = `${model.lastTyped}\n${code}`;
    const scope = model.scope.fork(receiver.cwd ?? shellContext.cwd);
    const effects = analyseTyped(code, receiver, scope);
    const ownPids = async () => (await processFacts.members(shell.pty)).map(({ pid }) => pid);
    await this.guard.judge(effects, shellContext, model.project, call, ownPids);
    Object.assign(model, { scope, lastTyped: code });
  }

  sessionOf({ goal_id, session_id, client_id }: GoalReference, caller: Caller, forStep: boolean): Session {
    const goal = this.goals.get(goal_id, client_id);
    const named = session_id === undefined ? undefined : this.sessions.use({ session_id, client_id }, caller);
    if (named && !goal.sessionIds.includes(named.id)) {
      const message = `Goal ${goal.id} works in session ${goal.sessionId} only. Leave out session_id, or leave out goal_id.`;
      throw new TillerError('goal_session_mismatch', message, { goal_id: goal.id, session_id: goal.sessionId });
    }
    if (!forStep) return named ?? this.sessions.use({ session_id: goal.sessionId }, caller);
    this.goals.assertMayStep(goal);
    const isLive = this.sessions.find(goal.sessionId)?.shell !== undefined;
    return isLive ? this.sessions.use({ session_id: goal.sessionId }, caller) : this.goals.rebind(goal, caller);
  }

  recordStep(session: Session, input: string, startsCommand: boolean, { goalId }: Call): void {
    if (goalId !== undefined) this.goals.recordStep(this.goals.get(goalId), session, input, startsCommand);
  }

  progressOf(goalId: string | undefined): object | undefined {
    if (goalId === undefined) return undefined;
    const goal = this.goals.get(goalId);
    const before = goal.steps.at(-2)?.sessionId ?? goal.start.sessionId;
    const note = `The goal's session ${before} had ended, so it now works in ${goal.sessionId}, without that one's variables.`;
    return { goal_id: goalId, ...budgetFields(goal), ...(before !== goal.sessionId && { note }) };
  }
}

function passwordRefused({ id }: Session): TillerError {
  return new TillerError(
    'secret_refused',
    `Session ${id} is at a password prompt, and nothing was typed. Ask the person to enter it in the window or with \`tiller session ` +
      `attach ${id}\`, and wait with os_read_output. The key ctrl+c gives up.`,
    { session_id: id },
  );
}

function historyRefused(): TillerError {
  const message =
    "In the person's shell, ! and ^ bring back earlier commands, so the guard can't tell what this would run. Nothing was " +
    'typed. Write the command out, and put a ! that is only text in single quotes.';
  return new TillerError('guard_refused', message, { kind: 'outside', what: 'history expansion' });
}
