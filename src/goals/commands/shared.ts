import { z } from 'zod';
import { commandsOf } from '../../command/command.ts';
import { MAX_WAIT_MS } from '../../core/deadline.ts';
import type { DefaultSessions } from '../../terminal/defaults.ts';
import type { Sessions } from '../../terminal/sessions.ts';
import type { Goals } from '../goals.ts';

export interface Services {
  goals: Goals;
  sessions: Sessions;
  defaultSessions: DefaultSessions;
}

export const define = commandsOf<Services>();

export const goalId = z.string().min(1).max(200);
export const waitMs = z.int().min(0).default(MAX_WAIT_MS).describe('How long to wait for checks.');

export const allow = z
  .array(z.string().trim().min(1, 'must not be empty').max(200))
  .max(100)
  .optional()
  .describe(
    "What its steps may do unasked: a command's first words, such as 'npm publish', or a kind, such as irreversible.",
  );
