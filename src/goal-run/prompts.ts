import type { Goal } from '../goals/goal.ts';
import { obstaclesOf } from '../goals/reminders.ts';

const OUTPUT_LENGTH = 8000;
const MAX_CHECK_LENGTH = 200;

/** Every prompt stands by itself, since not every agent can resume. None begins with the person's text, which may look like a command. */
function promptOf(goal: Goal, opening: string, middle: string[]): string {
  return [
    `${opening}\n\nObjective: ${goal.start.objective}`,
    middle.join('\n'),
    `Nobody is here to answer questions. Edit the project's files, and run commands with Tiller's os_run and goal_id ${goal.id}. ` +
      "Whatever can't be undone waits for the person: after approval_pending, do other work or call again. " +
      'When the work is done, end your turn: Tiller then runs the checks. Do not start, amend or complete a goal for that.',
    'Add tests as you see fit, but leave the existing ones, and how they are run, as they are. If one has to change, call ' +
      'os_goal_update with status completed and your reason: the proof is then altered, not verified. ' +
      "If the work can't be done, call it with status blocked and your reason.\n",
  ].join('\n\n');
}

export function firstPrompt(goal: Goal): string {
  const checks = goal.criteria.map(
    ({ text, check }) => `- ${text.slice(0, MAX_CHECK_LENGTH)} (${check?.baseline?.problem ? 'fails' : 'passes'} now)`,
  );
  return promptOf(goal, `Work on Tiller's goal ${goal.id}.`, ['These checks must pass:', ...checks]);
}

export function returnPrompt(goal: Goal): string {
  const opening = `Tiller ran the checks of goal ${goal.id}, and it is not verified yet. Go on.`;
  return promptOf(goal, opening, obstaclesOf(goal, OUTPUT_LENGTH));
}

export function nothingDonePrompt(goal: Goal): string {
  return promptOf(goal, `Tiller's goal ${goal.id} is not done yet. Go on.`, [
    'No file has changed, and the checks passed before you began, so they show nothing of the objective. ' +
      'If it needs no change, call os_goal_update with status completed.',
  ]);
}
