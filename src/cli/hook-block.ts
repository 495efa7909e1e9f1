import type { HookPayload } from '../agents/hooks/payload.ts';
import { BLOCK_VARIABLE } from '../core/caller.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { findRuntime } from '../mailbox/launch.ts';
import { findCodex, isDaemon } from '../process/codex.ts';
import type { CliContext } from './context.ts';

/** Enough of a prompt to know it on a screen. */
const PROMPT_END_LENGTH = 300;

/** Only Codex numbers its turns, and outside a turn the name of its transcript tells. */
const isFromCodex = (payload: HookPayload) =>
  payload.text('turn_id') !== undefined || /\/rollout-[^/]+$/.test(payload.text('transcript_path') ?? '');

/**
 * Codex's daemon gives every hook the block of the terminal that the daemon was started in. This puts the
 * conversation's own in its place, for all that the hook goes on to do. Resolves with whether the hook is the daemon's.
 */
export async function correctBlock(payload: HookPayload, context: CliContext, limitMs: number): Promise<boolean> {
  if (!isFromCodex(payload) || !isDaemon(findCodex())) return false;
  delete process.env[BLOCK_VARIABLE];
  delete process.env.TILLER_RUN;
  if (!findRuntime(context.config)) return true;
  const prompt = payload.text('prompt');
  const question = {
    session: payload.text('session_id'),
    beginsTurn: prompt !== undefined || payload.text('hook_event_name') === 'SessionStart',
    cwd: payload.text('cwd'),
    prompt: prompt && maskKeys(prompt).slice(-PROMPT_END_LENGTH),
  };
  try {
    const { block } = await context.call('agent.locate', question, { signal: AbortSignal.timeout(limitMs) });
    if (block) process.env[BLOCK_VARIABLE] = String(block);
  } catch {
    // No block is better than another conversation's.
  }
  return true;
}
