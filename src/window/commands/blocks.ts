import { z } from 'zod';
import { confirm } from '../../command/fields.ts';
import { presentNothing } from '../../command/present.ts';
import type { Origin } from '../../core/caller.ts';
import { invalidArgument, TillerError } from '../../core/errors.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import { lastBytes } from '../../terminal/output/bytes.ts';
import { startOfLastLines } from '../../terminal/output/mirror.ts';
import { Reader } from '../../terminal/reader.ts';
import type { Session } from '../../terminal/session.ts';
import { MIB } from '../../terminal/settings.ts';
import { requireBlock, requireView } from '../actions/action.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { asTool, blockFor, blockId, inputText, refuseOwnBlock, windowCommandsUsing } from './shared.ts';

const MAX_READ_BYTES = 4 * MIB;

const define = windowCommandsUsing();

export const send = define({
  name: 'send',
  ...asTool('send', 'Type in a terminal block. \\n is Enter.'),
  summary: 'Type in a terminal block. \\n is Enter and \\t is Tab; nothing else is expanded.',
  details: "It waits for a new shell's first prompt, and never types into its caller's own block.",
  effect: 'destroys',
  input: { text: inputText.describe('What to type.'), block: blockId, confirm },
  cli: { positionals: ['text'], examples: ["tiller send 'npm test\\n'", "tiller send --block 2 'q'"] },
  policy: { typed: ['text'] },
  async handle({ text, block: id }, call) {
    const block = requireView(blockFor(call, id), 'terminal');
    refuseOwnBlock(block.id, call);
    await block.type(text.replace(/\\n|\r?\n/g, '\r').replaceAll('\\t', '\t'), call);
    return { block: block.id };
  },
  present: presentNothing,
});

/** The last lines of a session's text, or of one command's. */
function lastText(session: Session, onlyLastCommand: boolean, origin: Origin) {
  const { log, history } = session.transcript;
  const command = onlyLastCommand ? history.latest : undefined;
  if (onlyLastCommand && !command) throw new TillerError('command_not_found', 'No command has been run in this block.');
  const seq = Math.max(command?.start ?? 0, startOfLastLines(log, Number.POSITIVE_INFINITY, MAX_READ_BYTES));
  const reader = new Reader(session, 'text', command, origin);
  let page = reader.page({ seq, offset: 0 }, MAX_READ_BYTES);
  let text = page.output;
  while (page.hasMore && page.output) {
    page = reader.page(page.next, MAX_READ_BYTES);
    text += page.output;
  }
  return { text: text + page.partial, isCut: seq > (command?.start ?? 0), exit_code: command?.exitCode };
}

export const read = define({
  name: 'read',
  ...asTool(
    'read',
    "The last 16 KB of a block's text (default: the active block), its screen, or its last command's output.",
  ),
  summary: "Print a block's text, whether or not it is on screen.",
  effect: 'reads',
  input: {
    block: blockId,
    screen: z.boolean().optional().describe('Only what the terminal shows now.'),
    last: z.boolean().optional().describe("Only the last command's output."),
    max_bytes: z
      .int()
      .min(1)
      .max(MAX_READ_BYTES)
      .optional()
      .describe('Only this much of the end. Default: 16384 over MCP, and else the most.'),
  },
  cli: { examples: ['tiller read', 'tiller read --block 2 --last', 'tiller read --screen'] },
  policy: {},
  async handle({ block: id, screen, last, max_bytes = 16 * 1024 }, call) {
    if (screen && last) throw invalidArgument('last', 'and screen exclude each other.');
    const block = requireBlock(blockFor(call, id));
    const session = block instanceof TerminalBlock ? block.requireSession() : undefined;
    const { origin } = call.caller;
    const shown = async () => {
      if (session) return (await session.readScreen(origin)).text;
      // Keys are masked before the text is cut, since half of one can't be recognised.
      const whole = await block.text(call.deadline, max_bytes);
      return origin === 'agent' ? maskKeys(whole) : whole;
    };
    const { text, isCut, exit_code } =
      session && !screen
        ? lastText(session, last === true, origin)
        : { text: await shown(), isCut: false, exit_code: undefined };
    const kept = lastBytes(text, max_bytes);
    return { block: block.id, text: kept, truncated: isCut || kept.length < text.length, exit_code };
  },
  present: ({ text, truncated }) => ({
    text: text.replace(/[^\n]$/, '$&\n'),
    note: truncated ? 'This is only the end. `tiller session read` gives all of a session.' : undefined,
  }),
});

export const signal = define({
  name: 'signal',
  ...asTool('signal', 'Get the attention of the person.'),
  summary: 'Mark a tab as done or waiting, with a badge, a sound and a notification, or clear the mark.',
  details: 'From inside a block it marks that block. In quiet hours only the badge shows.',
  input: { signal: z.enum(['done', 'waiting', 'clear']).describe('The mark.'), block: blockId },
  cli: { positionals: ['signal'], examples: ['tiller signal waiting'] },
  policy: {},
  async handle({ signal, block: id }, call) {
    const own = id === undefined ? call.workspaces.findBlock(call.caller.block) : undefined;
    const block = requireBlock(own ?? blockFor(call, id));
    const { workspace } = block;
    const tab = workspace.tabOf(block);
    if (signal !== 'clear') block.watch?.agent.signalled(signal);
    else if (!own && !id) for (const other of tab?.blocks ?? []) workspace.signal(other, signal);
    const quiet = workspace.signal(block, signal);
    await workspace.settle(call.deadline);
    return { tab: tab?.id, block: block.id, quiet };
  },
  present: presentNothing,
});
