import { hookCommands } from '../agents/hooks/commands.ts';
import { setupCommands } from '../agents/setup/command.ts';
import type { Approvals } from '../approvals/approvals.ts';
import { approvalCommands } from '../approvals/commands.ts';
import type { Apps } from '../apps/apps.ts';
import { appTools } from '../apps/commands/tools.ts';
import type { Command, Declaration } from '../command/command.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import type { Logger } from '../core/logger.ts';
import type { Settings } from '../core/settings.ts';
import { eventCommands } from '../events/commands.ts';
import type { Events } from '../events/events.ts';
import { goalRunCommands } from '../goal-run/commands.ts';
import type { GoalRuns } from '../goal-run/runs.ts';
import { goalCommands } from '../goals/commands/index.ts';
import type { Goals } from '../goals/goals.ts';
import type { Keeper } from '../goals/keeper.ts';
import { guardCommand } from '../guard/commands.ts';
import { packCommand } from '../project/pack/command.ts';
import { undoCommand } from '../project/undo/command.ts';
import { terminalCommands } from '../terminal/commands/index.ts';
import type { Supervisor } from '../terminal/supervisor.ts';
import type { Terminals } from '../terminal/terminals.ts';
import type { assembleWindows } from '../window/assemble.ts';
import { windowCommands } from '../window/commands/index.ts';
import { runtimeCommands } from './commands.ts';
import type { RequestGuard } from './request-guard.ts';
import type { ShellCalls } from './shell-calls.ts';

export interface Services extends ReturnType<typeof assembleWindows> {
  config: ConfigFolder;
  settings: Settings;
  events: Events;
  terminals: Terminals;
  sessions: Terminals['sessions'];
  defaultSessions: Terminals['defaultSessions'];
  goals: Goals;
  keeper: Keeper;
  goalRuns: GoalRuns;
  approvals: Approvals;
  apps: Apps;
  guard: RequestGuard;
  shellCalls: ShellCalls;
  supervisor: Supervisor;
  logger: Logger;
}

/** Every command, in the order of the help, the tool list and the reference. */
export const table: readonly (Command<Services> | Declaration)[] = [
  ...terminalCommands,
  ...goalCommands,
  ...goalRunCommands,
  ...approvalCommands,
  ...appTools,
  ...windowCommands,
  ...setupCommands,
  undoCommand,
  packCommand,
  ...hookCommands,
  guardCommand,
  ...eventCommands,
  ...runtimeCommands,
];
