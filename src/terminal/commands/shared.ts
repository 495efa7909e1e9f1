import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import { type ArgsOf, commandsOf } from '../../command/command.ts';
import { clientId } from '../../command/fields.ts';
import { missingArgument } from '../../core/errors.ts';
import type { Settings } from '../../core/settings.ts';
import type { DefaultSessions } from '../defaults.ts';
import { MAX_INPUT_BYTES } from '../input/typing.ts';
import type { JobNotices } from '../notices.ts';
import type { Cursor } from '../output/page.ts';
import { PAGE_BYTES } from '../output-fields.ts';
import type { Session } from '../session.ts';
import type { Sessions } from '../sessions.ts';
import { MIB } from '../settings.ts';
import type { Supervisor } from '../supervisor.ts';

export interface Services {
  sessions: Sessions;
  defaultSessions: DefaultSessions;
  terminals: { notices: JobNotices };
  settings: Settings;
  supervisor: Supervisor;
}

export const define = commandsOf<Services>();

/** The facts of a command that is an MCP tool, which Scripts may call too. */
export const toolNamed = (name: string, brief?: string) => ({
  tool: { name, family: 'terminal', brief },
  permission: 'terminal.run',
});

export const DEFAULT_WAIT_MS = 30_000;

export const untilPattern = z.string().min(1).max(2048).optional();

/** How long a call waits that doesn't say. With `until_done`, that is as long as its caller can. */
export const defaultWaitMs = ({ until_done }: { until_done?: boolean }) => (until_done ? Infinity : DEFAULT_WAIT_MS);

export const withinInputLimit = [
  (text: string) => Buffer.byteLength(text) <= MAX_INPUT_BYTES,
  `must be at most ${MAX_INPUT_BYTES} bytes; put more in a file`,
] as const;

export const target = {
  session_id: z.string().min(1).max(200).optional().describe('Id or name. Required without goal_id.'),
  goal_id: z.string().min(1).max(200).optional().describe("Use this goal's session."),
  client_id: clientId,
};

export const inputTarget = { ...target, goal_id: target.goal_id.describe("Use this goal's session, as one step.") };

/** On the command line the session's id is the first word, and `--goal-id` takes its place. */
export const sessionFirst = { positionals: ['session_id'], standIns: { session_id: 'goal_id' } };

export function sessionFor(
  args: ArgsOf<typeof target> & { command_id?: string },
  context: Call & Services,
  { forStep = false } = {},
): Session {
  const { session_id, goal_id, client_id } = args;
  const { sessions, supervisor, caller } = context;
  if (goal_id !== undefined) return supervisor.sessionOf({ ...args, goal_id }, caller, forStep);
  if (session_id === undefined) throw missingArgument('session_id');
  return sessions.use({ session_id, client_id }, caller);
}

export const size = {
  cols: z.int().min(2).max(1000),
  rows: z.int().min(1).max(500),
};

export const maxBytes = z
  .int()
  .min(1)
  .max(4 * MIB)
  .optional()
  .describe(`The most output to return. Default ${PAGE_BYTES}.`);

export const since = {
  since_seq: z.int().min(0).optional().describe('next_seq from an earlier reply. Without it, reads from the start.'),
  since_offset: z.int().min(0).optional().describe('next_offset from the same reply.'),
};

export function cursorOf({ since_seq, since_offset }: ArgsOf<typeof since>): Cursor | undefined {
  return since_seq === undefined && !since_offset ? undefined : { seq: since_seq ?? 0, offset: since_offset ?? 0 };
}
