import { join } from 'node:path';
import { z } from 'zod';
import { commandsOf } from '../command/command.ts';
import { currentEnvironment } from '../core/caller.ts';
import { Deadline } from '../core/deadline.ts';
import { missingArgument } from '../core/errors.ts';
import { realPath } from '../core/paths.ts';
import { chooseAgent } from './agent.ts';
import { type RunServices, runInput } from './request.ts';
import { NO_LIMIT_MS } from './run.ts';
import type { GoalRuns } from './runs.ts';

const define = commandsOf<RunServices & { goalRuns: GoalRuns }>();

const runId = z.string().max(100);

const run = define({
  name: 'goal.run',
  summary: 'Have an agent work, headless, until Tiller has verified your checks.',
  startsProcess: true,
  input: runInput,
  personsArguments: ['allow'],
  cli: {
    positionals: ['objective'],
    details:
      "The agent may edit the project and use Tiller's tools, and is sent back with whatever fails. Progress goes to standard " +
      'error and the report to standard output. It exits with 0 only for verified. Ctrl+C stops the agent and keeps its work.',
    shorthands: [
      { name: 'check', argument: 'checks', item: { command: '$' }, description: 'Adds a command that must succeed.' },
    ],
    examples: [
      "tiller goal run 'Make the cart count quantities' --check 'npm test'",
      "tiller goal run 'Make the tests pass' --check 'npm test' --protect 'data/*.csv' --agent codex --copy",
    ],
  },
  policy: {
    shell: ['checks.command'],
    shellRepeats: true,
    stored: ['objective'],
    reads: ['protect'],
    isAutonomous: () => true,
    // The agent may write any file here, so this folder must be inside its starter's fence.
    changes: (_, { caller }) => [{ type: 'write', path: join(realPath(caller.cwd), 'a file') }],
  },
  handle(args, context) {
    const { goalRuns, preferences, caller } = context;
    if (!args.checks?.length) throw missingArgument('--check');
    const place = { cwd: caller.cwd, env: caller.env ?? currentEnvironment() };
    const agent = chooseAgent(preferences.agents, args.agent, place);
    return { run_id: goalRuns.begin(args, agent, context) };
  },
});

/** The command line waits here from first to last, so that the run ends with it even while it prints. */
const hold = define({
  name: 'goal.hold',
  summary: 'Wait until a run has ended, and end it if the caller goes.',
  input: { run_id: runId },
  policy: {},
  async handle({ run_id }, { goalRuns, deadline }) {
    const run = goalRuns.get(run_id);
    try {
      // A run outlasts any request's time limit. Only the caller's going ends it.
      await new Deadline(NO_LIMIT_MS, deadline.signal).race(run.done);
    } catch (error) {
      run.cancel();
      void run.done.then(() => goalRuns.forget(run_id));
      throw error;
    }
  },
});

const follow = define({
  name: 'goal.follow',
  summary: 'Wait for what a run has to show, or for its outcome.',
  input: { run_id: runId, stop: z.boolean().optional() },
  policy: {},
  async handle({ run_id, stop }, { goalRuns, deadline }) {
    const run = goalRuns.get(run_id);
    if (stop) return run.cancel();
    const { feed } = run;
    await deadline.until(feed.changed.subscribe, () => feed.hasNews || run.outcome !== undefined);
    if (run.outcome) goalRuns.forget(run_id);
    return { shown: feed.take(), outcome: run.outcome };
  },
});

export const goalRunCommands = [run, hold, follow];
