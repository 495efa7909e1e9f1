import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigFolder } from '../core/config-folder.ts';
import { isFault, messageOf, TillerError } from '../core/errors.ts';
import { listFolder, makePrivateFolder } from '../core/files.ts';
import type { Logger } from '../core/logger.ts';
import { maskSecrets, secretValuesOf } from '../core/redaction/index.ts';
import type { Events } from '../events/events.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { AppWork } from './app-work.ts';
import type { FinalStatus, GoalStart } from './entries.ts';
import { Goal } from './goal.ts';
import { OwnSessions } from './own-sessions.ts';
import { PrivateStore } from './private-store.ts';
import { criteriaOf, damageOf, weakestProof } from './proof.ts';
import { CheckRuns } from './runs/check-runs.ts';
import { endCheckProcesses } from './runs/run-check.ts';
import { isCapture } from './trees/records.ts';
import { Trees } from './trees/trees.ts';
import { interruptWork, settleSteps } from './work.ts';

/** As many as a list shows. Older ones are read again when they are asked for. */
const ENDED_IN_MEMORY = 100;

const numberOf = (id: string) => Number(id.slice(1));
const byNumber = (a: Goal, b: Goal) => numberOf(a.id) - numberOf(b.id);

/** Every goal of this config folder, and the rules by which one moves on. */
export class Goals {
  readonly ownSessions: OwnSessions;
  readonly privateStore: PrivateStore;
  readonly trees: Trees;
  readonly runs: CheckRuns;
  /** Goals are opened when they are asked for. The active ones are opened at the start, for their deadlines. */
  readonly #opened = new Map<string, Goal>();
  /** What the log has been told of damaged goals, so that it is told once. */
  readonly #reported = new Set<string>();

