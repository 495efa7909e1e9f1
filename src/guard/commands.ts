import { declare } from '../command/command.ts';

export const guardCommand = declare({
  name: 'guard',
  summary: "Judge a tool call, as an agent client's pre-tool hook.",
  details:
    "It reads the hook's JSON on standard input, prints any denial or mistake in the settings, and always exits with 0.",
  effect: 'reads',
  cli: { examples: ['tiller guard'] },
});
