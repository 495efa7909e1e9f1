import { z } from 'zod';

export const browserSettings = {
  key: 'browser',
  schema: z.object({
    path: z
      .string()
      .min(1)
      .optional()
      .describe('The Chrome, Chromium or Edge to use. Without it, the first one found.'),
    args: z.array(z.string()).default([]).describe('More flags for it, such as a proxy.'),
    maxSessions: z.int().min(1).default(16).describe('How many browsers may be open at once.'),
  }),
};
