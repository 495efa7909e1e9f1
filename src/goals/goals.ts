import { join } from 'node:path';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import type { Deadline } from '../core/deadline.ts';
import { Emitter } from '../core/emitter.ts';
import { isFault, messageOf, TillerError } from '../core/errors.ts';
import { listFolder, makePrivateFolder } from '../core/files.ts';
import type { Logger } from '../core/logger.ts';
import type { Events } from '../events/events.ts';
import { isFolder } from '../process/programs.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { AppWork } from './app-work.ts';
import { endCheckProcesses } from './check.ts';
import { type FinalStatus, Goal, type GoalStart } from './goal.ts';
import { OwnSessions } from './own-sessions.ts';
import { type PrivateState, PrivateStore } from './private-store.ts';
import { criteriaOf, damageOf, unprovenCriteria, weakestProof } from './proof.ts';
import { runChecks } from './run-checks.ts';
import { maskCheck } from './secrets.ts';
import { settleSteps, stepInput } from './work.ts';

/** As many as a list shows. Older ones are read again when they are asked for. */
const ENDED_IN_MEMORY = 100;

const numberOf = (id: string) => Number(id.slice(1));
const byNumber = (a: Goal, b: Goal) => numberOf(a.id) - numberOf(b.id);

/** Every goal of this config folder, and the rules by which one moves on. */
export class Goals {
  readonly ownSessions: OwnSessions;
  /** Goals are opened when they are asked for. The active ones are opened at the start, for their deadlines. */
  readonly #opened = new Map<string, Goal>();
  readonly #private: PrivateStore;
  /** What the log has been told of damaged goals, so that it is told once. */
  readonly #reported = new Set<string>();
  readonly #checking = new Map<Goal, { cancel: AbortController; done: Promise<void> }>();
  readonly #verdict = new Emitter();

