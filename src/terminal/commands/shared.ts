import { z } from 'zod';
import { commandsOf } from '../../core/command.ts';
import { MAX_INPUT_BYTES } from '../input/typing.ts';
import type { Cursor } from '../output/page.ts';
import { MIB } from '../settings.ts';
import type { Terminals } from '../terminals.ts';

export const define = commandsOf<{ terminals: Terminals }>();

export const FAMILY = 'terminal';
export const PERMISSION = 'terminal.run';

export const DEFAULT_WAIT_MS = 30_000;

/** Text that ends up in a system call, where a NUL would silently cut it. */
export const systemText = z.string().refine((text) => !text.includes('\0'), 'must not hold a NUL character');

export const withinInputLimit = [
  (text: string) => Buffer.byteLength(text) <= MAX_INPUT_BYTES,
  `must be at most ${MAX_INPUT_BYTES} bytes; put more in a file`,
] as const;

export const clientId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe("A stable id for this chat. With it you see only this chat's sessions.");

export const target = {
  session_id: z.string().min(1).max(200).describe("The session's id or name."),
  client_id: clientId,
};

export const confirm = z.boolean().optional().describe('True once the person has agreed to this call.');

export const size = {
  cols: z.int().min(2).max(1000),
  rows: z.int().min(1).max(500),
};

export const maxBytes = z
  .int()
  .min(1)
  .max(4 * MIB)
  .default(16 * 1024)
  .describe('The most output in this reply.');

export const since = {
  since_seq: z.int().min(0).optional().describe('next_seq from an earlier reply. Without it, reads from the start.'),
  since_offset: z.int().min(0).optional().describe('next_offset from the same reply.'),
};

export function cursorOf({ since_seq, since_offset }: z.output<z.ZodObject<typeof since>>): Cursor | undefined {
  return since_seq === undefined && !since_offset ? undefined : { seq: since_seq ?? 0, offset: since_offset ?? 0 };
}
