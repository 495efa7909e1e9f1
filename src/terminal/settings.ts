import { z } from 'zod';

export const MIB = 1024 * 1024;

const duration = (usual: number) => z.number().positive().default(usual);

export const terminalSettings = {
  key: 'terminal',
  schema: z.object({
    shell: z.string().min(1).optional().describe('The shell of new sessions. Without it, `$SHELL`.'),
    fontFamily: z
      .string()
      .max(200)
      .default('')
      .describe('A font of this machine, in place of the one that Tiller brings.'),
    fontSize: z.number().min(6).max(48).default(13).describe('The text size of terminals and editors, in pixels.'),
    scrollback: z.int().min(0).max(100_000).default(10_000).describe('The lines that a block can scroll back through.'),
    cursor: z.enum(['block', 'bar', 'underline']).default('block').describe("The cursor's shape."),
    renderer: z
      .enum(['auto', 'webgl', 'dom'])
      .default('auto')
      .describe('auto is webgl where a graphics card does the work.'),
    maxSessions: z.int().min(1).default(200).describe('How many sessions may be live at once.'),
    outputMiB: z.number().min(1).default(256).describe('The output kept for each session. The oldest goes first.'),
    totalOutputMiB: z.number().min(1).default(1024).describe('The output kept for all sessions together.'),
    defaultIdleMinutes: duration(10).describe(
      'How long a default session may sit at its prompt after its client has gone.',
    ),
    idleHours: duration(24).describe('How long any other session may sit at its prompt after its client has gone.'),
    detachedMinutes: duration(10).describe("How long a block's shell may sit at its prompt once its window is lost."),
  }),
};

export type TerminalSettings = z.output<typeof terminalSettings.schema>;
