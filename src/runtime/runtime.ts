import { Approvals } from '../approvals/approvals.ts';
import { ApprovalQueue } from '../approvals/queue.ts';
import { whenApproved } from '../approvals/wait.ts';
import { Apps } from '../apps/apps.ts';
import { GoalWork } from '../apps/operations/goal-work.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError } from '../core/errors.ts';
import { makeIgnoredFolder } from '../core/files.ts';
import { keepLauncher } from '../core/launcher.ts';
import type { Logger } from '../core/logger.ts';
import { Settings } from '../core/settings.ts';
import { VERSION } from '../core/version.ts';
import { Events } from '../events/events.ts';
import { GoalRuns } from '../goal-run/runs.ts';
import { Goals } from '../goals/goals.ts';
import { Keeper } from '../goals/keeper.ts';
import { goalSteps } from '../goals/steps.ts';
import { MailboxServer } from '../mailbox/server.ts';
import type { Supervisor } from '../terminal/supervisor.ts';
import { Terminals } from '../terminal/terminals.ts';
import { assembleWindows } from '../window/assemble.ts';
import { RequestGuard } from './request-guard.ts';
import { scriptCommands } from './script-commands.ts';
import { requestHandler } from './serve.ts';
import { runtimeSettings, settingsSections } from './settings.ts';
import { ShellCalls } from './shell-calls.ts';
import type { Services } from './table.ts';

const SWEEP_EVERY_MS = 1000;

/** The one process of a config folder that holds shells, browsers and operations. It goes when it has had nothing to hold for a while. */
export class Runtime {
  readonly #services: Services;
  readonly #timer: NodeJS.Timeout;
  #neededAt = performance.now();
  #stopping = false;

  private constructor(
    config: ConfigFolder,
    private readonly mailbox: MailboxServer,
    private readonly logger: Logger,
  ) {
    logger.info(`runtime ${VERSION} started: pid ${process.pid}, Node ${process.version}`);
    const settings = new Settings(config.settings, settingsSections, logger);
    const events = new Events(config, logger);
    const terminals = new Terminals(config, settings, logger);
    const findCommand = scriptCommands(() => this.#services);
    const apps = new Apps(config, settings, findCommand, logger);
    const goals = new Goals(config, terminals.sessions, new GoalWork(apps), events, logger);
    const approvals = new Approvals(new ApprovalQueue(config, events), goals, events);
    const shellCalls = new ShellCalls(config);
    const guard = new RequestGuard({
      config,
      settings,
      events,
      sessions: terminals.sessions,
      goals,
      approvals,
      shellCalls,
    });
    const supervisor: Supervisor = {
      ...goalSteps(goals, terminals.sessions),
      judge: guard.judgeInput.bind(guard),
      whenApproved: (call, attempt) => whenApproved(approvals.queue, call, attempt),
    };
    const { sessions, defaultSessions } = terminals;
    const windows = assembleWindows({
      config,
      settings,
      events,
      sessions,
      goals,
      approvals,
      apps,
      guard,
      supervisor,
      logger,
    });
    this.#services = {
      config,
      settings,
      events,
      terminals,
      sessions,
      defaultSessions,
      goals,
      keeper: new Keeper(goals),
      goalRuns: new GoalRuns(config),
      approvals,
      apps,
      guard,
      shellCalls,
      supervisor,
      logger,
      ...windows,
    };
    this.#timer = setInterval(() => this.#sweep(), SWEEP_EVERY_MS);
    const handle = requestHandler(this.#services);
    mailbox.serve((request, ...rest) => {
      // Asking whether the runtime is still there must not be what keeps it.
      if (request.command !== 'runtime.describe') this.#neededAt = performance.now();
      return handle(request, ...rest);
    });
  }

  /** Undefined when another runtime has this config folder. */
  static start(config: ConfigFolder, logger: Logger): Runtime | undefined {
    makeIgnoredFolder(config.data);
    const mailbox = MailboxServer.claim(config, logger);
    if (mailbox) keepLauncher(config, __dirname);
    return mailbox && new Runtime(config, mailbox, logger);
  }

  async stop(why: string): Promise<void> {
    if (this.#stopping) return;
    this.#stopping = true;
    this.logger.info(`runtime stopping: ${why}`);
    clearInterval(this.#timer);
    this.mailbox.stopTaking();
    try {
      const { terminals, goals, goalRuns, apps, workspaces } = this.#services;
      goalRuns.stop();
      // The windows go first, so that their layouts are saved as they were.
      await Promise.all([workspaces.stop(), terminals.stop(), goals.stop(), apps.stop()]);
      await this.mailbox.close(new TillerError('runtime_stopped', 'The runtime was stopped during this request.'));
    } catch (error) {
      this.logger.error('stopping', error);
    }
    process.exit(0);
  }

  #sweep(): void {
    if (!this.mailbox.reachable) {
      void this.stop('its config folder was deleted or taken over');
      return;
    }
    const { settings, events, terminals, goals, goalRuns, apps, workspaces } = this.#services;
    this.mailbox.sweep();
    events.collect();
    terminals.sweep();
    goals.sweep();
    apps.sweep();
    void workspaces.sweep();
    const holdsSomething =
      [this.mailbox, goals, goalRuns, apps, workspaces].some(({ busy }) => busy) ||
      terminals.sessions.live().length > 0;
    if (holdsSomething) this.#neededAt = performance.now();
    const idleMs = performance.now() - this.#neededAt;
    if (idleMs > settings.get(runtimeSettings).idleSeconds * 1000) void this.stop('nothing is left to hold');
  }
}