  constructor(
    private readonly config: ConfigFolder,
    private readonly sessions: Sessions,
    readonly apps: AppWork,
    private readonly events: Events,
    private readonly logger: Logger,
  ) {
    this.#private = new PrivateStore(join(config.data, 'goals'));
    const isNeeded = ({ id }: Session) => [...this.#opened.values()].some((goal) => !goal.end && goal.sessionId === id);
    this.ownSessions = new OwnSessions(isNeeded, logger);
    apps.keep(() => this.#citedOperations());
    for (const id of this.#private.goalIds()) {
      const marker = this.#openIfReadable(id)?.unfinishedChecks;
      if (marker) void endCheckProcesses(marker);
    }
  }

  get busy(): boolean {
    return this.#checking.size > 0;
  }

  isAutonomous(id: string): boolean {
    const goal = this.#opened.get(id);
    return goal?.start.autonomy === 'autonomous' && this.refresh(goal).status === 'active';
  }

  get active(): Goal[] {
    return [...this.#opened.values()].filter((goal) => !goal.end && !this.refresh(goal).end);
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
      else if (isMeant(goal) && this.refresh(goal).end) ended.push(goal);
    }
    return { goals: [...this.active.filter(isMeant), ...ended].sort(byNumber), unreadable };
  }

  get(id: string, clientId?: string): Goal {
    const goal = /^g\d{1,9}$/.test(id) ? this.#open(id) : undefined;
    if (goal && (clientId === undefined || goal.start.clientId === clientId)) return this.refresh(goal);
    const whose = clientId === undefined ? '' : ` for client_id ${clientId}`;
    const message = `There is no goal ${id}${whose}. os_goal_status lists them.`;
    throw new TillerError('goal_not_found', message, { field: 'goal_id' });
  }

  create(start: GoalStart, env: Record<string, string>): Goal {
    const id = `g${numberOf(this.#ids().at(-1) ?? 'g0') + 1}`;
    makePrivateFolder(this.config.goals);
    const checks: PrivateState['checks'] = {};
    const criteria = start.criteria.map(({ text, check }, index) => {
      const shown = check && maskCheck(check);
      if (check && shown?.masked) checks[index] = check;
      return { text, check: shown };
    });
    this.#private.save(id, env, checks);
    const goal = Goal.create(id, this.#path(id), { ...start, criteria });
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
    const shown = stepInput(session, input, startsCommand);
    goal.record({ type: 'step', at: Date.now(), sessionId: session.id, input: shown, commandNumber });
    this.#announce('goal.step', goal);
  }

  /** A goal outlives its shell, so when that has gone it gets another, in the folder where the last one was. */
  rebind(goal: Goal, caller: Caller): Session {
    const { shell, cwd, startedIn, clientId } = goal.start;
    const folder = [this.sessions.find(goal.sessionId)?.cwd, cwd].find((path) => path && isFolder(path)) ?? cwd;
    const { env } = this.#privateStateOf(goal, caller);
    const options = { shell, cwd: folder, startedIn, client_id: clientId ?? undefined };
    const session = this.sessions.create(options, { ...caller, env });
    goal.record({ type: 'bind', sessionId: session.id });
    void this.ownSessions.add(session);
    return session;
  }

  finish(goal: Goal, status: FinalStatus, reason: string | null): void {
    settleSteps(goal, this.sessions);
    goal.record({ type: 'end', at: Math.min(Date.now(), goal.start.deadlineAt), status, reason });
    this.#checking.get(goal)?.cancel.abort();
    this.#private.forget(goal.id);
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
    const done = runChecks(goal, this.#privateStateOf(goal, caller), { apps: this.apps, marker, signal: cancel.signal })
      .then((results) => {
        if (this.refresh(goal).end) return;
        goal.record({ type: 'checked', at: Date.now(), results });
        if (unprovenCriteria(goal).length === 0) this.finish(goal, 'completed', null);
      })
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
    for (const id of this.#ids()) this.#openIfReadable(id);
    for (const { id } of this.active) this.#private.adopt(id);
  }

  /** Called about once a second. */
  sweep(): void {
    for (const goal of this.#opened.values()) if (!goal.end) this.refresh(goal);
    const ended = [...this.#opened.values()].filter((goal) => goal.end && !this.isChecking(goal));
    for (const { id } of ended.sort(byNumber).slice(0, -ENDED_IN_MEMORY)) this.#opened.delete(id);
    void this.ownSessions.closeIdle();
  }

  async stop(): Promise<void> {
    const running = [...this.#checking.values()];
    for (const { cancel } of running) cancel.abort();
    await Promise.all(running.map(({ done }) => done));
  }

  #privateStateOf(goal: Goal, caller: Caller): PrivateState {
    return this.#private.load(goal.id, caller.env ?? currentEnvironment());
  }

  #citedOperations(): { active: string[]; ended: string[] } {
    const goals = this.#ids().flatMap((id) => this.#openIfReadable(id) ?? []);
    const citedBy = (hasEnded: boolean) =>
      goals.flatMap((goal) => (Boolean(goal.end) === hasEnded ? goal.citedOperations : []));
    return { active: citedBy(false), ended: citedBy(true) };
  }

  #announce(kind: string, goal: Goal): void {
    const proof = weakestProof(criteriaOf(goal));
    this.events.emit(kind, { goal: goal.id, status: goal.status, proof, reason: goal.end?.reason ?? null });
  }

  #ids(): string[] {
    const ids = listFolder(this.config.goals).flatMap((name) => /^(g[1-9]\d*)\.jsonl$/.exec(name)?.[1] ?? []);
    return ids.sort((a, b) => numberOf(a) - numberOf(b));
  }

  #open(id: string): Goal | undefined {
    try {
      const goal = this.#opened.get(id) ?? Goal.open(id, this.#path(id));
      if (goal) this.#opened.set(id, goal);
      this.#report(id, goal && damageOf(goal));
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
