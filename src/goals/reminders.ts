// What an agent is told of its goal when it has stopped too soon, or may have forgotten it.
import type { Goal } from './goal.ts';
import { criteriaOf, unexplainedChanges, unprovenCriteria } from './proof.ts';

const MAX_LISTED = 10;
const MAX_LINE_LENGTH = 300;

const startOf = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);
const endOf = (text: string, length: number) => (text.length > length ? `…${text.slice(-length)}` : text);

function listed(title: string, items: readonly string[]): string[] {
  const more = items.length > MAX_LISTED ? [`… and ${items.length - MAX_LISTED} more`] : [];
  return items.length > 0 ? [title, ...items.slice(0, MAX_LISTED), ...more] : [];
}

/** The lines that say what keeps a goal from being completed. The failing checks share `outputLength` characters. */
export function obstaclesOf(goal: Goal, outputLength: number): string[] {
  const unproven = unprovenCriteria(goal);
  const share = Math.floor(outputLength / Math.min(unproven.length, MAX_LISTED));
  const criteria = criteriaOf(goal).flatMap(({ text, detail }, index) => {
    const [verdict = '', ...output] = detail.split('\n');
    const parts = verdict.includes(`\`${text}\``) ? [verdict] : [text, verdict];
    const head = `${index}. ${parts.map((part) => startOf(part, MAX_LINE_LENGTH)).join(': ')}`;
    const shown = output.length > 0 && share > 0 ? `\n${endOf(output.join('\n'), share).replace(/^/gm, '    ')}` : '';
    return unproven.includes(index) ? head + shown : [];
  });
  const changes = unexplainedChanges(goal).map(({ path, why }) =>
    startOf(`- ${path ? `${path}: ` : ''}${why}`, MAX_LINE_LENGTH),
  );
  return [
    ...listed('Not yet proven:', criteria),
    ...listed('What the checks rest on has been altered:', changes),
    ...(goal.nextAction ? [`next_action: ${startOf(goal.nextAction, 1000)}`] : []),
  ];
}

/** Clients cap a hook's text at about 10,000 characters. */
export function standingOf(goal: Goal, outputLength: number): string {
  const lines = [`Objective: ${startOf(goal.start.objective, 2000)}`, ...obstaclesOf(goal, outputLength)];
  return startOf(lines.join('\n'), 8000);
}
