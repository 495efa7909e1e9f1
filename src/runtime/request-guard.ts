import { isDeepStrictEqual } from 'node:util';
import type { Approvals } from '../approvals/approvals.ts';
import {
  type Call,
  type FileChange,
  type Guard,
  requireConsent,
  type ShellCode,
  type ShellContext,
} from '../command/call.ts';
import type { PlacedQuestion, Question, Risk } from '../command/consent.ts';
import { refuseKeys } from '../command/policy.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { Logger } from '../core/logger.ts';
import { MASK } from '../core/redaction/index.ts';
import type { Settings } from '../core/settings.ts';
import type { Events } from '../events/events.ts';
import type { Goals } from '../goals/goals.ts';
import { findRisks } from '../guard/confirmation.ts';
import { type Effect, UNKNOWN } from '../guard/effects.ts';
import type { Refusal } from '../guard/fence.ts';
import { RuleBook } from '../guard/rules.ts';
import { analyse, analyseTyped, recallsHistory } from '../guard/shell/analyse.ts';
import { ShellScope } from '../guard/shell/scope.ts';
import { type GuardContext, verdictOn } from '../guard/verdict.ts';
import { processFacts } from '../process/system.ts';
import { findInputReceiver } from '../terminal/input-receiver.ts';
import type { LiveShell } from '../terminal/live-shell.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { Proposal } from '../terminal/supervisor.ts';
import { AgentFences } from './agent-fence.ts';
import type { ShellCalls } from './shell-calls.ts';

/** What the guard knows of a session's shell. */
interface ShellModel {
  /** The variables and functions of the commands that were let through. */
  scope: ShellScope;
  /** The variables that a spare session took over, which outdate what was known before. */
  adopted?: object;
  /** The last thing typed at the prompt, which the next line continues if the shell found it incomplete. */
  lastTyped: string;
}

interface Services {
  config: ConfigFolder;
  settings: Settings;
  events: Events;
  sessions: Sessions;
  goals: Goals;
  approvals: Approvals;
  shellCalls: ShellCalls;
}

/** Applies the guard's rules to what an agent asks of the runtime, by whichever front and command it comes. */
export class RequestGuard implements Guard {
  readonly #models = new WeakMap<object, ShellModel>();
  readonly #fences: AgentFences;

  constructor(private readonly services: Services) {
    const { config, settings, sessions } = services;
    this.#fences = new AgentFences(config, sessions, new RuleBook(config, new Logger(config.log), settings));
  }

  isAutonomous(goalId: string): boolean {
    return this.services.goals.isAutonomous(goalId);
  }