  constructor(
    private readonly config: ConfigFolder,
    private readonly sessions: Sessions,
    readonly apps: AppWork,
    private readonly events: Events,
    private readonly logger: Logger,
  ) {
    this.privateStore = new PrivateStore(config.activeGoals);
    this.trees = new Trees(config, logger);
    const { privateStore, trees } = this;
    const complete = (goal: Goal) => this.finish(goal, 'completed', null);
    this.runs = new CheckRuns({
      privateStore,
      trees,
      apps,
      logger,
      complete,
      refresh: (goal) => this.#refresh(goal),
    });
    const isNeeded = ({ id }: Session) => [...this.#opened.values()].some((goal) => !goal.end && goal.sessions.has(id));
    this.ownSessions = new OwnSessions(isNeeded, logger);
    apps.keep(() => this.#citedOperations());
    for (const id of this.privateStore.goalIds()) {
      const { unfinishedChecks, end } = this.#openIfReadable(id) ?? {};
      if (unfinishedChecks) void endCheckProcesses(unfinishedChecks);
      if (end) this.privateStore.forget(id);
    }
  }

  get busy(): boolean {
    return [...this.#opened.values()].some(({ runs }) => runs.length > 0);
  }

  isAutonomous(id: string): boolean {
    const goal = this.#opened.get(id);
    return goal?.start.autonomy === 'autonomous' && !this.#hasEnded(goal);
  }

  get active(): Goal[] {
    return [...this.#opened.values()].filter((goal) => !this.#hasEnded(goal));
  }

  /** Every active goal and the last so many ended ones, oldest first. With a client id, only that client's goals. */
  list(endedCount: number, clientId?: string): { goals: Goal[]; unreadable: string[] } {
    const isMeant = (goal: Goal) => clientId === undefined || goal.start.clientId === clientId;
    const ended: Goal[] = [];
    const unreadable: string[] = [];
    for (const id of this.#ids().reverse()) {
      if (ended.length >= endedCount) break;
      const goal = this.#openIfReadable(id);
      if (!goal) unreadable.unshift(id);
      else if (isMeant(goal) && this.#refresh(goal).end) ended.push(goal);
    }
    return { goals: [...this.active.filter(isMeant), ...ended].sort(byNumber), unreadable };
  }

  get(id: string, clientId?: string): Goal {
    const goal = /^g\d{1,9}$/.test(id) ? this.#open(id) : undefined;
    if (goal && (clientId === undefined || goal.start.clientId === clientId)) return this.#refresh(goal);
    const whose = clientId === undefined ? '' : ` for client_id ${clientId}`;
    const message = `There is no goal ${id}${whose}. os_goal_status lists them.`;
    throw new TillerError('goal_not_found', message, { field: 'goal_id' });
  }

  create(start: GoalStart, env: Record<string, string>): Goal {
    const id = `g${numberOf(this.#ids().at(-1) ?? 'g0') + 1}`;
    makePrivateFolder(this.config.goals);
    const mask = (text: string) => maskSecrets(text, { known: secretValuesOf(env) });
    const criteria = this.privateStore
      .save(id, env, start.criteria)
      .map((each) => ({ ...each, text: mask(each.text) }));
    const goal = new Goal(id, this.#path(id), { ...start, objective: mask(start.objective), criteria });
    this.#opened.set(id, goal);
    this.announce('goal.start', goal);
    return goal;
  }

  finish(goal: Goal, status: FinalStatus, reason: string | null): void {
    settleSteps(goal, this.sessions);
    goal.record({ type: 'end', at: Math.min(Date.now(), goal.start.deadlineAt), status, reason });
    for (const { cancel } of goal.runs) cancel.abort();
    if (isCapture(goal.start.tree)) void this.trees.release(goal.start.tree);
    this.privateStore.forget(goal.id);
    this.announce('goal.end', goal);
    if (status === 'cancelled') interruptWork(goal, this.sessions);
  }

  /** Looks whether the files have changed since a goal's checks ran, and notes that in its `stale`. */
  async refreshStale(goal: Goal): Promise<void> {
    const { checked } = goal;
    const tree = isCapture(checked?.tree) && goal.checks.length > 0 ? checked.tree : undefined;
    const stale = tree && (await this.trees.isStale(tree));
    const committedAs =
      tree && stale === false ? await this.trees.laterCommitOf(tree).catch(() => undefined) : undefined;
    if (goal.checked === checked) Object.assign(goal, { stale, committedAs });
  }

  announce(kind: string, goal: Goal): void {
    const proof = weakestProof(criteriaOf(goal));
    this.events.emit(kind, { goal: goal.id, status: goal.status, proof, reason: goal.end?.reason ?? null });
  }

  /** Says that a backup was restored. That never replaces the file of an active goal, whose checks may be running. */
  reload(): void {
    for (const { id, end, runs } of this.#opened.values()) if (end && runs.length === 0) this.#opened.delete(id);
    for (const id of this.#ids()) this.#openIfReadable(id);
    for (const { id } of this.active) this.privateStore.adopt(id);
  }

  /** Called about once a second. */
  sweep(): void {
    const ended = [...this.#opened.values()].filter((goal) => this.#hasEnded(goal) && goal.runs.length === 0);
    for (const { id } of ended.sort(byNumber).slice(0, -ENDED_IN_MEMORY)) this.#opened.delete(id);
    void this.ownSessions.closeIdle();
  }

  async stop(): Promise<void> {
    const running = [...this.#opened.values()].flatMap(({ runs }) => runs);
    for (const { cancel } of running) cancel.abort();
    await Promise.all(running.map(({ done }) => done));
  }

  /** Takes in what has happened meanwhile: commands that ended, and the deadline. */
  #refresh(goal: Goal): Goal {
    settleSteps(goal, this.sessions);
    if (!goal.end && Date.now() >= goal.start.deadlineAt) this.finish(goal, 'blocked', 'timeout');
    return goal;
  }

  #hasEnded(goal: Goal): boolean {
    return (goal.end ?? this.#refresh(goal).end) !== undefined;
  }

  #citedOperations(): { active: string[]; ended: string[] } {
    const goals = this.#ids().flatMap((id) => this.#openIfReadable(id) ?? []);
    const citedBy = (hasEnded: boolean) =>
      goals.flatMap((goal) => (Boolean(goal.end) === hasEnded ? goal.citedOperations : []));
    return { active: citedBy(false), ended: citedBy(true) };
  }

  #ids(): string[] {
    const ids = listFolder(this.config.goals).flatMap((name) => /^(g[1-9]\d*)\.jsonl$/.exec(name)?.[1] ?? []);
    return ids.sort((a, b) => numberOf(a) - numberOf(b));
  }

  #open(id: string): Goal | undefined {
    if (this.#opened.has(id) || !existsSync(this.#path(id))) return this.#opened.get(id);
    try {
      const goal = new Goal(id, this.#path(id));
      this.#opened.set(id, goal);
      this.#report(id, damageOf(goal));
      return goal;
    } catch (error) {
      this.#report(id, messageOf(error));
      throw error;
    }
  }

  #openIfReadable(id: string): Goal | undefined {
    try {
      return this.#open(id);
    } catch (error) {
      if (isFault(error)) this.logger.error(`opening goal ${id}, which is left as it is`, error);
      return undefined;
    }
  }

  #report(id: string, damage: string | undefined): void {
    const line = `goal ${id}: ${damage}`;
    if (!damage || this.#reported.has(line)) return;
    this.#reported.add(line);
    this.logger.info(line);
  }

  #path(id: string): string {
    return join(this.config.goals, `${id}.jsonl`);
  }
}
