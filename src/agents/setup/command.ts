import { z } from 'zod';
import { declare } from '../../command/command.ts';
import { CLIENTS } from './clients.ts';

export const setupInput = z.strictObject({
  client: z.enum(CLIENTS).describe('The client whose files are changed.'),
  dry_run: z.boolean().optional().describe('Show what would change, and write nothing.'),
  remove: z.boolean().optional().describe('Take out what setup added.'),
});

const setup = declare({
  name: 'setup',
  summary: "Register Tiller in an agent client's own settings.",
  details:
    'It adds the MCP server, the hooks of Claude Code and Codex, and the status line of Claude Code. It keeps what you had, and approves no tool.',
  input: setupInput.shape,
  cli: {
    positionals: ['client'],
    examples: ['tiller setup claude', 'tiller setup codex --dry-run', 'tiller setup cursor --remove'],
  },
});

export const setupCommands = [setup];