  /** What an agent's Script takes over from it, wherever the Script runs. */
  inheritedFrom(starter: Caller): Pick<Caller, 'roots' | 'canAsk'> {
    return { roots: [...this.#fences.rootsOf(starter)], canAsk: this.#fences.canAsk(starter) };
  }

  /** A question belongs to the agent's own project, so that a no holds in a session that it opens elsewhere. */
  requireApproval({ risks, command = risks[0]?.what ?? '', cwd, repeats }: Question, call: Call): Promise<void> {
    const { caller } = call;
    const { agreed = [] } = this.#fences.typistOf(caller) ?? {};
    const open = risks.filter((risk) => !agreed.some((outer) => covers(outer, risk)));
    const question = {
      risks: open,
      command,
      repeats,
      cwd: cwd ?? caller.cwd,
      project: this.#fences.rootsOf(caller)[0],
    };
    return this.services.approvals.require(question, call, this.#fences.canAsk(caller));
  }

  async judgeShell({ commands, repeats }: ShellCode, where: ShellContext, call: Call): Promise<void> {
    const { cwd, env, inheritedEnv, startedIn } = where;
    const effects = commands.flatMap((code) => analyse(code, new ShellScope(cwd, env), { runs: true }));
    await this.#judge(
      { command: commands.join('\n'), cwd, repeats },
      effects,
      this.#fences.around(call.caller, inheritedEnv, startedIn),
      call,
    );
  }

  async judgeChange(change: FileChange, call: Call): Promise<void> {
    const effect = { what: `write ${change.path}`, ...change };
    const { refusal, risks } = await verdictOn([effect], this.#fences.around(call.caller, currentEnvironment()));
    this.#refuseBy(refusal, call.caller.cwd, call);
    for (const risk of risks) if (risk.kind === 'rule') await requireConsent(call, risk);
    // Unlike a shell's, this discard needs consent in a scratch folder too.
    if (change.type === 'discard') await requireConsent(call, { kind: 'destructive', what: change.what });
  }

  async judgeInput(session: Session, proposal: Proposal, call: Call): Promise<void> {
    const { shell } = session;
    if (!shell) return;
    if (call.caller.origin === 'person') {
      if (call.goalId && proposal.kind === 'run') await this.#saveForStep(session, shell, proposal, call);
      return;
    }
    const typed = proposal.kind === 'type' ? proposal : undefined;
    let code = proposal.kind === 'run' ? proposal.command : proposal.lines.join('\n');
    // A key may have been typed in pieces, none of which looked like one.
    refuseKeys(`${code}\n${typed?.unsent ?? ''}`, call.caller);
    const receiver = typed && (typed.hasText || code) ? await findInputReceiver(shell) : {};
    if (receiver.asksForPassword && typed?.hasText) throw passwordRefused(session);
    const { inheritedEnv, startedIn } = session.shellContext;
    const fence = () => this.#fences.around(call.caller, inheritedEnv, startedIn, session);
    if (receiver.program && `${code}${typed?.unsent}`.includes(MASK)) {
      // Nobody can tell what an editor or a REPL will do with it.
      const write: Effect = { type: 'write', path: UNKNOWN, content: MASK, what: `typing into ${receiver.program}` };
      await this.#judge({ command: code, cwd: session.cwd }, [write], fence(), call);
    }
    if (!code.trim()) return;

    if (typed && shell.launch.attended && !receiver.program && recallsHistory(code)) throw historyRefused();
    await shell.refreshCwd();
    const { top } = shell.inner;
    const model = this.#modelOf(session, shell);
    if (typed && shell.front.mayContinueLine) code = `${model.lastTyped}\n${code}`;
    const ownFolder = proposal.kind === 'run' ? proposal.folder : undefined;
    const folder = ownFolder ?? (top?.host ? top.tracker.cwd : session.cwd);
    const scope = model.scope.fork(top?.host ? folder : (receiver.cwd ?? folder));
    // Shells differ in where `cd -` leads, inside a command that has its own folder and after it.
    if (ownFolder) scope.previousFolders = [];
    const effects = analyseTyped(code, receiver, scope, { runs: true });
    if (ownFolder) scope.previousFolders = [];
    const ownPids = async () => (await processFacts.members(shell.pty)).map(({ pid }) => pid);
    const context = { ...fence(), ownPids };
    const cwd = top?.host ? `${top.host}:${folder}` : folder;
    const risks = await this.#judge({ command: code, cwd }, effects, context, call, shell);
    this.#fences.typed(call.caller, session, context, risks);
    Object.assign(model, { scope, lastTyped: code });
  }

  /** The guard doesn't bind a person, but their step of a goal can be undone with the rest of it. */
  async #saveForStep(
    session: Session,
    shell: LiveShell,
    step: Extract<Proposal, { kind: 'run' }>,
    call: Call,
  ): Promise<void> {
    if (shell.inner.top?.host) return;
    const { command, folder: cwd = session.cwd } = step;
    const { env, inheritedEnv, startedIn } = session.shellContext;
    const effects = analyse(command, new ShellScope(cwd, env), { runs: true });
    const fence = this.#fences.around(call.caller, inheritedEnv, startedIn, session);
    const action = {
      command,
      cwd,
      project: fence.project,
      effects,
      risks: await findRisks(effects, fence),
      allowed: [],
    };
    await this.services.shellCalls.protect(action, call, shell, async () => {});
  }

  /** Each inner shell has variables and functions of its own. */
  #modelOf({ shellContext: { cwd, env } }: Session, shell: LiveShell): ShellModel {
    const { top } = shell.inner;
    const { variables } = shell;
    const { adopted } = variables;
    const newScope = () =>
      top?.host
        ? ShellScope.on(top.host)
        : new ShellScope(cwd, top ? { ...variables.environment, HOME: top.home } : env);
    const model = this.#models.get(top ?? shell) ?? { scope: newScope(), lastTyped: '' };
    if (!top && adopted && model.adopted !== adopted)
      Object.assign(model, { adopted, scope: model.scope.withEnvironment(adopted) });
    this.#models.set(top ?? shell, model);
    return model;
  }

  /** Throws unless the effects may happen, and saves the files at stake. Resolves with the risks that were let through. */
  async #judge(
    { command, cwd, repeats }: Pick<PlacedQuestion, 'command' | 'cwd' | 'repeats'>,
    effects: Effect[],
    fence: GuardContext,
    call: Call,
    shell?: LiveShell,
  ): Promise<Risk[]> {
    const { refusal, risks, allowed } = await verdictOn(effects, fence);
    this.#refuseBy(refusal, cwd, call);
    const consent = async (open: Risk[]) => {
      if (open.length > 0) await this.requireApproval({ command, cwd, repeats, risks: open }, call);
    };
    const action = { command, cwd, project: fence.project, effects, risks, allowed };
    if (shell?.inner.top?.host) await consent(risks);
    else await this.services.shellCalls.protect(action, call, shell, consent);
    return risks;
  }

  #refuseBy(refusal: Refusal | undefined, cwd: string, call: Call): void {
    if (!refusal) return;
    const { kind, what } = refusal;
    this.services.events.emit('guard.refused', { tool: call.tool, rule: kind, what, cwd });
    const message = `${refusal.message} Nothing was done, and confirm does not change this.`;
    throw new TillerError('guard_refused', message, { kind, what });
  }
}

/** The guard sees into a `tiller` command of an agent's line, and meets the same risk again when that command runs. */
function covers(outer: Risk, { kind, what, paths }: Risk): boolean {
  const isSame = outer.what === what || `${outer.what} `.startsWith(`tiller ${what} `);
  return outer.kind === kind && isSame && isDeepStrictEqual(outer.paths, paths);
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
