import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import type { Deadline } from '../core/deadline.ts';
import { Emitter } from '../core/emitter.ts';
import { TillerError } from '../core/errors.ts';
import { listFolder, PRIVATE_FOLDER } from '../core/files.ts';
import type { Logger } from '../core/logger.ts';
import { maskKeys } from '../core/secrets.ts';
import type { Events } from '../events/events.ts';
import { isFolder } from '../process/programs.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { AppWork } from './app-work.ts';
import { type CheckPlace, endCheckProcesses, runCheck } from './check.ts';
import { Environments } from './environments.ts';
import { type CheckResult, type FinalStatus, Goal, type GoalStart } from './goal.ts';
import { criteriaOf, unprovenCriteria, weakestProof } from './proof.ts';
import { settleSteps } from './work.ts';

const MAX_STEP_INPUT_LENGTH = 500;

/** As many as a list shows. Older ones are read again when they are asked for. */
const ENDED_IN_MEMORY = 100;

export const byNumber = (a: Goal, b: Goal) => Number(a.id.slice(1)) - Number(b.id.slice(1));

/** Every goal of this config folder, and the rules by which one moves on. */
export class Goals {
  /** Goals are opened when they are asked for. The active ones are opened at the start, for their deadlines. */
  readonly #opened = new Map<string, Goal>();
  readonly #environments: Environments;
  readonly #checking = new Map<Goal, { cancel: AbortController; done: Promise<void> }>();
  readonly #verdict = new Emitter();

  constructor(
    private readonly config: ConfigFolder,
    private readonly sessions: Sessions,
    readonly apps: AppWork,
    private readonly events: Events,
    private readonly logger: Logger,
  ) {
    this.#environments = new Environments(join(config.data, 'goals'));
    for (const id of this.#environments.goalIds()) {
      const marker = this.#openIfReadable(id)?.unfinishedChecks;
      if (marker) void endCheckProcesses(marker);
    }
  }

  get busy(): boolean {
    return this.#checking.size > 0;
  }

