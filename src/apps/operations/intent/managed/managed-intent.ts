import { z } from 'zod';
import type { Deadline } from '../../../../core/deadline.ts';
import { type Failure, invalidArgument, TillerError } from '../../../../core/errors.ts';
import type { JsonObject } from '../../../../core/json.ts';
import type { ActionStep } from '../../../model/actions.ts';
import type { DeviceHandle } from '../../../targets/device-handle.ts';
import type { Decision } from '../decision.ts';
import type { Intent, IntentManager } from '../intent.ts';
import type { IntentEnding } from '../state.ts';

export const QUERY_MS = 10_000;

const front = z.object({ foreground: z.object({ actual: z.object({ packageName: z.string() }).nullable() }) });

export async function appInFront(device: DeviceHandle, deadline: Deadline): Promise<string | undefined> {
  return front.parse(await device.ask({ operation: 'foreground' }, deadline.within(QUERY_MS))).foreground.actual
    ?.packageName;
}

/** A job in which the agent presses the buttons, and Tiller says whether it was done. */
export abstract class ManagedIntent implements IntentManager {
  constructor(
    protected readonly intent: Intent,
    /** The snapshot's field for its facts. */
    private readonly field: string,
    protected facts: JsonObject,
    private readonly actions: string[],
  ) {
    intent.managed = this;
  }

  abstract review(deadline?: Deadline): Promise<boolean>;

  validate({ agentDecision }: Decision, step: ActionStep | undefined): void {
    if (agentDecision === 'complete')
      throw new TillerError(
        'completion_not_verified',
        'Tiller completes this Intent itself, once the device shows that it is done. Act, observe or cancel.',
      );
    if (step && !this.actions.includes(step.action))
      throw invalidArgument('decision.action.action', `this Intent takes only ${this.actions.join(' and ')}.`);
  }

  protected note(facts: JsonObject, status?: 'waiting_for_observation'): void {
    if (this.intent.isEnding) return;
    this.facts = { ...this.facts, ...facts };
    this.intent.write({ kind: 'checkpoint', type: 'errand_progress', status, facts: { [this.field]: this.facts } });
  }

  protected async conclude(
    status: IntentEnding,
    facts: JsonObject,
    failure?: Pick<Failure, 'error' | 'message'>,
  ): Promise<void> {
    this.note({ ...facts, phase: status, verified: status === 'completed', message: failure?.message });
    await this.intent.end(status, failure?.error ?? null);
  }
}
