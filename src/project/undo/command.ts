import { join, resolve } from 'node:path';
import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import { commandsOf } from '../../command/command.ts';
import { currentEnvironment } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { TillerError } from '../../core/errors.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import type { Events } from '../../events/events.ts';
import { readableName } from '../names.ts';
import { applyPlan } from './apply.ts';
import { History } from './history.ts';
import { whenSettled } from './outcome.ts';
import { type Plan, planLatest, planUndo } from './plan.ts';
import type { Point } from './records.ts';
import { presentUndo, replyFor } from './reply.ts';
import { nameIn } from './versions.ts';

/** Two undos at once would both pick the same point. */
const queue = new SerialQueue();

export const undoCommand = commandsOf<{ config: ConfigFolder; events: Events }>()({
  name: 'undo',
  summary:
    "Show what an agent's last destructive command, turn or goal changed, and with --confirm put those files back.",
  details:
    'It leaves what you or another agent changed, and names a file that both changed. Each further undo goes one step further back, and prints how to undo it in turn. It needs no window.',
  effect: 'destroys',
  startsProcess: true,
  input: {
    id: z
      .string()
      .min(1)
      .max(200)
      .optional()
      .describe('A goal, or the snapshot of a command, turn or undo. Default: the latest.'),
    paths: z
      .array(z.string().min(1).max(4096))
      .min(1)
      .max(1000)
      .optional()
      .describe('Put back only these files or folders, whoever has changed them since.'),
    confirm: z.boolean().optional().describe('Put the files back. Without it, nothing is changed.'),
  },
  cli: {
    positionals: ['id', 'paths'],
    examples: ['tiller undo', 'tiller undo --confirm', 'tiller undo mfy3k2a1 src/cart.ts --confirm'],
  },
  // Only the plan tells which files would be written, so the handler has those judged.
  policy: { reads: ['paths'] },
  handle: ({ id, paths, confirm }, call) =>
    queue.run(call.deadline, async () => {
      const { config, events, caller } = call;
      await whenSettled();
      const history = History.around(config, realPath(caller.cwd), caller.env ?? currentEnvironment());
      const absolute = paths?.map((path) => realPath(resolve(caller.cwd, path), false));
      const plan = id === undefined ? await planLatest(history) : await planById(history, id, absolute);
      if (!plan) return { files: 0, note: `There is nothing to undo in ${history.root}.` };
      if (!confirm) return replyFor(plan, { paths });
      if (caller.origin === 'agent') await judge(plan, config, call);
      const undo = await applyPlan(history, plan, paths !== undefined);
      const reply = replyFor(plan, { undo });
      const { project: cwd, label: prompt } = plan.point;
      events.emit('snapshot.restored', { id: plan.point.id, cwd, prompt, files: reply.files, undo });
      return reply;
    }),
  present: presentUndo,
});

function planById(history: History, id: string, paths: readonly string[] | undefined): Promise<Plan> {
  const isMeant = (each: Point) => each.id === id || (each.kind === 'goal' && each.agent.goal === id);
  const point = history.pointsAfter().findLast(isMeant);
  if (point) {
    const names = paths?.map((path) => nameIn(point.project, path));
    return planUndo(history, point, names);
  }
  const message = `${history.root} has no command, turn, goal or undo with the id ${id.slice(0, 40)}. \`tiller undo\` shows the latest, and \`tiller snapshots restore\` takes any snapshot.`;
  throw new TillerError('snapshot_not_found', message);
}

/** An agent's undo is a risk like a restore, and stays inside its fence. */
async function judge({ point, steps }: Plan, config: ConfigFolder, call: Call): Promise<void> {
  const { project, id } = point;
  const own = realPath(config.path);
  const paths = steps.map(({ name }) => join(project, readableName(name)));
  for (const path of [project, ...paths.filter((each) => !isWithin(each, project) || isWithin(each, own))])
    await call.guard.judgeChange({ type: 'write', path }, call);
  await call.guard.judgeChange({ type: 'discard', path: project, what: `undo ${id}` }, call);
}
