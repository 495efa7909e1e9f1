import type { Approvals } from '../approvals/approvals.ts';
import type { Call, FileChange, Guard, ShellContext } from '../command/call.ts';
import { type Question, requireConsent } from '../command/consent.ts';
import { refuseKeys } from '../command/policy.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { projectAt } from '../core/project-folders.ts';
import { MASK } from '../core/redaction/index.ts';
import type { Settings } from '../core/settings.ts';
import type { Events } from '../events/events.ts';
import type { Goals } from '../goals/goals.ts';
import { type Effect, UNKNOWN } from '../guard/effects.ts';
import type { Refusal } from '../guard/fence.ts';
import { rulesInForce } from '../guard/settings.ts';
import { analyse, analyseTyped, recallsHistory } from '../guard/shell/analyse.ts';
import { ShellScope } from '../guard/shell/scope.ts';
import { verdictOn } from '../guard/verdict.ts';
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

type Place = Pick<ShellContext, 'cwd' | 'inheritedEnv'>;

interface Services {
  config: ConfigFolder;
  settings: Settings;
  events: Events;
  sessions: Sessions;
  goals: Goals;
  approvals: Approvals;
}

/** Applies the guard's rules to what an agent asks of the runtime, by whichever front and command it comes. */
export class RequestGuard implements Guard {
  readonly #models = new WeakMap<object, ShellModel>();

  constructor(private readonly services: Services) {}

  isAutonomous(goalId: string): boolean {
    return this.services.goals.isAutonomous(goalId);
  }

  requireApproval({ risks, command, cwd, project }: Question, call: Call): Promise<void> {
    const { caller } = call;
    const place = { cwd: cwd ?? caller.cwd, project: project ?? this.#projectOfCaller(caller) };
    return this.services.approvals.require({ risks, command: command ?? risks[0]?.what ?? '', ...place }, call);
  }

  judgeShell(code: string, where: ShellContext, call: Call): Promise<void> {
    const effects = analyse(code, new ShellScope(where.cwd, where.env));
    return this.#judge(code, effects, where, projectOf(where), call);
  }

  async judgeChange(change: FileChange, call: Call): Promise<void> {
    const effect = { what: `write ${change.path}`, ...change };
    const where = { cwd: call.caller.cwd, inheritedEnv: currentEnvironment() };
    const { refusal } = await verdictOn([effect], this.#fenceOf(where, this.#projectOfCaller(call.caller)));
    this.#refuseBy(refusal, where, call);
    // Unlike a shell's, this discard needs consent in a scratch folder too.
    if (change.type === 'discard') await requireConsent(call, { kind: 'destructive', what: change.what });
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
      await this.#judge(code, [write], session.shellContext, session.shellContext.startedIn, call);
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
    await this.#judge(code, effects, shellContext, model.project, call, ownPids);
    Object.assign(model, { scope, lastTyped: code });
  }

  /** `ownPids` gives the processes that the caller may end without asking. */
  async #judge(
    command: string,
    effects: Effect[],
    where: Place,
    project: string,
    call: Call,
    ownPids?: () => Promise<number[]>,
  ): Promise<void> {
    if (effects.length === 0) return;
    const { refusal, risks } = await verdictOn(effects, { ...this.#fenceOf(where, project), ownPids });
    this.#refuseBy(refusal, where, call);
    if (risks.length > 0) await this.requireApproval({ risks, command, cwd: where.cwd, project }, call);
  }

  #fenceOf({ inheritedEnv: env }: Place, project: string) {
    const { config, settings } = this.services;
    return { project, configFolder: config.path, env, rules: rulesInForce(settings, config) };
  }

  #refuseBy(refusal: Refusal | undefined, { cwd }: Place, call: Call): void {
    if (!refusal) return;
    const { kind, what } = refusal;
    this.services.events.emit('guard.refused', { tool: call.tool, rule: kind, what, cwd });
    const message = `${refusal.message} Nothing was done, and confirm does not change this.`;
    throw new TillerError('guard_refused', message, { kind, what });
  }

  /** An agent's project is fixed where its session started, so a `cd` before `tiller` doesn't move the fence. */
  #projectOfCaller(caller: Caller): string {
    const session = this.services.sessions.holding(caller);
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
