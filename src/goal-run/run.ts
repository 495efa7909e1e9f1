import { rmSync } from 'node:fs';
import { delimiter } from 'node:path';
import { dispatch, parse } from '../command/dispatch.ts';
import { currentEnvironment, withoutAgentVariables } from '../core/caller.ts';
import { Deadline } from '../core/deadline.ts';
import { type Failure, hasCode, isFault, messageOf, toFailure } from '../core/errors.ts';
import { makePrivateFolder } from '../core/files.ts';
import { launcherOf } from '../core/launcher.ts';
import { maskSecrets } from '../core/redaction/index.ts';
import { start } from '../goals/commands/start.ts';
import type { Goal } from '../goals/goal.ts';
import { criteriaOf, weakestProof } from '../goals/proof.ts';
import { goalReport } from '../goals/report/report.ts';
import { copySettings } from '../project/settings.ts';
import type { Session } from '../terminal/session.ts';
import { type AgentProfile, isBuiltIn } from '../window/settings/agents.ts';
import { HeadlessAgent } from './agent.ts';
import { connectClient } from './clients.ts';
import { RunCopy } from './copy.ts';
import { Feed } from './feed.ts';
import type { RunArgs, RunCall } from './request.ts';
import { assertChecksStart, awaitChecks, playRounds } from './rounds.ts';
import { showRequests } from './show-requests.ts';

/** The goal has the time limit. This is only the longest that a timer takes. */
export const NO_LIMIT_MS = 2 ** 31 - 1;

/** How a run has ended. */
export interface Outcome {
  verified: boolean;
  rounds: number;
  goal_id?: string;
  status?: string;
  proof?: string;
  reason?: string | null;
  report?: string;
  /** For a copy that holds work. `review` and `take` are commands. */
  copy?: { path: string; branch: string; review: string; take: string };
  failure?: Failure;
}

/** One `tiller goal run`: it prepares a place and a goal, has the rounds played, and clears up however they end. */
export class Run {
  readonly feed = new Feed();
  readonly done: Promise<void>;
  outcome: Outcome | undefined;
  readonly #cancel = new AbortController();
  readonly #sessions = new Set<Session>();
  readonly #call: RunCall;
  /** Only here are daemons ended too. In a shell with dotfiles, one may be the person's tmux. */
  #agentsOwn: Session | undefined;
  #goal: Goal | undefined;
  /** The goal forgets these when it ends. */
  #checksEnv: Record<string, string> | undefined;
  #copy: RunCopy | undefined;
  #failure: Failure | undefined;

  constructor(
    private readonly args: RunArgs,
    private readonly profile: AgentProfile,
    /** For what it needs on the disk while it lasts. */
    private readonly folder: string,
    call: RunCall,
  ) {
    this.#call = { ...call, deadline: new Deadline(NO_LIMIT_MS, this.#cancel.signal) };
    this.done = this.#carryOut();
  }

  cancel(): void {
    this.#cancel.abort();
  }

  async #carryOut(): Promise<void> {
    const outcome: Outcome = { verified: false, rounds: 0 };
    await this.#attempt(() => this.#work());
    await this.#attempt(() => this.#endSessions());
    await this.#attempt(() => this.#checkLateEdits());
    await this.#attempt(() => this.#handOver(outcome));
    await this.#attempt(() => this.#conclude(outcome));
    await this.#attempt(async () => rmSync(this.folder, { recursive: true, force: true }));
    this.outcome = { ...outcome, verified: outcome.verified && !this.#failure, failure: this.#failure };
    this.feed.changed.fire();
  }

