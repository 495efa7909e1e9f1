import { z } from 'zod';
import { declare } from '../command/command.ts';

export const guardCommand = declare({
  name: 'guard',
  summary: "Say what the guard makes of a command, or judge a tool call as an agent client's pre-tool hook.",
  details:
    "`check` prints the verdict and the rule behind it, and runs nothing. Alone, `guard` reads a hook's JSON on standard " +
    'input, and prints any decision or mistake in the settings. Both exit with 0 whatever the verdict.',
  effect: 'reads',
  input: {
    operation: z.enum(['check']).optional().describe('Without it, this is the hook.'),
    command: z.string().optional().describe('The shell line to check, in quotes.'),
  },
  cli: { positionals: ['operation', 'command'], examples: ["tiller guard check 'git push --force'", 'tiller guard'] },
});
