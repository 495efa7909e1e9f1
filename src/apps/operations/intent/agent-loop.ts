import { z } from 'zod';
import { parseArguments } from '../../../command/arguments.ts';
import type { Call } from '../../../command/call.ts';
import { applyPolicy } from '../../../command/policy.ts';
import type { Code } from '../../../core/code.ts';
import { Deadline } from '../../../core/deadline.ts';
import { messageOf, TillerError, toFailure } from '../../../core/errors.ts';
import { pick } from '../../../core/json.ts';
import { maskKeysIn } from '../../../core/redaction/index.ts';
import type { Child } from '../../../process/child.ts';
import { readCode, startRunner } from '../code.ts';
import { DECISION_POLICY, decision } from './decision.ts';
import type { Intent, IntentAgent } from './intent.ts';

const MAX_SOURCE_BYTES = 1024 * 1024;
const LOAD_MS = 10_000;

export const budget = z.strictObject({
  maxSteps: z.int().min(1).max(10_000).default(30),
  maxAgentCalls: z.int().min(1).max(10_000).default(30),
  maxDurationMs: z.int().min(1).max(86_400_000).default(120_000),
  allowlist: z.array(z.string()).max(50).default(['tap']).describe('The actions that it may take.'),
});

export type Autonomy = { agentModule: string; budget: z.output<typeof budget> };

/** Takes an autonomous Intent's decisions from the user's decide function, within the budget. */
export class AgentLoop implements IntentAgent {
  isRunning = false;
  #child: Child | undefined;
  readonly #code: Code;

  constructor(
    private readonly autonomy: Autonomy,
    /** The call that started the Intent, whose rights its decisions have. */
    private readonly call: Call,
  ) {
    const given = { language: 'javascript', sourcePath: autonomy.agentModule, entrypoint: 'decide' } as const;
    const rules = { field: 'agentModule', cwd: call.caller.cwd, maxBytes: MAX_SOURCE_BYTES };
    this.#code = readCode(given, { ...rules, unavailable: 'agent_adapter_unavailable' });
  }

  /** The module runs in a process of its own. One that has died is started again. */
  async load(): Promise<Child> {
    if (this.#child && !this.#child.channel.hasEnded) return this.#child;
    const child = startRunner({ language: 'javascript', caller: this.call.caller, maxFrameBytes: MAX_SOURCE_BYTES });
    this.#child = child;
    try {
      await new Deadline(LOAD_MS).race(child.channel.call('loadAgent', { code: this.#code }));
      return child;
    } catch (error) {
      await child.kill();
      const message = `${this.#code.filename} didn't load: ${messageOf(error)}`;
      throw new TillerError('agent_adapter_unavailable', message, { field: 'agentModule' });
    }
  }

  async stop(): Promise<void> {
    await this.#child?.kill();
  }

  async run(intent: Intent): Promise<void> {
    if (this.isRunning) return;
    this.isRunning = true;
    // A record that couldn't be stored has ended the Intent, which is where callers learn of it.
    await this.#loop(intent).catch((error) => intent.end('blocked_evidence_store', toFailure(error).error));
    this.isRunning = false;
    intent.changed.fire();
  }

  async #loop(intent: Intent): Promise<void> {
    const { maxAgentCalls, maxSteps, allowlist } = this.autonomy.budget;
    while (!intent.isEnding) {
      if (intent.status === 'waiting_for_observation' && (await intent.observe({}))) return;
      if (intent.status !== 'waiting_for_decision' || intent.isEnding) return;
      if (intent.state.agentCalls >= maxAgentCalls) return intent.end('intervention_required', 'max_agent_calls');
      const asked = intent.write('agent_called', { status: 'autonomous_deciding' });
      const [answer] = await Promise.allSettled([intent.lifetime.race(this.#ask(intent))]);
      if (intent.isEnding || intent.lifetime.expired) return;
      // The person may have changed the page during a pause, so an answer from before it is void.
      if (intent.log.records.slice(asked.sequence).some(({ type }) => type === 'paused')) continue;

      let step: ReturnType<Intent['validate']>;
      try {
        if (answer.status === 'rejected') throw answer.reason;
        step = intent.validate(answer.value, 'autonomous_deciding');
      } catch (error) {
        intent.write('agent_adapter_failed', { status: 'waiting_for_decision', facts: { message: messageOf(error) } });
        return;
      }
      if (step && !allowlist.includes(step.action)) return intent.end('intervention_required', 'action_not_allowed');
      if (step && intent.state.actionSteps >= maxSteps) return intent.end('intervention_required', 'max_steps');
      await intent.execute(answer.value, step);
    }
  }

  async #ask(intent: Intent) {
    const seen = pick(intent.reply(), ['revision', 'summary', 'evidenceId', 'capture', 'lastAction']);
    const inputs = maskKeysIn({ goal: intent.start.goal, ...seen });
    const args = { decision: await (await this.load()).channel.call('decide', { inputs }) };
    await applyPolicy(DECISION_POLICY, args, { ...this.call, deadline: intent.lifetime });
    return parseArguments(z.object({ decision }), args).decision;
  }
}
