import { z } from 'zod';

// The documented fields of the replies that the demo relies on.

export const anything = z.unknown();

export const failure = z.object({ error: z.string(), message: z.string() });

export const openedWindow = z.object({ headless: z.boolean(), activeBlock: z.int() });

export const actionOutcome = z.object({ block: z.int().optional(), note: z.string().optional() });

export const blockText = z.object({ text: z.string() });

export const windowState = z.object({
  tabs: z.array(z.object({ blocks: z.array(z.object({ id: z.int(), session: z.string().nullish() })) })),
});

export const sessionStatus = z.object({ ports: z.array(z.int()) });

export const cursor = z.object({ next_seq: z.int(), next_offset: z.int() });

export const output = z.object({ output: z.string() });

export const commandResult = output.extend({ exit_code: z.int().nullable() });

export const goal = z.object({
  goal_id: z.string(),
  status: z.string(),
  proof: z.string(),
  checking: z.boolean().optional(),
  criteria: z.array(z.object({ text: z.string(), proof: z.string(), detail: z.string().nullish() })),
});

export type GoalReply = z.output<typeof goal>;

export const picture = z.object({ path: z.string() });
