import type { Goal } from '../../../goals/goal.ts';
import { criteriaOf, weakestProof } from '../../../goals/proof.ts';
import type { GoalScene, GoalsContent } from '../../protocol/scene.ts';
import type { WindowServices } from '../services.ts';
import { Block } from './block.ts';

const MAX_ENDED_GOALS = 20;
const MAX_STEPS = 50;
const MAX_DETAIL_LENGTH = 1500;

/** Every active goal and the last ended ones, newest first. */
export class GoalsBlock extends Block<WindowServices<'goals'>> {
  readonly view = 'goals';
  /** The person's choice. Without one, the newest and the active goals are unfolded. */
  readonly #unfolded = new Map<string, boolean>();

  content(): GoalsContent {
    const { goals } = this.services;
    const latest = goals.list(MAX_ENDED_GOALS).goals.reverse();
    const shown = [...latest.filter(({ end }) => !end), ...latest.filter(({ end }) => end)];
    return { view: this.view, goals: shown.map((goal) => this.#sceneOf(goal, goal === latest[0])) };
  }

  toggle(id: string): void {
    this.#unfolded.set(id, !this.content().goals.find((goal) => goal.id === id)?.details);
  }

  #sceneOf(goal: Goal, isNewest: boolean): GoalScene {
    const { id, start, steps, status, end, nextAction } = goal;
    const criteria = criteriaOf(goal);
    const first = Math.max(0, steps.length - MAX_STEPS);
    const details = () => ({
      criteria: criteria.map((criterion) => ({ ...criterion, detail: criterion.detail.slice(0, MAX_DETAIL_LENGTH) })),
      steps: steps
        .slice(first)
        .map(({ input, result }, index) => ({ step: first + index + 1, input, exitCode: result?.exitCode ?? null })),
    });
    return {
      id,
      objective: start.objective,
      status,
      reason: end?.reason ?? null,
      proof: weakestProof(criteria),
      checking: goal.isChecking,
      stepsUsed: steps.length,
      maxSteps: start.maxSteps,
      minutesLeft: end ? 0 : Math.ceil((start.deadlineAt - Date.now()) / 60_000),
      nextAction,
      details: (this.#unfolded.get(id) ?? (isNewest || !end)) ? details() : null,
    };
  }
}
