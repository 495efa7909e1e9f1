import { z } from 'zod';
import { clientId, confirm, systemText } from '../../command/fields.ts';
import { presentTable } from '../../command/present.ts';
import { processFacts } from '../../process/system.ts';
import { probeActivity } from '../activity.ts';
import { describeDaemons, listProcesses } from '../ending.ts';
import { SETTLE_MS } from '../live-shell.ts';
import { describeStartup } from '../refusals.ts';
import { cursorFields, latestCommand, progressFields, summaryFields } from '../replies.ts';
import type { Session } from '../session.ts';
import { DEFAULT_SIZE } from '../sessions.ts';
import { waitForPrompt } from '../wait.ts';
import { define, sessionFirst, sessionFor, size, target, toolNamed } from './shared.ts';

/** Linux refuses to start a program with a longer environment entry. */
const MAX_VARIABLE_BYTES = 128 * 1000;

const PROMPT_MS = 1000;

const variables = z.record(z.string(), systemText).superRefine((env, context) => {
  for (const [name, value] of Object.entries(env)) {
    const refuse = (message: string) => context.addIssue({ code: 'custom', message, path: [name] });
    if (!/^[^=\0]+$/.test(name)) refuse('is not a valid name for a variable');
    if (Buffer.byteLength(name + value) > MAX_VARIABLE_BYTES) refuse(`must be at most ${MAX_VARIABLE_BYTES} bytes`);
  }
});

export const createSession = define({
  name: 'session.new',
  ...toolNamed(
    'os_create_session',
    'Open another persistent shell, which outlives this client. name works as its session_id. ' +
      `Defaults: the user's shell, your folder, ${DEFAULT_SIZE.cols} by ${DEFAULT_SIZE.rows}.`,
  ),
  summary: 'Open a persistent shell on a real terminal.',
  details: 'It keeps its folder, variables and programs between calls, and outlives this client.',
  startsProcess: true,
  input: {
    shell: systemText.min(1).optional().describe("A program's name or path. Default: the user's shell."),
    cwd: systemText.min(1).optional().describe("The folder to start in. Default: the caller's."),
    env: variables.optional().describe("Variables to add to the caller's."),
    name: z.string().min(1).max(200).optional().describe('A label, which also works in place of the id.'),
    cols: size.cols.default(DEFAULT_SIZE.cols).describe("The terminal's width."),
    rows: size.rows.default(DEFAULT_SIZE.rows).describe("The terminal's height."),
    client_id: clientId,
  },
  cli: { examples: ['tiller session new', 'tiller session new --name web --shell zsh --cwd ~/shop --env PORT=3000'] },
  policy: { stored: ['name', 'env'], reads: ['shell', 'cwd'] },
  async handle(args, { sessions, settings, caller, deadline }) {
    const session = sessions.open(args, caller);
    await waitForPrompt(session, deadline);
    const startup = await describeStartup(session, caller.origin);
    const { exit } = session.record;
    const notes = [...settings.problems];
    if (exit) notes.push(`The shell exited at once with code ${exit.code}. Its output may say why.`);
    else if (startup) notes.push(startup.advice);
    else if (session.state !== 'idle') notes.push("The shell hasn't reached its prompt. Its output may say why.");
    const note = notes.join(' ') || undefined;
    return { ...sessionFields(session), ...cursorFields(0), screen: startup?.screen, note };
  },
  present: ({ session_id, screen, note }) => ({ text: `${session_id}\n`, note: screen ? `${note}\n${screen}` : note }),
});

