import * as z from 'zod';
import { strictest } from './strictest.ts';

export const guardSettings = {
  key: 'guard',
  schema: z.object({
    fence: z.boolean().default(true).describe("Refuse an agent's writes and deletions outside the project."),
    neverDelete: z.boolean().default(false).describe('Refuse its deletions, and git commands that discard work.'),
    keys: z.boolean().default(true).describe("Refuse to write a key to a file that git doesn't ignore."),
    allow: z
      .array(z.string().regex(/^[/~]/, 'must start with / or ~'))
      .default([])
      .describe('More paths that it may write to.'),
  }),
  revise: strictest,
};

export type GuardSettings = z.output<typeof guardSettings.schema>;
