import { z } from 'zod';
import { DEFAULT_LIMITS } from './snapshots/limits.ts';

export const snapshotSettings = {
  key: 'snapshots',
  schema: z.object({
    enabled: z
      .boolean()
      .default(DEFAULT_LIMITS.enabled)
      .describe("Save the project before an agent's turns, goals and destructive commands."),
    keep: z.int().min(1).default(DEFAULT_LIMITS.keep).describe('How many snapshots of each kind a project keeps.'),
    maxMiB: z
      .number()
      .positive()
      .default(DEFAULT_LIMITS.maxMiB)
      .describe('How much a snapshot holds. Past it, the largest files and folders are left out.'),
  }),
};

export const copySettings = {
  key: 'copies',
  schema: z.object({
    setup: z
      .string()
      .default('')
      .describe("A shell line that each new copy runs, for what git doesn't carry. $TILLER_ROOT is the project."),
  }),
};
