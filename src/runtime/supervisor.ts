import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { projectAt } from '../core/project-folders.ts';
import { holdsKey, MASK } from '../core/secrets.ts';
import type { Settings } from '../core/settings.ts';
import type { Events } from '../events/events.ts';
import type { Goals } from '../goals/goals.ts';
import { budgetFields } from '../goals/replies.ts';
import { findRisk, type Risk } from '../guard/confirmation.ts';
import { type Effect, UNKNOWN } from '../guard/effects.ts';
import { findRefusal } from '../guard/fence.ts';
import { rulesInForce } from '../guard/rules.ts';
import { analyse, analyseTyped } from '../guard/shell/analyse.ts';
import { recallsHistory } from '../guard/shell/history.ts';
import { ShellScope } from '../guard/shell/scope.ts';
import { processFacts } from '../process/system.ts';
import { findInputReceiver } from '../terminal/input-receiver.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { Asker, GoalReference, Proposal, ShellContext, Supervisor } from '../terminal/supervisor.ts';

const RISKS: Record<Risk['kind'], string> = {
  destructive: 'destroys data or work',
  network: "changes the machine's network set-up",
  install: 'installs or removes software',
  kill: "ends processes that aren't this session's",
  close_session: 'ends a live session and its processes',
};

/** What the guard remembers of a session. */
interface Memory {
  project: string;
  /** The variables and functions of the commands that were let through. */
  scope: ShellScope;
  /** The variables that a spare session took over, which outdate what was known before. */
  adopted: object | undefined;
  /** The last thing typed at the prompt, which the next line continues if the shell found it incomplete. */
  lastTyped: string;
}

/** The one place where the guard and the goals meet an agent's input, by whichever front and command it comes. */
export class RuntimeSupervisor implements Supervisor {
  readonly #memories = new WeakMap<object, Memory>();

  constructor(
    private readonly config: ConfigFolder,
    private readonly settings: Settings,
    private readonly events: Events,
    private readonly sessions: Sessions,
    private readonly goals: Goals,
  ) {}

