import { z } from 'zod';
import { parseArguments } from '../../../command/arguments.ts';
import type { Call } from '../../../command/call.ts';
import { applyPolicy } from '../../../command/policy.ts';
import type { Caller } from '../../../core/caller.ts';
import type { Code } from '../../../core/code.ts';
import { Deadline } from '../../../core/deadline.ts';
import { messageOf, TillerError, toFailure } from '../../../core/errors.ts';
import { maskKeysIn } from '../../../core/redaction/index.ts';
import type { Child } from '../../../process/child.ts';
import { startRunner } from '../code/runner.ts';
import { readCode } from '../code/source.ts';
import { DECISION_POLICY, decision as decisionSchema } from './decision.ts';
import type { Intent } from './intent.ts';

const MAX_SOURCE_BYTES = 1024 * 1024;
const LOAD_MS = 10_000;

export const budget = z.strictObject({
  maxSteps: z.int().min(1).max(10_000).default(30),
  maxAgentCalls: z.int().min(1).max(10_000).default(30),
  maxDurationMs: z.int().min(1).max(86_400_000).default(120_000),
  allowlist: z.array(z.string()).max(50).default(['tap']).describe('The actions that it may take.'),
});

export type IntentBudget = z.output<typeof budget>;

/** The user's decide function, in a process of its own. One that has died or been stopped is started again. */
export class AgentModule {
  #child: Child | undefined;
  readonly #code: Code;

  constructor(
    path: string,
    private readonly caller: Caller,
  ) {
    const rules = { field: 'agentModule', cwd: caller.cwd, maxBytes: MAX_SOURCE_BYTES };
    const given = { language: 'javascript', sourcePath: path, entrypoint: 'decide' } as const;
    this.#code = readCode(given, { ...rules, unavailable: 'agent_adapter_unavailable' });
  }

  async load(): Promise<Child> {
    if (this.#child && !this.#child.channel.hasEnded) return this.#child;
    const child = startRunner({ language: 'javascript', caller: this.caller, maxFrameBytes: MAX_SOURCE_BYTES });
    this.#child = child;
    try {
      await new Deadline(LOAD_MS).race(child.channel.call('loadAgent', { code: this.#code }));
      return child;
    } catch (error) {
      await child.kill();
      throw new TillerError('agent_adapter_unavailable', `${this.#code.filename} didn't load: ${messageOf(error)}`, {
        field: 'agentModule',
      });
    }
  }

  async decide(inputs: object): Promise<unknown> {
    return (await this.load()).channel.call('decide', { inputs: maskKeysIn(inputs) });
  }

  async stop(): Promise<void> {
    await this.#child?.kill();
  }
}

/** Takes an autonomous Intent's decisions from its agent, within its budget. */
export class AgentLoop {
  #running: Promise<void> | undefined;

  constructor(
    private readonly intent: Intent,
    private readonly agent: AgentModule,
    private readonly budget: IntentBudget,
    /** The call that started the Intent, whose rights its decisions have. */
    private readonly call: Call,
  ) {}

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  /** Goes on until the Intent ends, is paused, or needs someone. */
  start(): void {
    this.#running ??= this.#loop()
      // A record that couldn't be stored has ended the Intent, which is where callers learn of it.
      .catch((error) => this.intent.end('blocked_evidence_store', toFailure(error).error))
      .finally(() => {
        this.#running = undefined;
        this.intent.changed.fire();
      });
  }

  async #loop(): Promise<void> {
    const { intent, budget } = this;
    const { state } = intent;
    while (!intent.isEnding) {
      if (state.status === 'waiting_for_observation' && (await intent.observe({}))) return;
      if (state.status !== 'waiting_for_decision' || intent.isEnding) return;
      if (state.agentCalls >= budget.maxAgentCalls) return intent.end('intervention_required', 'max_agent_calls');
      const asked = intent.write({ kind: 'checkpoint', type: 'agent_called', status: 'autonomous_deciding' });
      const { summary, capture, evidenceId, revision, lastAction } = intent.reply();
      const answer = this.agent.decide({ goal: state.start.goal, revision, summary, evidenceId, capture, lastAction });
      const checked = answer.then(async (given) => {
        await applyPolicy(DECISION_POLICY, { decision: given }, { ...this.call, deadline: intent.lifetime });
        return given;
      });
      const [outcome] = await Promise.allSettled([intent.lifetime.race(checked)]);
      if (intent.isEnding || intent.lifetime.expired) return;
      // The person may have changed the page during a pause, so an answer from before it is void.
      if (intent.log.records.slice(asked.sequence).some(({ type }) => type === 'paused')) continue;

      let chosen: ReturnType<typeof validate>;
      try {
        if (outcome.status === 'rejected') throw outcome.reason;
        chosen = validate(intent, outcome.value);
      } catch (error) {
        intent.write({
          kind: 'checkpoint',
          type: 'agent_adapter_failed',
          status: 'waiting_for_decision',
          facts: { message: messageOf(error) },
        });
        return;
      }
      const { decision, step } = chosen;
      if (step && !budget.allowlist.includes(step.action))
        return intent.end('intervention_required', 'action_not_allowed');
      if (step && state.actionSteps >= budget.maxSteps) return intent.end('intervention_required', 'max_steps');
      await intent.execute(decision, step);
    }
  }
}

function validate(intent: Intent, answer: unknown) {
  const { decision } = parseArguments(z.object({ decision: decisionSchema }), { decision: answer });
  return { decision, step: intent.validate(decision, 'autonomous_deciding') };
}
