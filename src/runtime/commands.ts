import { z } from 'zod';
import type { Apps } from '../apps/apps.ts';
import { commandsOf, declare } from '../command/command.ts';
import { confirm } from '../command/fields.ts';
import type { Logger } from '../core/logger.ts';
import type { Terminals } from '../terminal/terminals.ts';
import type { Workspaces } from '../window/model/workspaces.ts';
import type { Preferences } from '../window/settings/preferences.ts';

const define = commandsOf<{
  terminals: Terminals;
  apps: Apps;
  workspaces: Workspaces;
  preferences: Preferences;
  logger: Logger;
}>();

const mcp = declare({
  name: 'mcp',
  summary: 'Serve the tools to an MCP client over standard input and output.',
  input: {
    tools: z
      .string()
      .optional()
      .describe(
        'Serve only these families, with commas, and list all their tools: terminal, app, window. Default: serve all, and list only the main window tools.',
      ),
  },
  cli: {
    examples: [
      'claude mcp add --scope user tiller -- tiller mcp',
      'tiller mcp --tools terminal',
      'tiller mcp --tools terminal,app,window',
    ],
  },
});

const status = declare({
  name: 'runtime.status',
  summary: 'Say whether the runtime is running, and what it holds. This never starts it.',
  effect: 'reads',
  cli: { examples: ['tiller runtime status'] },
});

const start = declare({
  name: 'runtime.start',
  summary: 'Start the runtime. Any command that needs it does so too.',
  cli: { examples: ['tiller runtime start'] },
});

const stop = declare({
  name: 'runtime.stop',
  summary: 'End every session, window, browser and operation, and stop the runtime. Output and evidence stay readable.',
  effect: 'destroys',
  input: { force: z.boolean().optional().describe("Kill a runtime that doesn't answer."), confirm },
  cli: { examples: ['tiller runtime stop'] },
});

const log = define({
  name: 'log',
  tool: { name: 'window_log', family: 'window', brief: "The end of Tiller's log.", unlisted: true },
  permission: 'window.control',
  summary: "Print the last lines of the runtime's log, which has the window's errors too.",
  effect: 'reads',
  input: { lines: z.int().min(1).default(40).describe('How many lines.') },
  cli: { positionals: ['lines'], examples: ['tiller log', 'tiller log 100'] },
  policy: {},
  handle: ({ lines }, { logger }) => ({ lines: logger.lastLines(lines) }),
});

const where = declare({
  name: 'where',
  summary: "Print the config folder's path.",
  effect: 'reads',
  cli: { examples: ['tiller where'] },
});

const demo = declare({
  name: 'demo',
  summary: 'Watch a scripted agent mend a bug in an example shop, and Tiller verify the fix in the page.',
  details:
    'It works in a temporary folder with a runtime of its own, and takes only browser.path and browser.args from your settings. The report and the screenshots stay there.',
  input: { headless: z.boolean().optional().describe('Show no window, even with a display.') },
  cli: { examples: ['tiller demo', 'tiller demo --headless --json'] },
});

const completion = declare({
  name: 'completion',
  summary: 'Print the script that gives a shell Tab completion for tiller.',
  details:
    'In ~/.bashrc or ~/.zshrc, write eval "$(tiller completion bash)", with zsh for zsh. In config.fish, write tiller completion fish | source.',
  effect: 'reads',
  input: { shell: z.enum(['bash', 'zsh', 'fish']).describe('The shell that will read it.') },
  cli: { positionals: ['shell'], examples: ['tiller completion bash'] },
});

const describe = define({
  name: 'runtime.describe',
  summary: 'Say what the runtime holds.',
  effect: 'reads',
  policy: {},
  handle: (_, { terminals, apps, workspaces, preferences }) => ({
    uptime_seconds: Math.round(process.uptime()),
    memory_mib: Math.round(process.memoryUsage.rss() / 2 ** 20),
    sessions: terminals.sessions.live().length,
    ...apps.holdings,
    windows: workspaces.open.length,
    settings_problems: preferences.problems,
  }),
});

const mayStop = define({
  name: 'runtime.may-stop',
  summary: 'Get consent to stop the runtime, which the caller then does from outside.',
  input: { confirm },
  policy: {
    consent(_, { terminals: { sessions }, workspaces }) {
      const { length } = sessions.live();
      const cost = `Stopping the runtime would ${length > 0 ? `end ${length} live terminal sessions` : 'close the window'}`;
      return length > 0 || workspaces.canAsk ? { kind: 'close_session', what: 'runtime stop', cost } : undefined;
    },
  },
  handle() {},
});

export const runtimeCommands = [mcp, status, start, stop, log, where, demo, completion, describe, mayStop];
