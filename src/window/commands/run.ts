import { z } from 'zod';
import { confirm } from '../../command/fields.ts';
import { Deadline, MAX_WAIT_MS } from '../../core/deadline.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import { commandFields, commandText } from '../../terminal/commands/exec.ts';
import { cursorOf, DEFAULT_WAIT_MS, since } from '../../terminal/commands/shared.ts';
import type { CommandRecord } from '../../terminal/history.ts';
import { outputFields } from '../../terminal/output-fields.ts';
import { OUTPUT_FIELDS, Reader } from '../../terminal/reader.ts';
import { pageFields } from '../../terminal/replies.ts';
import { startCommand, waitForCommand } from '../../terminal/run.ts';
import type { Session } from '../../terminal/session.ts';
import { MIB } from '../../terminal/settings.ts';
import { waitFor } from '../../terminal/wait.ts';
import type { WindowCall } from '../actions/action.ts';
import type { Block } from '../model/blocks/block.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { arrange } from '../protocol/layout.ts';
import { anchorOf, asTool, commandsUsing, windowCommandsUsing } from './shared.ts';

/** A success stays on screen this long, to be seen. */
const LINGER_MS = 300;
/** The block that a run opens beside may be this many times the size of a run's. */
const ANCHOR_WEIGHT = 6;
const MAX_TITLE_LENGTH = 200;

const define = windowCommandsUsing();

/** Resolves when a run's block has taken its last state, and has closed if it is to. */
const finishing = new WeakMap<Session, Promise<void>>();

async function finish(block: TerminalBlock, session: Session, command: CommandRecord, keep: boolean): Promise<void> {
  const { workspace, run } = block;
  while (command.end === null && session.shell) await new Deadline(MAX_WAIT_MS).next([session.shell.onChange]);
  if (run) Object.assign(run, { done: true, code: command.exitCode });
  workspace.emit('run.exit', { block: block.id, run: run?.command, code: command.exitCode });
  workspace.changed();
  if (command.exitCode !== 0 || keep) return;
  await new Deadline(LINGER_MS).sleep(LINGER_MS);
  await ShellWatch.observe([block]);
  // What the command left in the background would end with the block.
  if (!block.loss()) await workspace.close(block, 'run');
}

/** Runs that have stayed share their room with the next, so the person's block doesn't halve with each failure. */
function roomiest(call: WindowCall): Block | undefined {
  const anchor = anchorOf(call);
  const tab = anchor && call.workspace.tabOf(anchor);
  if (!anchor || !tab) return anchor;
  const { cells } = arrange(tab.layout);
  const area = ({ id }: Block) => (cells.get(id)?.width ?? 0) * (cells.get(id)?.height ?? 0);
  const runs = tab.blocks.filter((block) => block instanceof TerminalBlock && block.run);
  const [largest = anchor] = runs.sort((a, b) => area(b) - area(a));
  return area(largest) * ANCHOR_WEIGHT >= area(anchor) ? largest : anchor;
}

export const run = define({
  name: 'run',
  ...asTool('run', 'As os_run, in a block where the person can watch. Success closes it unless keep.'),
  summary: 'Run a command in a block beside the active one, print its output, and exit with its code.',
  details:
    "It runs in the caller's folder and environment, and reads its input in the block. Success closes the block, and failure stays.",
  effect: 'destroys',
  startsProcess: true,
  input: {
    command: commandText.describe('One word is a shell line. Several are arguments, kept as they are.'),
    keep: z.boolean().optional().describe('Keep the block after a success too.'),
    timeout_ms: z
      .int()
      .min(0)
      .optional()
      .describe(`Stop waiting after this long; the command goes on. Over MCP, ${DEFAULT_WAIT_MS} by default.`),
    confirm,
  },
  cli: {
    rest: 'command',
    flagsFirst: true,
    examples: ['tiller run npm test', "tiller run --keep 'make && make check'"],
  },
  policy: { shell: ['command'], maskedFields: OUTPUT_FIELDS },
  async handle({ command: text, keep = false, timeout_ms = DEFAULT_WAIT_MS }, call) {
    const { workspace, caller, deadline, logger } = call;
    const block = workspace.create('terminal', { folder: caller.cwd });
    const session = block.start(caller);
    block.run = { command: maskKeys(text).slice(0, MAX_TITLE_LENGTH), done: false, code: null };
    workspace.add(block, { beside: roomiest(call), focus: false, by: 'run' });
    const begin = () => call.supervisor.whenApproved(call, () => startCommand(session, text, call));
    const start = workspace.settle(deadline).then(begin);
    const command = await start.catch(async (error) => {
      await workspace.close(block, 'run');
      throw error;
    });
    const logFault = (error: unknown) => logger.error(`finishing the run in block ${block.id}`, error);
    finishing.set(session, finish(block, session, command, keep).catch(logFault));

    const leftRunning = await waitForCommand(session, command, deadline.within(timeout_ms));
    const reader = new Reader(session, 'text', command, caller.origin);
    const reply = {
      block: block.id,
      ...commandFields(session, command, leftRunning),
      ...(await outputFields(reader, caller)),
    };
    if (reply.done) await finishing.get(session);
    return reply;
  },
});

/** A command that waits for input is waited for too, since the person can answer it in the block. */
export const followRun = commandsUsing<'sessions'>()({
  name: 'run.follow',
  summary: "Wait for more of a run's output, or for its end.",
  effect: 'reads',
  input: { session_id: z.string(), command_id: z.string(), ...since, timeout_ms: z.int().min(0) },
  policy: { maskedFields: OUTPUT_FIELDS },
  async handle(args, { sessions, caller, deadline }) {
    const session = sessions.use(args, caller);
    const command = session.findCommand(args.command_id);
    const reader = new Reader(session, 'text', command, caller.origin);
    const hasNews = () =>
      command.end !== null || session.shell?.hasNewWait || reader.page(cursorOf(args), 1).output !== '' || undefined;
    await waitFor(session, deadline.within(args.timeout_ms), hasNews, { onOutput: true });
    session.shell?.acknowledgeWait();
    const reply = { ...commandFields(session, command, 'timeout'), ...pageFields(reader.page(cursorOf(args), MIB)) };
    if (reply.done && !reply.has_more) await finishing.get(session);
    return reply;
  },
});