  async vet(session: Session, proposal: Proposal, asker: Asker): Promise<void> {
    const { shell } = session;
    if (asker.origin === 'person' || !shell) return;
    if (proposal.kind === 'close')
      return this.#requireConsent({ kind: 'close_session', what: `close ${session.id}` }, asker);

    const typed = proposal.kind === 'type' ? proposal : undefined;
    let code = proposal.kind === 'run' ? proposal.command : proposal.lines.join('\n');
    this.vetText(`${code}\n${typed?.unsent ?? ''}`, asker);
    const receiver = typed && (typed.hasText || code) ? await findInputReceiver(shell) : {};
    if (receiver.asksForPassword && typed?.hasText) throw passwordRefused(session);
    if (receiver.program && `${code}${typed?.unsent}`.includes(MASK)) {
      // Nobody can tell what an editor or a REPL will do with it.
      const write: Effect = { type: 'write', path: UNKNOWN, content: MASK, what: `typing into ${receiver.program}` };
      await this.#judge([write], session.shellContext, session.shellContext.startedIn, asker, async () => []);
    }
    if (!code.trim()) return;

    if (typed && shell.launch.attended && !receiver.program && recallsHistory(code)) throw historyRefused();
    await shell.refreshCwd();
    const { shellContext } = session;
    const { adopted } = shell.variables;
    const memory = this.#memories.get(shell) ?? {
      project: projectAt(shellContext.startedIn, shellContext.inheritedEnv),
      scope: new ShellScope(shellContext.cwd, shellContext.env),
      adopted: undefined,
      lastTyped: '',
    };
    if (adopted && memory.adopted !== adopted) {
      const { functions, downloads } = memory.scope;
      Object.assign(memory, {
        adopted,
        scope: Object.assign(new ShellScope(shellContext.cwd, adopted), { functions, downloads }),
      });
    }
    this.#memories.set(shell, memory);
    if (typed && shell.tracker.mayContinueLine) code = `${memory.lastTyped}\n${code}`;
    const scope = memory.scope.fork(receiver.cwd ?? shellContext.cwd);
    const effects = analyseTyped(code, receiver, scope);
    const ownPids = async () => (await processFacts.members(shell.pty)).map(({ pid }) => pid);
    await this.#judge(effects, shellContext, memory.project, asker, ownPids);
    Object.assign(memory, { scope, lastTyped: code });
  }

  async vetScript(command: string, shellContext: ShellContext, asker: Asker): Promise<void> {
    if (asker.origin === 'person') return;
    this.vetText(command, asker);
    const effects = analyse(command, new ShellScope(shellContext.cwd, shellContext.env));
    await this.#judge(
      effects,
      shellContext,
      projectAt(shellContext.startedIn, shellContext.inheritedEnv),
      asker,
      async () => [],
    );
  }

  vetWrite(path: string, content: string, caller: Caller, tool: string): Promise<void> {
    return this.#vetEffect({ type: 'write', path, content, what: `write ${path}` }, caller, {
      origin: caller.origin,
      tool,
    });
  }

  async vetDiscard(
    path: string,
    what: string,
    { caller, tool, confirm }: Parameters<Supervisor['vetDiscard']>[2],
  ): Promise<void> {
    const asker = { origin: caller.origin, tool, confirm };
    await this.#vetEffect({ type: 'discard', path, what }, caller, { ...asker, confirm: true });
    if (caller.origin === 'agent') this.#requireConsent({ kind: 'destructive', what }, asker);
  }

  async #vetEffect(effect: Effect, caller: Caller, asker: Asker): Promise<void> {
    const { origin, cwd } = caller;
    if (origin === 'person') return;
    const env = currentEnvironment();
    await this.#judge(
      [effect],
      { cwd, startedIn: cwd, inheritedEnv: env, env },
      this.#projectOf(caller),
      asker,
      async () => [],
    );
  }

  /** An agent's project is fixed where its session started, so a `cd` before `tiller` doesn't move the fence. */
  #projectOf({ cwd, env = {} }: Caller): string {
    const session = env.TILLER_CONFIG === this.config.path ? this.sessions.find(env.TILLER_SESSION ?? '') : undefined;
    const isAgents = session?.shell && !session.shell.launch.attended;
    return isAgents
      ? projectAt(session.shellContext.startedIn, session.shellContext.inheritedEnv)
      : projectAt(cwd, env);
  }

  vetText(text: string, { origin }: Pick<Asker, 'origin'>): void {
    if (origin === 'person' || !holdsKey(text)) return;
    throw new TillerError(
      'secret_refused',
      'The input holds what looks like a key or token, and nothing was typed or stored. Refer to it by a variable, or ' +
        'ask the person to put it in place. confirm does not change this.',
    );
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

  step(session: Session, input: string, startsCommand: boolean, { goal_id }: Asker): void {
    if (goal_id !== undefined) this.goals.recordStep(this.goals.get(goal_id, undefined), session, input, startsCommand);
  }

  progressOf(goalId: string | undefined): object | undefined {
    if (goalId === undefined) return undefined;
    const goal = this.goals.get(goalId, undefined);
    const before = goal.steps.at(-2)?.sessionId ?? goal.start.sessionId;
    const note = `The goal's session ${before} had ended, so it now works in ${goal.sessionId}, without that one's variables.`;
    return { goal_id: goalId, ...budgetFields(goal), ...(before !== goal.sessionId && { note }) };
  }

  async #judge(
    effects: Effect[],
    shellContext: ShellContext,
    project: string,
    asker: Asker,
    ownPids: () => Promise<number[]>,
  ): Promise<void> {
    if (effects.length === 0) return;
    const rules = rulesInForce(this.settings, this.config);
    const fence = { project, configFolder: this.config.path, env: shellContext.inheritedEnv, allow: rules.allow };
    const refusal = await findRefusal(effects, rules, fence);
    if (refusal) {
      const { kind, what, message } = refusal;
      this.events.emit('guard.refused', { tool: asker.tool, rule: kind, what, cwd: shellContext.cwd });
      throw new TillerError('guard_refused', `${message} Nothing was done, and confirm does not change this.`, {
        kind,
        what,
      });
    }
    const risk = this.#hasConsent(asker) ? undefined : await findRisk(effects, fence, ownPids);
    if (risk) this.#requireConsent(risk, asker);
  }

  #hasConsent({ confirm, goal_id }: Asker): boolean {
    const goal = goal_id === undefined ? undefined : this.goals.get(goal_id, undefined);
    return confirm === true || (goal?.status === 'active' && goal.start.autonomy === 'autonomous');
  }

  #requireConsent({ kind, what }: Risk, asker: Asker): void {
    if (this.#hasConsent(asker)) return;
    const message = `\`${what}\` ${RISKS[kind]}, so nothing was done. Ask the person, and if they agree, repeat the call with confirm:true.`;
    throw new TillerError('confirmation_required', message, { kind, what });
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
