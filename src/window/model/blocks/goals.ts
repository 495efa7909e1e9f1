import type { Goal } from '../../../goals/goal.ts';
import { type Report, reportOf } from '../../../goals/report/facts.ts';
import type { GoalDetails } from '../../protocol/goal-details.ts';
import type { GoalScene, GoalsContent } from '../../protocol/scene.ts';
import type { WindowServices } from '../services.ts';
import { Block } from './block.ts';

const MAX_ENDED_GOALS = 20;
const MAX_ROWS = 50;
const LOOK_EVERY_MS = 3000;
const MAX_DETAIL_LENGTH = 1500;

/** Every active goal and the last ended ones, newest first. */
export class GoalsBlock extends Block<WindowServices<'goals'>> {
  readonly view = 'goals';
  /** The person's choice. Without one, the newest and the active goals are unfolded. */
  readonly #unfolded = new Map<string, boolean>();
  #nextLookAt = 0;
  #looking = Promise.resolve();

  content(): GoalsContent {
    return { view: this.view, goals: this.#shown().map(({ goal, isUnfolded }) => sceneOf(goal, isUnfolded)) };
  }

  toggle(id: string): void {
    this.#unfolded.set(id, !this.#shown().find(({ goal }) => goal.id === id)?.isUnfolded);
  }

  /** Looks for stale proofs among the goals that are unfolded. That reads their projects, so it isn't done each second. */
  override refresh(): void {
    if (Date.now() < this.#nextLookAt) return;
    this.#nextLookAt = Number.POSITIVE_INFINITY;
    const { goals } = this.services;
    const looks = this.#shown().map(async ({ goal, isUnfolded }) => {
      const { stale } = goal;
      if (isUnfolded) await goals.refreshStale(goal);
      if (goal.stale !== stale) this.changed();
    });
    this.#looking = Promise.allSettled(looks).then(() => {
      this.#nextLookAt = Date.now() + LOOK_EVERY_MS;
    });
  }

  override settled(): Promise<void> {
    return this.#looking;
  }

  #shown() {
    const latest = this.services.goals.list(MAX_ENDED_GOALS).goals.reverse();
    return [...latest.filter(({ end }) => !end), ...latest.filter(({ end }) => end)].map((goal) => ({
      goal,
      isUnfolded: this.#unfolded.get(goal.id) ?? (goal === latest[0] || !goal.end),
    }));
  }
}

function sceneOf(goal: Goal, isUnfolded: boolean): GoalScene {
  const report = reportOf(goal);
  const { id, objective, status, reason, proof, maxSteps, nextAction } = report;
  return {
    ...{ id, objective, status, reason, proof, maxSteps, nextAction },
    checking: goal.isChecking,
    stale: Boolean(goal.stale),
    stepsUsed: report.steps.length,
    minutesLeft: goal.end ? 0 : Math.ceil((goal.start.deadlineAt - Date.now()) / 60_000),
    details: isUnfolded ? detailsOf(report) : null,
  };
}

function detailsOf({ source, remarks, altered, criteria, diffstat, steps }: Report): GoalDetails {
  return {
    source,
    remarks,
    altered: altered.slice(0, MAX_ROWS),
    criteria: criteria.map(({ text, proof, detail, outcomes, without, amendments }) => ({
      ...{ text, proof, outcomes, without, amendments },
      detail: detail.slice(0, MAX_DETAIL_LENGTH),
    })),
    diffstat: diffstat && { ...diffstat, stats: diffstat.stats.slice(0, MAX_ROWS) },
    steps: steps.slice(-MAX_ROWS),
  };
}
