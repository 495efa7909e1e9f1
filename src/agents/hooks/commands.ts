import { z } from 'zod';
import { declare } from '../../command/command.ts';
import { NOTE_KINDS } from '../report.ts';

const AS_HOOK =
  "It reads the client's JSON on standard input, starts no runtime unless a goal is active, and never fails an agent's turn.";

const hook = (name: string, summary: string, input: z.ZodRawShape = {}, example = '') =>
  declare({
    name,
    summary,
    details: AS_HOOK,
    input,
    cli: {
      positionals: Object.keys(input).filter((key) => key !== 'then'),
      examples: [`tiller ${name} ${example}`.trim()],
    },
  });

export const hookCommands = [
  hook('brief', 'Tell an agent about the window, at the start of its session.'),
  hook('snapshot', "Save the project before an agent's turn, and stop a prompt that holds a key."),
  hook(
    'note',
    'Say what an agent is doing, which shows beside its numbers. `done` sends it back to an unfinished goal.',
    { kind: z.enum(NOTE_KINDS).describe('What has happened.') },
    'compacting',
  ),
  hook(
    'ask',
    'Let the person choose where a page opens: here, in a new tab, in its own window or in the browser.',
    { url: z.string().optional().describe("Default: the input's url.") },
    'http://localhost:3000',
  ),
  hook('statusline', "Take an agent's numbers from Claude Code's status line, and print that line.", {
    // biome-ignore lint/suspicious/noThenProperty: it is the name of a flag, and never awaited
    then: z.string().optional().describe('Your own status line command, which gets the same input.'),
  }),
];
