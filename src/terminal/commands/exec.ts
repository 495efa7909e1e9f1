import { z } from 'zod';
import { clientId, confirm, systemText } from '../../command/fields.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { CommandRecord } from '../history.ts';
import { innerShellNote } from '../inner/messages.ts';
import { STARTUP_MS } from '../live-shell.ts';
import { ownerOf } from '../notices.ts';
import { outputFields, PAGE_BYTES } from '../output-fields.ts';
import { waitPatiently } from '../patience.ts';
import { Pattern } from '../pattern.ts';
import { PortWatch } from '../port.ts';
import { OUTPUT_FIELDS, Reader } from '../reader.ts';
import { type Readiness, waitUntilReady } from '../readiness.ts';
import { pageFields, progressFields } from '../replies.ts';
import { restoreIfEnded, takeRestorationNote } from '../restore.ts';
import { startCommand, waitForCommand } from '../run.ts';
import type { Session } from '../session.ts';
import {
  cursorOf,
  DEFAULT_WAIT_MS,
  defaultWaitMs,
  define,
  inputTarget,
  maxBytes,
  sessionFor,
  since,
  target,
  toolNamed,
  untilPattern,
  withinInputLimit,
} from './shared.ts';

export const commandText = systemText
  .refine((text) => text.trim() !== '', 'must not be empty')
  .refine(...withinInputLimit);

const timeoutMs = z.int().min(0);

export const exec = define({
  name: 'session.exec',
  ...toolNamed(
    'os_run',
    'Run a shell command; get its output and true exit code. The folder and variables persist, also after ssh HOST. ' +
      "cwd is for this command only. session_id defaults to your own; goal_id makes this a goal's step. To wait in " +
      'this call, pass until_done for a long build, or until (a regex) or until_port for a server. timeout_ms ' +
      `(${DEFAULT_WAIT_MS}, or unlimited with until_done) stops the wait, not the command. With done:false, go on with ` +
      'os_read_output or os_send_input. With has_more, see highlights for failures and tail for the end.',
  ),
  summary: 'Run a shell command, and get its output and true exit code.',
  details:
    'The folder and variables persist. With done:false it is still running: go on with os_read_output or ' +
    'os_send_input. With has_more, see highlights for failures, and tail for the end.',
  effect: 'destroys',
  startsProcess: { unless: 'session_id' },
  input: {
    command: commandText.describe('Shell code.'),
    session_id: target.session_id.describe('Default: your default session.'),
    goal_id: inputTarget.goal_id,
    cwd: systemText.min(1).optional().describe('A folder for this command only.'),
    until_done: z.boolean().optional().describe('Wait for the end as long as the caller can, as for a long build.'),
    until: untilPattern.describe('Return once this regular expression matches, as for a server.'),
    until_port: z
      .int()
      .min(1)
      .max(65_535)
      .optional()
      .describe('Return once something begins to listen on this TCP port.'),
    timeout_ms: timeoutMs
      .optional()
      .describe(`Stops the wait, not the command. Default ${DEFAULT_WAIT_MS}, and no limit with until_done.`),
    max_bytes: maxBytes,
    confirm,
    client_id: clientId,
  },
  cli: {
    rest: 'command',
    details:
      'Prints the output as it comes, and exits with the code. One word is a shell line; several are arguments, kept ' +
      'as they are. It waits as long as the command takes, unless that needs input or --timeout-ms is given. With ' +
      '--until or --until-port it leaves the command running, and exits with 1 if that does not become ready.',
    examples: [
      "tiller session exec 'cd src && ls | wc -l'",
      'tiller session exec --session-id s1 npm test',
      "tiller session exec --until 'localhost:\\d+' 'npm run dev'",
    ],
  },
  policy: { typed: ['command'], reads: ['cwd'], maskedFields: OUTPUT_FIELDS },
  async handle(args, context) {
    const { sessions, defaultSessions, terminals, supervisor, caller, deadline } = context;
    const { session_id, goal_id, client_id, cwd, until_port, timeout_ms = defaultWaitMs(args) } = args;
    const pattern = args.until === undefined ? undefined : new Pattern(args.until, 'until');
    const starting = { ...context, deadline: deadline.within(Math.max(timeout_ms, STARTUP_MS)) };
    const found = session_id === undefined ? undefined : sessionFor(args, context, { forStep: true });
    const named = found && (await restoreIfEnded(found, 'command', starting));
    const group = () =>
      goal_id === undefined
        ? defaultSessions.groupOf(client_id, caller)
        : supervisor.groupOf({ goal_id, client_id }, caller);
    const port =
      until_port === undefined ? undefined : await PortWatch.begin(until_port, named ?? group().current, sessions);
    const { session, command, note } = named
      ? { session: named, command: await startCommand(named, args.command, starting, { cwd }), note: undefined }
      : await defaultSessions.startCommand(args.command, group(), starting, cwd);

    const reader = new Reader(session, 'text', command, caller.origin);
    const waitIn = async (wait: Deadline): Promise<Readiness> =>
      pattern || port || args.until_done
        ? waitUntilReady(session, command, caller.origin, wait, { pattern, port })
        : { reason: await waitForCommand(session, command, wait) };
    const leave = () => terminals.notices.leave(ownerOf(client_id, context), session, command);
    const waiting = waitPatiently(session, context, timeout_ms, waitIn).finally(leave);
    const { reason, match, shown } = await defaultSessions.whileAwaited(session, waiting);
    const notes = [
      takeRestorationNote(session),
      note,
      innerShellNote(session, command),
      await port?.describe(session, command),
    ];
    const fields = commandFields(session, command, reason);
    const output = await outputFields(shown?.reader ?? reader, caller, {
      cursor: shown?.cursor,
      maxBytes: args.max_bytes,
      match,
    });
    return {
      ...fields,
      ...output,
      // Most replies hold all of the output, and an agent pays for each of their bytes.
      truncated: output.truncated || undefined,
      matched: pattern && match !== undefined,
      listening: port?.listening,
      note: notes.filter(Boolean).join(' ') || undefined,
      ...supervisor.progressOf(goal_id),
    };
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
    timeout_ms: timeoutMs.default(DEFAULT_WAIT_MS),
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
      note: innerShellNote(session, command),
      ...supervisor.progressOf(args.goal_id),
    };
  },
});

export function commandFields(session: Session, command: CommandRecord, leftRunning?: Readiness['reason']) {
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
