import { z } from 'zod';
import type { Call } from '../../../../command/call.ts';
import type { Deadline } from '../../../../core/deadline.ts';
import { type Failure, invalidArgument, TillerError } from '../../../../core/errors.ts';
import type { JsonObject } from '../../../../core/json.ts';
import type { ActionStep } from '../../../model/actions.ts';
import type { DeviceHandle } from '../../../targets/device-handle.ts';
import type { Devices } from '../../../targets/devices.ts';
import type { Decision } from '../decision.ts';
import type { Intent, IntentManager } from '../intent.ts';
import type { Intents } from '../intents.ts';
import type { IntentEnding } from '../record.ts';

export const QUERY_MS = 10_000;

export type ManagedContext = Call & { devices: Devices; intents: Intents };
export type ManagedRequest = { timeoutMs: number; recordingDir?: string };

const front = z.object({ foreground: z.object({ actual: z.object({ packageName: z.string() }).nullable() }) });

export async function appInFront(device: DeviceHandle, deadline: Deadline): Promise<string | undefined> {
  const answer = await device.ask({ operation: 'foreground' }, deadline.within(QUERY_MS));
  return front.parse(answer).foreground.actual?.packageName;
}

/** A job in which the agent presses the buttons, and Tiller says whether it was done. */
export abstract class ManagedIntent implements IntentManager {
  constructor(
    protected readonly intent: Intent,
    protected readonly device: DeviceHandle,
    /** The reply's field for its facts. */
    private readonly field: string,
    protected facts: JsonObject,
    private readonly actions: string[],
  ) {
    intent.manager = this;
  }

  abstract review(deadline?: Deadline): Promise<boolean>;

  validate({ agentDecision }: Decision, step: ActionStep | undefined): void {
    const message =
      'Tiller completes this Intent itself, once the device shows that it is done. Act, observe or cancel.';
    if (agentDecision === 'complete') throw new TillerError('completion_not_verified', message);
    if (step && !this.actions.includes(step.action))
      throw invalidArgument('decision.action.action', `this Intent takes only ${this.actions.join(' and ')}.`);
  }

  protected note(facts: JsonObject, status?: 'waiting_for_observation'): void {
    if (this.intent.isEnding) return;
    this.facts = { ...this.facts, ...facts };
    this.intent.write('errand_progress', { status, facts: { [this.field]: this.facts } });
  }

  protected async conclude(status: IntentEnding, facts: JsonObject, failure?: Pick<Failure, 'error' | 'message'>) {
    this.note({ ...facts, phase: status, verified: status === 'completed', message: failure?.message });
    await this.intent.end(status, failure?.error ?? null);
  }
}
