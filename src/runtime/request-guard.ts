import type { Call, FileChange, Guard, ShellContext } from '../command/call.ts';
import { requireConsent } from '../command/consent.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { projectAt } from '../core/project-folders.ts';
import type { Settings } from '../core/settings.ts';
import type { Events } from '../events/events.ts';
import { findRisk } from '../guard/confirmation.ts';
import type { Effect } from '../guard/effects.ts';
import { enforceFence } from '../guard/fence.ts';
import { fenceOf } from '../guard/rules.ts';
import { analyse } from '../guard/shell/analyse.ts';
import { ShellScope } from '../guard/shell/scope.ts';
import type { Sessions } from '../terminal/sessions.ts';

/** Applies the guard's rules to what an agent asks of the runtime. */
export class RequestGuard implements Guard {
  constructor(
    private readonly config: ConfigFolder,
    private readonly settings: Settings,
    private readonly events: Events,
    private readonly sessions: Sessions,
    readonly isAutonomous: (goalId: string) => boolean,
  ) {}

  judgeShell(code: string, where: ShellContext, call: Call): Promise<void> {
    const effects = analyse(code, new ShellScope(where.cwd, where.env));
    return this.judge(effects, where, projectAt(where.startedIn, where.inheritedEnv), call);
  }

  async judgeChange(change: FileChange, call: Call): Promise<void> {
    const effect = { what: `write ${change.path}`, ...change };
    const where = { cwd: call.caller.cwd, inheritedEnv: currentEnvironment() };
    await this.judge([effect], where, this.#projectOf(call.caller), { ...call, confirmed: true });
    // Unlike a shell's, this discard needs consent in a scratch folder too.
    if (change.type === 'discard') requireConsent(call, { kind: 'destructive', what: change.what });
  }

  /** `ownPids` gives the processes that the caller may end without asking. */
  async judge(
    effects: Effect[],
    { cwd, inheritedEnv: env }: Pick<ShellContext, 'cwd' | 'inheritedEnv'>,
    project: string,
    call: Call,
    ownPids?: () => Promise<number[]>,
  ): Promise<void> {
    if (effects.length === 0) return;
    const fence = fenceOf(this.settings, this.config, project, env);
    const emit = (kind: string, fields: object) => this.events.emit(kind, fields);
    const refusal = await enforceFence(effects, fence, { tool: call.tool, cwd, emit });
    if (refusal) {
      const message = `${refusal.message} Nothing was done, and confirm does not change this.`;
      throw new TillerError('guard_refused', message, { kind: refusal.kind, what: refusal.what });
    }
    const risk = call.confirmed ? undefined : await findRisk(effects, fence, ownPids);
    if (risk) requireConsent(call, risk);
  }

  /** An agent's project is fixed where its session started, so a `cd` before `tiller` doesn't move the fence. */
  #projectOf({ cwd, env = {} }: Caller): string {
    const session = env.TILLER_CONFIG === this.config.path ? this.sessions.find(env.TILLER_SESSION ?? '') : undefined;
    if (!session?.shell || session.shell.launch.attended) return projectAt(cwd, env);
    return projectAt(session.shellContext.startedIn, session.shellContext.inheritedEnv);
  }
}
