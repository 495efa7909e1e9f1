import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toldBy } from '../caller.ts';
import { tokensIn } from '../ledger.ts';
import { COMMAND_MS, SHELL_ERRORS, ShellLane } from './shell.ts';
import type { Page } from './transcripts.ts';

/** One reply holds them all. */
const STEPS_A_GOAL = 40;

interface GoalReply {
  session_id: string;
  goal_id: string;
  status: string;
  next_action: string | null;
  steps: { input: string }[];
}

export interface GoalAccount {
  id: string;
  objective: string;
  /** The check's side effect. */
  check: string;
  steps: string[];
  /** What `next_action` may be: the last that was acknowledged, or one that was sent since. */
  nextActions: (string | null)[];
  isCompleted: boolean;
}

/** Works through one goal after another, each of which outlives the kills of its shells. */
export class GoalLane extends ShellLane {
  readonly goals: GoalAccount[] = [];
  #goal: GoalAccount | undefined;

  override async step(): Promise<void> {
    const goal = this.#goal;
    if (!goal) return this.sessionId === undefined ? this.open() : this.#start(this.sessionId);
    if (goal.steps.length >= STEPS_A_GOAL) return this.#complete(goal);
    await this.random.oneOf(
      [6, () => this.#takeStep(goal)],
      [1, () => this.#plan(goal)],
      [3, () => this.#readBack(goal)],
    );
  }

  override async audit(): Promise<void> {
    await super.audit();
    for (const goal of this.goals) await this.#readBack(goal);
    const list = await this.caller.insist<{ goals: { objective: string }[] }>('os_goal_status', {
      client_id: this.name,
    });
    if (list.ok)
      this.ledger.settleRecords(
        'the list of goals',
        [],
        list.goals.map(({ objective }) => objective),
      );
  }

  async #start(session_id: string): Promise<void> {
    const [objective, check] = [this.token(), this.token()];
    // The check also runs for the baseline, where it fails and has no effect.
    const command = `test -e ~/tmp/${check} && ${this.run.effectOf(check)}`;
    const acceptance_criteria = [{ text: 'It ran', check: { command } }];
    const args = { objective, acceptance_criteria, session_id, client_id: this.name, max_steps: 100 };
    const started = await this.caller.call<GoalReply>('os_goal_start', args, SHELL_ERRORS);
    if (!started.ok) return this.checkOn(session_id);
    if (!this.ledger.matchReply(this.name, started, { objective })) return;
    this.#goal = { id: started.goal_id, objective, check, steps: [], nextActions: [null], isCompleted: false };
    this.goals.push(this.#goal);
  }

  async #takeStep(goal: GoalAccount): Promise<void> {
    const token = this.token();
    const args = { goal_id: goal.id, command: `${this.run.effectOf(token)}; echo ${token}`, timeout_ms: COMMAND_MS };
    this.ledger.told(token, 'unknown');
    const reply = await this.caller.call<Page>('os_run', args, SHELL_ERRORS);
    if (!reply.ok) {
      this.ledger.told(token, reply.told);
      return this.#readBack(goal);
    }
    if (!this.ledger.matchReply(this.name, reply)) return;
    goal.steps.push(token);
    this.transcripts.take(reply, token, `${token}\n`);
    this.worked();
    await this.#follow(String(reply.session_id));
  }

  async #plan(goal: GoalAccount): Promise<void> {
    const next_action = this.token();
    goal.nextActions.push(next_action);
    const reply = await this.caller.call('os_goal_update', { goal_id: goal.id, next_action });
    if (reply.ok && this.ledger.matchReply(this.name, reply, { goal_id: goal.id, next_action }))
      goal.nextActions = [next_action];
  }

  /** It is asked for once, since each asking runs the check. A goal that a kill leaves active is cancelled. */
  async #complete(goal: GoalAccount): Promise<void> {
    const goal_id = goal.id;
    this.ledger.told(goal.check, 'unknown');
    const ready = join(this.run.temporary, goal.check);
    writeFileSync(ready, '');
    const reply = await this.caller.call('os_goal_update', { goal_id, status: 'completed' });
    rmSync(ready);
    this.ledger.told(goal.check, toldBy(reply));
    goal.isCompleted = reply.ok && this.ledger.matchReply(this.name, reply, { goal_id, status: 'completed' });
    if (!reply.ok) await this.caller.insist('os_goal_update', { goal_id, status: 'cancelled' }, ['goal_not_active']);
    await this.#readBack(goal);
    this.#goal = undefined;
    await this.close();
  }

  async #readBack(goal: GoalAccount): Promise<void> {
    const { id: goal_id, objective } = goal;
    const reply = await this.caller.insist<GoalReply>('os_goal_status', { goal_id }, ['goal_not_found']);
    const isKept =
      reply.ok && goal.nextActions.includes(reply.next_action) && (!goal.isCompleted || reply.status === 'completed');
    this.ledger.check('lost', isKept, () => `${JSON.stringify(goal)} is now ${JSON.stringify(reply)}`);
    if (!reply.ok || !this.ledger.matchReply(this.name, reply, { goal_id, objective })) return;
    const steps = reply.steps.map(({ input }) => tokensIn(input)[0] ?? input);
    this.ledger.settleRecords(`the steps of ${goal_id}`, goal.steps, steps);
    if (goal === this.#goal) await this.#follow(reply.session_id);
  }

  /** A goal whose shell has gone opens another. */
  async #follow(sessionId: string): Promise<void> {
    if (this.sessionId !== undefined && this.sessionId !== sessionId) await this.checkOn(this.sessionId);
    this.sessionId = sessionId;
  }
}
