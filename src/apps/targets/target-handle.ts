import type { Deadline } from '../../core/deadline.ts';
import { type Failure, toFailure } from '../../core/errors.ts';
import type { SerialQueue } from '../../core/serial-queue.ts';
import type { ActionStep, AppAction, TouchAction } from '../model/actions.ts';
import type {
  ActionOutcome,
  ActRequest,
  CaptureQuery,
  Observation,
  PictureRequest,
  Provider,
  Query,
  ScreenAddress,
} from '../model/provider.ts';
import { type Target, targetKey } from '../model/target.ts';
import { waitFor } from './wait.ts';

/** The look after an action has its own time, so that a slow action doesn't go unobserved. */
export const OBSERVE_MS = 5000;

/** Android's stock dump waits up to 10 s for a quiet screen, and the helper may have to start first. */
export const DEVICE_READ_MS = 25_000;

export type Screens = Omit<Provider<AppAction | TouchAction>, 'lifecycle'>;

/** What came of an action. `dispatched` is null where not even that is known. */
export type Receipt = { dispatched: boolean | null; ambiguous: boolean } & (({ ok: true } & ActionOutcome) | Failure);

export interface PerformedAction {
  receipt: Receipt;
  /** Absent when nothing was touched, the outcome is unknown, or the look failed. */
  observation?: Observation;
  observationFailure?: Failure;
}

/** One screen of one host. Actions on it take turns, each with the look that follows it. */
export class TargetHandle {
  constructor(
    readonly target: Target,
    protected readonly view: ScreenAddress,
    protected readonly queue: SerialQueue,
    private readonly screens: Screens,
  ) {}

  /** The time for a read that takes a browser `ms`. */
  readMs(ms: number): number {
    return this.target.platform === 'web' ? ms : DEVICE_READ_MS;
  }

  observe(query: Query, deadline: Deadline): Promise<Observation> {
    return this.queue.run(deadline, () => this.peek(query, deadline));
  }

  /** Observes without waiting for its turn. */
  peek(query: Query, deadline: Deadline): Promise<Observation> {
    return this.screens.observe({ ...this.view, ...query }, deadline);
  }

  /** Never throws, and never tries twice. */
  async perform(
    step: ActionStep,
    request: Omit<ActRequest, 'action'>,
    timeoutMs: number,
    deadline: Deadline,
  ): Promise<PerformedAction> {
    const look = async (receipt: Receipt): Promise<PerformedAction> => {
      if (receipt.ok && receipt.result?.tabClosed) return { receipt };
      return this.peek(
        { changes: true, afterActionId: request.actionId },
        deadline.within(this.readMs(OBSERVE_MS)),
      ).then(
        (observation) => ({ receipt, observation }),
        (error) => ({ receipt, observationFailure: toFailure(error) }),
      );
    };
    try {
      if (step.action === 'wait') {
        await waitFor(this, step, deadline.within(timeoutMs));
        return await this.queue.run(deadline, () =>
          look({ ok: true, dispatched: false, ambiguous: false, settled: true }),
        );
      }
      return await this.queue.run(deadline, async () => {
        const receipt = await this.screens
          .act({ ...this.view, action: step, ...request }, deadline.within(timeoutMs))
          .then((outcome): Receipt => ({ ok: true, dispatched: true, ambiguous: false, ...outcome }), refused);
        return receipt.ok || (receipt.dispatched && !receipt.ambiguous) ? look(receipt) : { receipt };
      });
    } catch (error) {
      return { receipt: refused(error) };
    }
  }

  async capture(query: CaptureQuery, deadline: Deadline) {
    const page = await this.screens.capture({ ...this.view, ...query }, deadline);
    const coverage = { status: page.gap || page.hasMore ? 'partial' : 'complete', gap: page.gap, committed: true };
    const runtimeEpoch = this.target.platform === 'web' ? this.target.runtimeEpoch : undefined;
    return { stream: query.stream, ...page, coverage, runtimeEpoch, targetKey: targetKey(this.target) };
  }

  screenshot(request: PictureRequest, deadline: Deadline) {
    const take = () => this.screens.screenshot({ ...this.view, ...request }, deadline);
    // These scroll or resize the page.
    return request.selector || request.fullPage ? this.queue.run(deadline, take) : take();
  }
}

function refused(error: unknown): Receipt {
  return { dispatched: false, ambiguous: false, ...toFailure(error) };
}
