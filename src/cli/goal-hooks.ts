// The hooks' part in keeping an agent at its goal. `goals/keeper.ts` decides.
import { goalWorkedOn, isPersonsPrompt } from '../agents/hooks/goal-work.ts';
import type { HookPayload } from '../agents/hooks/payload.ts';
import { listFolder } from '../core/files.ts';
import type { JsonObject } from '../core/json.ts';
import { findRuntime } from '../mailbox/launch.ts';
import type { CliContext } from './context.ts';
import { printJson } from './print.ts';

/** Clients give a hook 10 s. */
const ANSWER_MS = 6000;

const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** With no active goal this costs one look at a folder. A helper's calls and stops are not its conversation's. */
async function ask(context: CliContext, payload: HookPayload, event: string, goal_id?: string): Promise<JsonObject> {
  const { config } = context;
  const conversation = payload.text('session_id');
  try {
    if (!conversation || payload.text('agent_id') || listFolder(config.activeGoals).length === 0) return {};
    // A conversation may be resumed after a restart of the machine.
    if (event !== 'resume' && !findRuntime(config)) return {};
    return await context.call(
      'goal.hook',
      { event, conversation, goal_id },
      { signal: AbortSignal.timeout(ANSWER_MS) },
    );
  } catch {
    return {};
  }
}

/** The conversation's goal, for a session that goes on from an earlier one. */
export async function restateGoal(context: CliContext, payload: HookPayload): Promise<string> {
  const source = payload.text('source');
  const { text } = source === 'resume' || source === 'compact' ? await ask(context, payload, source) : { text: '' };
  return text ? `\n${text}\n` : '';
}

export async function notePrompt(context: CliContext, payload: HookPayload): Promise<void> {
  if (!isPersonsPrompt(payload.text('prompt') ?? '')) return;
  const text = textOf((await ask(context, payload, 'prompt')).text);
  const answer = text && payload.dialect.promptContext?.(text);
  if (answer) printJson(answer);
}

/** Resolves with whether the agent was sent back, so that its turn goes on. */
export async function noteForGoal(context: CliContext, payload: HookPayload, kind: string): Promise<boolean> {
  const worked = kind === 'tool' ? goalWorkedOn(payload) : undefined;
  if (worked) await ask(context, payload, 'work', worked);
  if (kind === 'interrupted' || kind === 'ended') await ask(context, payload, 'leave');
  if (kind !== 'done') return false;
  const { text, notice } = await ask(context, payload, 'stop');
  if (text) printJson({ decision: 'block', reason: text });
  else if (notice) printJson({ systemMessage: notice });
  return Boolean(text);
}
