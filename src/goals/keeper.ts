import type { Deadline } from '../core/deadline.ts';
import type { Goal } from './goal.ts';
import type { Goals } from './goals.ts';
import { MAX_IDLE_RETURNS, Progress } from './progress.ts';
import { standingOf } from './reminders.ts';

/** A client gives the stop hook 10 s in all. */
const SNAPSHOT_MS = 4000;
const OUTPUT_LENGTH = 2000;

/** An owner that is at work on its goal, and so is sent back when it stops. */
interface Hold {
  progress: Progress;
  /** Its client died in the middle of the turn, so the prompt that resumes it carries that turn on. */
  isResumed?: boolean;
}

/** `text` is for the agent, and `notice` for the person. */
export interface Said {
  text?: string | undefined;
  notice?: string | undefined;
}

/**
 * Keeps a conversation at its autonomous goal, by what the client's hooks tell. The owner is in the journal, and holds
 * are in memory alone: a runtime that may have missed an interrupt holds nobody.
 */
export class Keeper {
  readonly #holds = new WeakMap<Goal, Hold>();

  constructor(private readonly goals: Goals) {}

  /** A conversation that works on a goal owns it, unless another one is at it. */
  worked(conversation: string, goalId: string | undefined): void {
    const goal = this.goals.active.find(({ id }) => id === goalId);
    if (!goal || this.#holds.has(goal)) return;
    if (goal.owner !== conversation) goal.record({ type: 'owner', conversation });
    this.#holds.set(goal, { progress: new Progress() });
  }

  /** The person has interrupted the conversation, or left it. */
  release(conversation: string): void {
    for (const goal of this.#ownedBy(conversation)) this.#holds.delete(goal);
  }

  /** Not every client reports an interrupt, so any prompt of the person's counts as one. */
  prompted(conversation: string): void {
    for (const goal of this.#ownedBy(conversation)) {
      if (this.#holds.get(goal)?.isResumed) this.#holds.set(goal, { progress: new Progress() });
      else this.#holds.delete(goal);
    }
  }

  resumed(conversation: string): void {
    for (const goal of this.#ownedBy(conversation)) Object.assign(this.#holds.get(goal) ?? {}, { isResumed: true });
  }

  /** Facts and not orders, like the rest of the brief. */
  brief(conversation: string): Said {
    const goal = this.#ownedBy(conversation).at(-1);
    if (!goal) return {};
    const { id, steps, start } = goal;
    const lines = [
      `This conversation owns Tiller's goal ${id}, which is active and has used ${steps.length} of ${start.maxSteps} steps.`,
      standingOf(goal, 0),
      `Its steps are calls of os_run with goal_id ${id}, os_goal_status shows it, and os_goal_update ends it.`,
    ];
    return { text: lines.join('\n') };
  }

  /** With `text`, the agent is sent back. */
  async stopped(conversation: string, deadline: Deadline): Promise<Said> {
    const goal = this.#ownedBy(conversation).findLast(
      (each) => this.#holds.has(each) && !each.isRun && this.goals.isAutonomous(each.id),
    );
    if (!goal) return {};
    const { id, steps, start } = goal;
    const letGo = (why: string) => {
      this.#holds.delete(goal);
      return { notice: `Tiller: goal ${id} is not finished, and the agent isn't sent back to it, because ${why}.` };
    };
    if (steps.length >= start.maxSteps) return letGo(`its ${start.maxSteps} steps are used up`);
    const capturing = start.root ? this.goals.trees.capture(start.root, `A stop in goal ${id}`) : undefined;
    const files = capturing && (await deadline.tryWithin(SNAPSHOT_MS, capturing));
    // The person may have interrupted meanwhile.
    const hold = this.#holds.get(goal);
    if (!hold || goal.end) return {};
    if (!hold.progress.isWorthAnotherReturn(goal, files))
      return letGo(`${MAX_IDLE_RETURNS} returns brought no progress`);
    const next = goal.isChecking
      ? 'Its checks are running. Wait for them with os_goal_status.'
      : "Go on, and then set it to completed with os_goal_update. If it can't be done without the person, set it to blocked and say why.";
    return { text: `Tiller's goal ${id} is still active.\n${standingOf(goal, OUTPUT_LENGTH)}\n${next}` };
  }

  #ownedBy(conversation: string): Goal[] {
    return this.goals.active.filter(({ owner }) => owner === conversation);
  }
}
