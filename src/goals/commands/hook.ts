import { z } from 'zod';
import { commandsOf } from '../../command/command.ts';
import type { Keeper, Said } from '../keeper.ts';
import { goalId } from './shared.ts';

export const hook = commandsOf<{ keeper: Keeper }>()({
  name: 'goal.hook',
  summary: 'Take in what a hook says of a conversation, and answer with what its agent is to hear of its goal.',
  input: {
    event: z.enum(['work', 'prompt', 'leave', 'resume', 'compact', 'stop']),
    conversation: z.string().min(1).max(500),
    goal_id: goalId.optional(),
  },
  policy: {},
  handle({ event, conversation, goal_id }, { keeper, deadline }): Said | Promise<Said> {
    if (event === 'stop') return keeper.stopped(conversation, deadline);
    if (event === 'work') keeper.worked(conversation, goal_id);
    if (event === 'leave') keeper.release(conversation);
    if (event === 'prompt') keeper.prompted(conversation);
    if (event === 'resume') keeper.resumed(conversation);
    return keeper.brief(conversation);
  },
});