export const listSessions = define({
  name: 'session.list',
  ...toolNamed('os_list_sessions', "List live sessions, which may be other chats' or the person's. all adds ended."),
  summary: 'List live sessions with their shell, folder and state.',
  details: 'Without client_id, those of other chats and the person too.',
  effect: 'reads',
  input: {
    all: z.boolean().optional().describe('Also those that have ended.'),
    client_id: clientId,
  },
  cli: { examples: ['tiller session list', 'tiller session list --all --json'] },
  policy: {},
  async handle({ all, client_id }, { sessions }) {
    const listed = sessions.all(client_id).filter((session) => all || session.shell);
    await Promise.all(listed.map(refresh));
    return { sessions: listed.map(summaryFields) };
  },
  present({ sessions }) {
    if (sessions.length === 0)
      return { text: '', note: 'No live sessions. `tiller session new` opens one, and --all lists ended ones.' };
    const rows = sessions.map((row) => [row.session_id, row.name ?? '-', row.state, row.shell, row.cwd]);
    return { text: presentTable([['ID', 'NAME', 'STATE', 'SHELL', 'FOLDER'], ...rows]) };
  },
});

export const sessionStatus = define({
  name: 'session.status',
  ...toolNamed('os_session_status', "A session's state, last command, exit code, foreground program and ports."),
  summary: "Give a session's state, last command, exit code, foreground program and ports.",
  details:
    'state is starting, idle, running, waiting_input (certain) or exited. A REPL or a server that only polls the ' +
    'keyboard is running, with accepts_input:true.',
  effect: 'reads',
  input: target,
  cli: { ...sessionFirst, examples: ['tiller session status s1'] },
  policy: {},
  async handle(args, context) {
    const session = sessionFor(args, context);
    // Just after a command, the foreground may still be one of the prompt's helpers.
    if (session.state === 'idle') await waitForPrompt(session, context.deadline.within(PROMPT_MS));
    const unsettledMs = SETTLE_MS - (session.shell?.silentMs ?? SETTLE_MS);
    if (unsettledMs > 0 && session.state !== 'idle') await context.deadline.sleep(unsettledMs + 1);
    await refresh(session);
    const pty = session.shell?.pty;
    const activity = pty && (session.shell?.activity ?? (await probeActivity(pty)));
    const members = pty ? await processFacts.members(pty) : [];
    const ports = await processFacts.ports(members.map(({ pid }) => pid));
    const progress = progressFields(session);
    const { state } = progress;
    return {
      ...sessionFields(session),
      ...progress,
      exit_code: session.record.exit?.code ?? progress.exit_code,
      last_command: latestCommand(session)?.text ?? null,
      foreground: activity?.foreground?.name ?? null,
      accepts_input: state === 'idle' || (state === 'exited' ? false : (activity?.acceptsInput ?? null)),
      ports,
      full_screen: session.shell?.modes.fullScreen ?? false,
      ...session.transcript.size,
    };
  },
});

export const closeSession = define({
  name: 'session.close',
  ...toolNamed('os_close_session', 'End a session and its jobs. Its output stays readable.'),
  summary: 'End a session and its jobs. Daemons such as tmux stay.',
  details: 'Its output stays readable.',
  effect: 'destroys',
  input: { ...target, confirm },
  cli: { ...sessionFirst, examples: ['tiller session close s1'] },
  policy: {
    consent(args, context) {
      const { id, shell } = sessionFor(args, context);
      return shell && { kind: 'close_session', what: `close ${id}` };
    },
  },
  async handle(args, context) {
    const session = sessionFor(args, context);
    const { ended, survivors, daemons } = await session.end('closed');
    return {
      session_id: session.id,
      state: session.state,
      ended,
      daemons,
      survivors: survivors.length > 0 ? survivors : undefined,
    };
  },
  present({ session_id, ended, survivors, daemons }) {
    const closed = `Closed ${session_id}${ended.length > 0 ? `, and ended ${listProcesses(ended)}` : ''}.`;
    const text = presentTable([[daemons ? `${closed} ${describeDaemons(daemons)}` : closed]]);
    return { text, note: survivors && `These could not be ended: ${listProcesses(survivors)}.` };
  },
});

function sessionFields(session: Session) {
  const { shell, record } = session;
  return { ...summaryFields(session), pid: record.pid, marks: shell?.tracker.marked ?? record.marks };
}

/** Brings up to date what only the operating system knows. */
async function refresh({ shell }: Session): Promise<void> {
  await shell?.observe();
  await shell?.refreshCwd();
}
