import { z } from 'zod';
import { clientId, confirm, systemText } from '../../command/fields.ts';
import { MAX_WAIT_MS } from '../../core/deadline.ts';
import type { CommandRecord } from '../history.ts';
import { STARTUP_MS } from '../live-shell.ts';
import { outputFields, PAGE_BYTES } from '../output-fields.ts';
import { OUTPUT_FIELDS, Reader } from '../reader.ts';
import { pageFields, progressFields } from '../replies.ts';
import { type LeftRunning, startCommand, waitForCommand } from '../run.ts';
import type { Session } from '../session.ts';
import {
  cursorOf,
  DEFAULT_WAIT_MS,
  define,
  inputTarget,
  maxBytes,
  sessionFor,
  since,
  target,
  toolNamed,
  withinInputLimit,
} from './shared.ts';

export const commandText = systemText
  .refine((text) => text.trim() !== '', 'must not be empty')
  .refine(...withinInputLimit);

const timeoutMs = z.int().min(0).default(DEFAULT_WAIT_MS);

export const exec = define({
  name: 'session.exec',
  ...toolNamed('os_run'),
  summary: 'Run a shell command, and get its output and true exit code.',
  details:
    'The folder and variables persist. With done:false it is still running: go on with os_read_output or ' +
    'os_send_input. With has_more, tail has the last lines, and os_read_output the rest.',
  effect: 'destroys',
  startsProcess: { unless: 'session_id' },
  input: {
    command: commandText.describe('Shell code.'),
    session_id: target.session_id.describe('Default: your default session.'),
    goal_id: inputTarget.goal_id,
    timeout_ms: timeoutMs.describe(`Stops the wait, not the command. At most ${MAX_WAIT_MS}.`),
    max_bytes: maxBytes,
    confirm,
    client_id: clientId,
  },
  cli: {
    rest: 'command',
    details:
      'Prints the output as it comes, and exits with the code. One word is a shell line; several are arguments, kept ' +
      'as they are. It waits as long as the command takes, unless that needs input or --timeout-ms is given.',
    examples: [
      "tiller session exec 'cd src && ls | wc -l'",
      'tiller session exec --session-id s1 npm test',
      "tiller session exec --timeout-ms 2000 --json 'npm run dev'",
    ],
  },
  policy: { typed: ['command'], maskedFields: OUTPUT_FIELDS },
  async handle(args, context) {
    const { defaultSessions, supervisor, caller, deadline } = context;
    const starting = { ...context, deadline: deadline.within(Math.max(args.timeout_ms, STARTUP_MS)) };
    const { session_id, goal_id, client_id } = args;
    const named = session_id === undefined ? undefined : sessionFor(args, context, { forStep: true });
    const group = () =>
      goal_id === undefined
        ? defaultSessions.groupOf(client_id, caller)
        : supervisor.groupOf({ goal_id, client_id }, caller);
    const { session, command, note } = named
      ? { session: named, command: await startCommand(named, args.command, starting), note: undefined }
      : await defaultSessions.startCommand(args.command, group(), starting);

    const waiting = waitForCommand(session, command, deadline.within(args.timeout_ms));
    const leftRunning = await defaultSessions.whileAwaited(session, waiting);
    const reader = new Reader(session, 'text', command, caller.origin);
    const fields = commandFields(session, command, leftRunning);
    const output = await outputFields(reader, caller, { maxBytes: args.max_bytes });
    const progress = supervisor.progressOf(args.goal_id);
    return { ...fields, ...output, note, ...progress };
  },
});

/** How `tiller session exec` prints output as it comes: the wait of `os_run`, which also ends at each new line. */
export const follow = define({
  name: 'session.follow',
  summary: 'Read on in a command, waiting as os_run does.',
  effect: 'reads',
  input: {
    ...target,
    ...since,
    command_id: z.string(),
    past_quiet: z.boolean(),
    timeout_ms: timeoutMs,
    max_bytes: maxBytes,
  },
  policy: { maskedFields: OUTPUT_FIELDS },
  async handle(args, context) {
    const { defaultSessions, supervisor, deadline } = context;
    const session = sessionFor(args, context);
    const command = session.findCommand(args.command_id);
    const reader = new Reader(session, 'text', command, context.caller.origin);
    const hasNews = () => reader.page(cursorOf(args), 1).output !== '';
    const wait = deadline.within(args.timeout_ms);
    const waiting = waitForCommand(session, command, wait, { hasNews, pastQuiet: args.past_quiet });
    const leftRunning = await defaultSessions.whileAwaited(session, waiting);
    const page = reader.page(cursorOf(args), args.max_bytes ?? PAGE_BYTES);
    return {
      ...commandFields(session, command, leftRunning),
      ...pageFields(page),
      ...supervisor.progressOf(args.goal_id),
    };
  },
});

export function commandFields(session: Session, command: CommandRecord, leftRunning?: LeftRunning) {
  const progress = progressFields(session, command);
  const done = command.end !== null;
  return {
    session_id: session.id,
    done,
    ...progress,
    reason: done ? progress.reason : leftRunning,
    duration_ms: command.durationMs ?? Date.now() - command.startedAt,
  };
}