  get active(): Goal[] {
    return [...this.#opened.values()].filter((goal) => !goal.end && !this.refresh(goal).end);
  }

  /** The last so many, oldest first. With a client id, only that client's goals. */
  latest(count: number, clientId?: string): Goal[] {
    const goals: Goal[] = [];
    for (const number of this.#numbers().reverse()) {
      if (goals.length >= count) break;
      const goal = this.#openIfReadable(`g${number}`);
      if (goal && (clientId === undefined || goal.start.clientId === clientId)) goals.unshift(this.refresh(goal));
    }
    return goals;
  }

  get(id: string, clientId: string | undefined): Goal {
    const goal = /^g\d{1,9}$/.test(id) ? this.#open(id) : undefined;
    if (goal && (clientId === undefined || goal.start.clientId === clientId)) return this.refresh(goal);
    const whose = clientId === undefined ? '' : ` for client_id ${clientId}`;
    throw new TillerError('goal_not_found', `There is no goal ${id}${whose}. os_goal_status lists them.`, {
      field: 'goal_id',
    });
  }

  create(start: GoalStart, env: Record<string, string>): Goal {
    const id = `g${(this.#numbers().at(-1) ?? 0) + 1}`;
    mkdirSync(this.config.goals, { recursive: true, mode: PRIVATE_FOLDER });
    this.#environments.save(id, env);
    const goal = Goal.create(id, this.#path(id), start);
    this.#opened.set(id, goal);
    this.#announce('goal.start', goal);
    return goal;
  }

  /** Takes in what has happened meanwhile: commands that ended, and the deadline. */
  refresh(goal: Goal): Goal {
    settleSteps(goal, this.sessions);
    if (!goal.end && Date.now() >= goal.start.deadlineAt) this.finish(goal, 'blocked', 'timeout');
    return goal;
  }

  assertActive(goal: Goal): void {
    const { end } = this.refresh(goal);
    if (!end) return;
    const why = end.reason ? ` (${end.reason})` : '';
    throw new TillerError(
      'goal_not_active',
      `Goal ${goal.id} is ${end.status}${why}, which is final. Nothing was done. Tell the person how far it got, and start another goal only if they want that.`,
      { goal_id: goal.id, status: end.status, reason: end.reason },
    );
  }

  /** Throws unless the goal may take another step. The step past its budget is what blocks it. */
  assertMayStep(goal: Goal): void {
    if (this.isChecking(goal) && !this.refresh(goal).end) {
      const message = `The checks of goal ${goal.id} are running, and input now could change their result. Wait with os_goal_status.`;
      throw new TillerError('goal_checking', message, { goal_id: goal.id });
    }
    if (goal.steps.length >= goal.start.maxSteps && !this.refresh(goal).end) this.finish(goal, 'blocked', 'max_steps');
    this.assertActive(goal);
  }

  recordStep(goal: Goal, session: Session, input: string, startsCommand: boolean): void {
    this.assertMayStep(goal);
    const commandNumber = startsCommand ? (session.transcript.history.latest?.number ?? 0) + 1 : null;
    const masked = maskKeys(input);
    const shown = masked.length > MAX_STEP_INPUT_LENGTH ? `${masked.slice(0, MAX_STEP_INPUT_LENGTH)}…` : masked;
    goal.record({ type: 'step', at: Date.now(), sessionId: session.id, input: shown, commandNumber });
    this.#announce('goal.step', goal);
  }

  /** A goal outlives its shell, so when that has gone it gets another, in the folder where the last one was. */
  rebind(goal: Goal, caller: Caller): Session {
    const { shell, cwd, startedIn, clientId } = goal.start;
    const folder = [this.sessions.find(goal.sessionId)?.cwd, cwd].find((path) => path && isFolder(path)) ?? cwd;
    const env = this.#environmentOf(goal, caller);
    const session = this.sessions.create(
      { shell, cwd: folder, startedIn, client_id: clientId ?? undefined },
      { ...caller, env },
    );
    goal.record({ type: 'bind', sessionId: session.id });
    return session;
  }

  finish(goal: Goal, status: FinalStatus, reason: string | null): void {
    settleSteps(goal, this.sessions);
    goal.record({ type: 'end', at: Math.min(Date.now(), goal.start.deadlineAt), status, reason });
    this.#checking.get(goal)?.cancel.abort();
    this.#environments.forget(goal.id);
    this.#announce('goal.end', goal);
    const { shell } = this.sessions.find(goal.sessionId) ?? {};
    // At an idle prompt there is nothing to interrupt but a line that the person may be typing.
    if (status === 'cancelled' && shell && shell.state !== 'idle') shell.type('\x03', 'agent');
  }

  isChecking(goal: Goal): boolean {
    return this.#checking.has(goal) && !goal.end;
  }

  /** Runs every check afresh, and completes the goal if all is proven. The run doesn't depend on its caller staying. */
  beginChecks(goal: Goal, caller: Caller): void {
    if (this.#checking.has(goal)) return;
    const cancel = new AbortController();
    const marker = crypto.randomUUID();
    goal.record({ type: 'checking', marker });
    const done = this.#runChecks(
      goal,
      { cwd: goal.start.cwd, env: this.#environmentOf(goal, caller), marker },
      cancel.signal,
    )
      .catch((error) => void (cancel.signal.aborted || this.logger.error(`checking goal ${goal.id}`, error)))
      .finally(() => {
        this.#checking.delete(goal);
        this.#verdict.fire();
      });
    this.#checking.set(goal, { cancel, done });
  }

  async waitForVerdict(goal: Goal, deadline: Deadline): Promise<void> {
    await deadline.until(this.#verdict.subscribe, () => !this.isChecking(goal));
  }

  /** Says that the goals' files were replaced. */
  reload(): void {
    this.#opened.clear();
    for (const number of this.#numbers()) this.#openIfReadable(`g${number}`);
  }

  /** Called about once a second. */
  tidy(): void {
    for (const goal of this.#opened.values()) if (!goal.end) this.refresh(goal);
    const ended = [...this.#opened.values()].filter((goal) => goal.end && !this.isChecking(goal));
    for (const { id } of ended.sort(byNumber).slice(0, -ENDED_IN_MEMORY)) this.#opened.delete(id);
  }

  async stop(): Promise<void> {
    const running = [...this.#checking.values()];
    for (const { cancel } of running) cancel.abort();
    await Promise.all(running.map(({ done }) => done));
  }

  async #runChecks(goal: Goal, place: CheckPlace, signal: AbortSignal): Promise<void> {
    const results: CheckResult[] = [];
    for (const [criterion, { check }] of goal.start.criteria.entries()) {
      if (!check) continue;
      const startedAt = Date.now();
      const outcome =
        'script' in check
          ? await this.apps.runScript(check.script, place, signal)
          : await runCheck(check, place, signal);
      results.push({ criterion, exitCode: null, ...outcome, durationMs: Date.now() - startedAt });
    }
    if (this.refresh(goal).end) return;
    goal.record({ type: 'checked', at: Date.now(), results });
    if (unprovenCriteria(goal).length === 0) this.finish(goal, 'completed', null);
  }

  #environmentOf(goal: Goal, caller: Caller): Record<string, string> {
    return this.#environments.load(goal.id, caller.env ?? currentEnvironment());
  }

  #announce(kind: string, goal: Goal): void {
    this.events.emit(kind, {
      goal: goal.id,
      status: goal.status,
      proof: weakestProof(criteriaOf(goal)),
      reason: goal.end?.reason ?? null,
    });
  }

  #numbers(): number[] {
    return listFolder(this.config.goals)
      .flatMap((name) => Number(/^g(\d+)\.jsonl$/.exec(name)?.[1]) || [])
      .sort((a, b) => a - b);
  }

  #open(id: string): Goal | undefined {
    const goal = this.#opened.get(id) ?? Goal.open(id, this.#path(id));
    if (goal) this.#opened.set(id, goal);
    return goal;
  }

  #openIfReadable(id: string): Goal | undefined {
    try {
      return this.#open(id);
    } catch (error) {
      this.logger.error(`opening goal ${id}, which is left as it is`, error);
      return undefined;
    }
  }

  #path(id: string): string {
    return join(this.config.goals, `${id}.jsonl`);
  }
}
