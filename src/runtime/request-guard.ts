import type { Call, FileChange, Guard, ShellContext } from '../command/call.ts';
import { requireConsent } from '../command/consent.ts';
import { refuseKeys } from '../command/policy.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { projectAt } from '../core/project-folders.ts';
import { MASK } from '../core/redaction/index.ts';
import type { Settings } from '../core/settings.ts';
import type { Events } from '../events/events.ts';
import { findRisk } from '../guard/confirmation.ts';
import { type Effect, UNKNOWN } from '../guard/effects.ts';
import { findRefusal } from '../guard/fence.ts';
import { rulesInForce } from '../guard/settings.ts';
import { analyse, analyseTyped, recallsHistory } from '../guard/shell/analyse.ts';
import { ShellScope } from '../guard/shell/scope.ts';
import { processFacts } from '../process/system.ts';
import { findInputReceiver } from '../terminal/input-receiver.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { Proposal } from '../terminal/supervisor.ts';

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

/** Applies the guard's rules to what an agent asks of the runtime, by whichever front and command it comes. */
export class RequestGuard implements Guard {
  readonly #models = new WeakMap<object, ShellModel>();

  constructor(
    private readonly config: ConfigFolder,
    private readonly settings: Settings,
    private readonly events: Events,
    private readonly sessions: Sessions,
    readonly isAutonomous: (goalId: string) => boolean,
  ) {}

  judgeShell(code: string, where: ShellContext, call: Call): Promise<void> {
    const effects = analyse(code, new ShellScope(where.cwd, where.env));
    return this.#judge(effects, where, projectOf(where), call);
  }

  async judgeChange(change: FileChange, call: Call): Promise<void> {
    const effect = { what: `write ${change.path}`, ...change };
    const where = { cwd: call.caller.cwd, inheritedEnv: currentEnvironment() };
    await this.#judge([effect], where, this.#projectOfCaller(call.caller), { ...call, confirmed: true });
    // Unlike a shell's, this discard needs consent in a scratch folder too.
    if (change.type === 'discard') requireConsent(call, { kind: 'destructive', what: change.what });
  }

  async judgeInput(session: Session, proposal: Proposal, call: Call): Promise<void> {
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
      await this.#judge([write], session.shellContext, session.shellContext.startedIn, call);
    }
    if (!code.trim()) return;

    if (typed && shell.launch.attended && !receiver.program && recallsHistory(code)) throw historyRefused();
    await shell.refreshCwd();
    const { shellContext } = session;
    const { adopted } = shell.variables;
    const model = this.#models.get(shell) ?? {
      project: projectOf(shellContext),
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
    await this.#judge(effects, shellContext, model.project, call, ownPids);
    Object.assign(model, { scope, lastTyped: code });
  }

  /** `ownPids` gives the processes that the caller may end without asking. */
  async #judge(
    effects: Effect[],
    { cwd, inheritedEnv: env }: Pick<ShellContext, 'cwd' | 'inheritedEnv'>,
    project: string,
    call: Call,
    ownPids?: () => Promise<number[]>,
  ): Promise<void> {
    if (effects.length === 0) return;
    const fence = { project, configFolder: this.config.path, env, rules: rulesInForce(this.settings, this.config) };
    const refusal = await findRefusal(effects, fence);
    if (refusal) {
      const { kind, what } = refusal;
      this.events.emit('guard.refused', { tool: call.tool, rule: kind, what, cwd });
      const message = `${refusal.message} Nothing was done, and confirm does not change this.`;
      throw new TillerError('guard_refused', message, { kind, what });
    }
    const risk = call.confirmed ? undefined : await findRisk(effects, fence, ownPids);
    if (risk) requireConsent(call, risk);
  }

  /** An agent's project is fixed where its session started, so a `cd` before `tiller` doesn't move the fence. */
  #projectOfCaller(caller: Caller): string {
    const session = this.sessions.holding(caller);
    const isAgents = session?.shell && !session.shell.launch.attended;
    return isAgents ? projectOf(session.shellContext) : projectAt(caller.cwd, caller.env ?? {});
  }
}

const projectOf = ({ startedIn, inheritedEnv }: ShellContext) => projectAt(startedIn, inheritedEnv);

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