  /** A step that fails ends the goal, and the steps that save the work still follow. */
  async #attempt(step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      const { goals, logger } = this.#call;
      const isCancelled = hasCode(error, 'cancelled') || error === this.#cancel.signal.reason;
      if (!isCancelled && isFault(error)) logger.error('goal run', error);
      if (!isCancelled) this.#failure ??= toFailure(error);
      const reason = isCancelled ? 'interrupted' : maskSecrets(messageOf(error));
      try {
        if (this.#goal?.status === 'active') goals.finish(this.#goal, isCancelled ? 'cancelled' : 'failed', reason);
      } catch (unrecorded) {
        logger.error('ending the goal of a run', unrecorded);
      }
    }
  }

  async #work(): Promise<void> {
    const { args, profile, folder, feed } = this;
    const { approvals, config, caller, settings, deadline } = this.#call;
    const env = caller.env ?? currentEnvironment();
    makePrivateFolder(folder);
    let place: { cwd: string; changes: Record<string, string> } = { cwd: caller.cwd, changes: {} };
    if (args.copy) {
      this.#copy = await RunCopy.make(caller.cwd, maskSecrets(args.objective), env, folder);
      const { copy, hasUncommitted } = this.#copy;
      const carried = hasUncommitted ? ', whose first commit has your uncommitted changes' : '';
      feed.say(`Setting up a copy in ${copy.path}, on the branch ${copy.branch}${carried}.`);
      place = await this.#copy.furnish(caller.cwd, env, settings.get(copySettings).setup, folder, deadline.signal);
    }
    const { cwd, changes } = place;
    const goal = await this.#startGoal(cwd, changes);

    const ours = { ...env, ...changes };
    const connected = connectClient(profile.id, { launcher: launcherOf(config), folder, env: ours });
    const PATH = [ours.PATH, config.bin].filter(Boolean).join(delimiter);
    // A plain shell reads no dotfile, whose aliases and variables could give the agent more.
    const session = this.#openSession({
      cwd,
      shell: '/bin/sh',
      env: { ...changes, ...connected, PATH, TILLER_GOAL: goal.id },
    });
    this.#agentsOwn = session;
    feed.say(
      isBuiltIn(profile) && !profile.isCustomised
        ? `${profile.name} may edit ${cwd} and use Tiller's tools, whose shells run with your rights behind the guard. Tiller grants it nothing else.`
        : `${profile.name} runs in ${cwd}, with the rights that its line in agents.json gives it.`,
    );
    feed.say(
      `Watch it in the window, or with \`tiller session attach ${session.id}\`. Ctrl+C stops it and keeps its work.`,
    );
    const agent = new HeadlessAgent(profile, session, folder);
    const stopShowing = showRequests(approvals.queue, goal, feed);
    await playRounds(goal, agent, args.max_rounds, feed, this.#call).finally(stopShowing);
  }

  async #startGoal(cwd: string, env: Record<string, string>): Promise<Goal> {
    const { objective, checks = [], protect, allow, max_steps, timeout_seconds, check_timeout_seconds } = this.args;
    const { goals, caller } = this.#call;
    const moved = (text: string) => this.#copy?.move.text(text) ?? text;
    const acceptance_criteria = checks.map(({ command: text }) => ({
      text,
      check: { command: moved(text), timeout_seconds: check_timeout_seconds },
    }));
    this.feed.say('Running the checks on the starting code.');
    const session_id = this.#openSession({ cwd, env }).id;
    const given = {
      objective,
      acceptance_criteria,
      protect: protect?.map(moved),
      autonomy: 'autonomous',
      allow,
      max_steps,
      timeout_seconds,
      session_id,
    };
    const { data } = await dispatch(parse(start, { ...given, wait_ms: NO_LIMIT_MS }), {
      ...this.#call,
      caller: { ...caller, cwd },
    });
    const goal = goals.get(String(data.goal_id));
    this.#goal = goal;
    goal.isRun = true;
    this.#checksEnv = goals.privateStore.load(goal.id, caller).env;
    await awaitChecks(goal, this.#call);
    assertChecksStart(goal);
    const failing = goal.checks.filter(({ baseline }) => baseline?.problem).length;
    this.feed.say(`Goal ${goal.id} starts with ${failing} of ${goal.checks.length} checks failing.`);
    return goal;
  }

  /** It is an agent's, so a `tiller` command in it is never taken for the person's, and the window shows it. */
  #openSession(options: { cwd: string; shell?: string; env: Record<string, string> }): Session {
    const { sessions, caller } = this.#call;
    // A client that finds another's variables takes itself for that one's child.
    const env = withoutAgentVariables(caller.env ?? currentEnvironment());
    const session = sessions.create(options, { ...caller, origin: 'agent', env });
    this.#sessions.add(session);
    return session;
  }

  /** The sessions that the agent opened go too. A second pass finds any that it opened while it was being ended. */
  async #endSessions(): Promise<void> {
    const { sessions, goals } = this.#call;
    const ours = this.#sessions;
    const isOpenedFromOurs = ({ shellContext }: Session) =>
      [...ours].some(({ id }) => id === shellContext.inheritedEnv.TILLER_SESSION);
    for (let ending = [...ours]; ending.length > 0; ) {
      await Promise.all(ending.map((session) => session.end('closed', { daemons: session === this.#agentsOwn })));
      const spares = this.#goal ? goals.ownSessions.of(this.#goal) : [];
      ending = sessions.live().filter((each) => !ours.has(each) && (spares.includes(each) || isOpenedFromOurs(each)));
      for (const session of ending) ours.add(session);
    }
  }

  /** An agent that completes the goal itself can still edit files afterwards. */
  async #checkLateEdits(): Promise<void> {
    const goal = this.#goal;
    if (goal?.status !== 'completed') return;
    const { goals, caller } = this.#call;
    await goals.refreshStale(goal);
    if (!goal.stale) return;
    this.feed.say('Files have changed since the checks ran, so they run again.');
    goals.runs.verify(goal, 'check', { ...caller, env: this.#checksEnv });
    await awaitChecks(goal, this.#call);
  }

  async #handOver(outcome: Outcome): Promise<void> {
    const goal = this.#goal;
    const verdict = goal ? `Tiller's goal ${goal.id}: ${goal.status}, ${weakestProof(criteriaOf(goal))}.` : '';
    const next = await this.#copy?.handOver(maskSecrets(this.args.objective), verdict);
    if (next && this.#copy) outcome.copy = { path: this.#copy.copy.path, branch: this.#copy.copy.branch, ...next };
  }

  async #conclude(outcome: Outcome): Promise<void> {
    const goal = this.#goal;
    if (!goal) return;
    const { rounds } = this.feed;
    const report = rounds > 0 ? await goalReport(this.#call.goals, goal) : undefined;
    const { id: goal_id, status, stale, unfinishedChecks } = goal;
    const proof = weakestProof(criteriaOf(goal));
    // Whoever amended one, these are no longer the checks that the run was given.
    const isAmended = goal.criteria.slice(0, this.args.checks?.length).some(({ check }) => check?.version !== 0);
    const doubt = isAmended
      ? 'its checks were amended'
      : stale || unfinishedChecks
        ? 'files changed after its checks'
        : undefined;
    const verified = status === 'completed' && proof === 'verified' && !doubt;
    const reason = goal.end?.reason ?? doubt ?? null;
    Object.assign(outcome, { verified, rounds, goal_id, status, proof, reason, report });
  }
}
