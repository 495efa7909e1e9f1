import type { JsonObject } from '../core/json.ts';
import { type CliContext, type CliDriver, waitsWithin } from './context.ts';
import { goalRun } from './goal-run.ts';
import { printJson, show, tell } from './print.ts';

/** Sends a command that may run a goal's checks, waits however long those take, and prints the last reply. */
async function withVerdict(command: string, of: string | undefined, args: JsonObject, context: CliContext) {
  const nextWait = waitsWithin(args.wait_ms);
  const options = { text: !context.json };
  let reply = await context.call(command, { ...args, wait_ms: nextWait() }, options);
  const isWaiting = () => of !== undefined && reply.checking === true && nextWait() > 0;
  if (isWaiting() && !context.json)
    tell(`The checks of goal ${reply.goal_id} are still running. Ctrl+C leaves them to it.`);
  while (isWaiting()) {
    const asked = { goal_id: reply.goal_id, client_id: args.client_id, of, wait_ms: nextWait() };
    reply = await context.call('goal.verdict', asked, options);
  }
  if (context.json) printJson(reply);
  else show({ text: String(reply.text), note: typeof reply.note === 'string' ? reply.note : undefined });
  return reply;
}

export const goalDrivers: Record<string, CliDriver> = {
  'goal.run': goalRun,
  async 'goal.start'(args, context) {
    await withVerdict('goal.start', 'start', args, context);
    return 0;
  },
  async 'goal.update'(args, context) {
    const ofAmendment = args.amend ? 'amendment' : undefined;
    await withVerdict('goal.update', args.status === 'completed' ? 'completion' : ofAmendment, args, context);
    return 0;
  },
  async 'goal.check'(args, context) {
    return (await withVerdict('goal.check', 'check', args, context)).passed === true ? 0 : 1;
  },
};
