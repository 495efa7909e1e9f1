import { z } from 'zod';
import type { Apps } from '../apps/apps.ts';
import { commandsOf, type Declaration } from '../command/command.ts';
import type { Logger } from '../core/logger.ts';
import type { Terminals } from '../terminal/terminals.ts';
import type { Workspaces } from '../window/model/workspaces.ts';

const define = commandsOf<{ terminals: Terminals; apps: Apps; workspaces: Workspaces; logger: Logger }>();

const noInput = z.strictObject({});

const mcp: Declaration = {
  name: 'mcp',
  summary: 'Serve the tools to an MCP client over standard input and output.',
  effect: 'changes',
  input: z.strictObject({
    tools: z.string().optional().describe('The families of tools to serve, with commas. Default: all.'),
  }),
  cli: { examples: ['claude mcp add --scope user tiller -- tiller mcp', 'tiller mcp --tools terminal'] },
};

const status: Declaration = {
  name: 'runtime.status',
  summary: 'Say whether the runtime is running, and what it holds. This never starts it.',
  effect: 'reads',
  input: noInput,
  cli: { examples: ['tiller runtime status'] },
};

const start: Declaration = {
  name: 'runtime.start',
  summary: 'Start the runtime. Any command that needs it does so too.',
  effect: 'changes',
  input: noInput,
  cli: { examples: ['tiller runtime start'] },
};

const stop: Declaration = {
  name: 'runtime.stop',
  summary: 'End every session, window, browser and operation, and stop the runtime. Output and evidence stay readable.',
  effect: 'destroys',
  input: z.strictObject({ force: z.boolean().optional().describe("Kill a runtime that doesn't answer.") }),
  cli: { examples: ['tiller runtime stop'] },
};

const log = define({
  name: 'log',
  tool: { name: 'window_log', family: 'window', brief: "The end of Tiller's log." },
  permission: 'window.control',
  summary: "Print the last lines of the runtime's log, which has the window's errors too.",
  effect: 'reads',
  input: z.strictObject({ lines: z.int().min(1).default(40).describe('How many lines.') }),
  cli: { positionals: ['lines'], examples: ['tiller log', 'tiller log 100'] },
  handle: ({ lines }, { logger }) => ({ lines: logger.lastLines(lines) }),
});

const where: Declaration = {
  name: 'where',
  summary: "Print the config folder's path.",
  effect: 'reads',
  input: noInput,
  cli: { examples: ['tiller where'] },
};

const demo: Declaration = {
  name: 'demo',
  summary: 'Watch a scripted agent mend a bug in an example shop, and Tiller verify the fix in the page.',
  details:
    'It works in a temporary folder with a runtime of its own, and takes only browser.path and browser.args from your settings. The report and the screenshots stay there.',
  effect: 'changes',
  input: z.strictObject({ headless: z.boolean().optional().describe('Show no window, even with a display.') }),
  cli: { examples: ['tiller demo', 'tiller demo --headless --json'] },
};

const completion: Declaration = {
  name: 'completion',
  summary: 'Print the script that gives a shell Tab completion for tiller.',
  details:
    'In ~/.bashrc or ~/.zshrc, write eval "$(tiller completion bash)", with zsh for zsh. In config.fish, write tiller completion fish | source.',
  effect: 'reads',
  input: z.strictObject({ shell: z.enum(['bash', 'zsh', 'fish']).describe('The shell that will read it.') }),
  cli: { positionals: ['shell'], examples: ['tiller completion bash'] },
};

const describe = define({
  name: 'runtime.describe',
  summary: 'Say what the runtime holds.',
  effect: 'reads',
  input: noInput,
  handle: (_, { terminals, apps, workspaces }) => ({
    uptime_seconds: Math.round(process.uptime()),
    memory_mib: Math.round(process.memoryUsage.rss() / 2 ** 20),
    sessions: terminals.sessions.live().length,
    ...apps.holdings,
    windows: workspaces.open.length,
    settings_problems: workspaces.services.preferences.problems,
  }),
});

export const runtimeCommands = [mcp, status, start, stop, log, where, demo, completion, describe];
