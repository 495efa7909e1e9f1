import type { Deadline } from '../../core/deadline.ts';
import { type Failure, invalidArgument, toFailure } from '../../core/errors.ts';
import type { SerialQueue } from '../../core/serial-queue.ts';
import { type ActionStep, isPage } from '../model/actions.ts';
import { DELIVERY } from '../model/attempt.ts';
import { isBaselineStep, type PictureRequest } from '../model/pictures.ts';
import type {
  ActionOutcome,
  ActRequest,
  CaptureQuery,
  Delivery,
  Observation,
  Query,
  ScreenAddress,
  ScreenVerbs,
} from '../model/provider.ts';
import { providerOf, type Target, targetKey } from '../model/target.ts';
import { locateForPicture, performBaseline } from './baseline.ts';
import { type Env, noteMatch } from './check-watch.ts';
import { waitFor } from './wait.ts';

/** The observation after an action has its own time, so that a slow action doesn't go unobserved. */
export const OBSERVE_MS = 5000;

/** Android's stock dump waits up to 10 s for a quiet screen, and the helper may have to start first. */
export const DEVICE_READ_MS = 25_000;

/** What came of an action. */
export type Receipt = ({ ok: true } & ActionOutcome) | (Failure & Delivery & Pick<ActionOutcome, 'problems'>);

export interface PerformedAction {
  receipt: Receipt;
  /** Absent when nothing was touched, the outcome is unknown, or the observation failed. */
  observation?: Observation;
  observationFailure?: Failure;
}

/** One screen of one host. Its actions go through one queue, each with the observation that follows it. */
export class TargetHandle {
  constructor(
    readonly target: Target,
    protected readonly address: ScreenAddress,
    protected readonly queue: SerialQueue,
    /** The folder for pictures that no caller has named a file for. */
    private readonly artifacts: string,
    /** The variables of whoever it was made for. */
    protected readonly callerEnv: Env,
    private readonly verbs: ScreenVerbs,
  ) {}

  /** The time for a read that takes a browser `ms`. */
  readMs(ms: number): number {
    return this.target.platform === 'web' ? ms : DEVICE_READ_MS;
  }

  observe(query: Query, deadline: Deadline): Promise<Observation> {
    // A list of controls has no place for problems, which then wait for the next reply.
    return this.queue.run(deadline, () => this.peek({ problems: !query.controls, ...query }, deadline));
  }

  /** Observes without waiting in the queue. */
  peek(query: Query, deadline: Deadline): Promise<Observation> {
    return this.verbs.observe({ ...this.address, ...query }, deadline);
  }

  /** Never throws, and never tries twice. */
  async perform(
    step: ActionStep,
    request: Omit<ActRequest, 'action'>,
    timeoutMs: number,
    deadline: Deadline,
  ): Promise<PerformedAction> {
    const observeAfter = async (receipt: Receipt): Promise<PerformedAction> => {
      if (receipt.ambiguous || (receipt.ok ? receipt.result?.tabClosed : !receipt.dispatched)) return { receipt };
      const query = { changes: true, afterActionId: request.actionId, problems: step.action === 'wait' };
      return this.peek(query, deadline.within(this.readMs(OBSERVE_MS))).then(
        ({ problems, ...observation }) => ({ receipt: problems ? { ...receipt, problems } : receipt, observation }),
        (error) => ({ receipt, observationFailure: toFailure(error) }),
      );
    };
    const act = async (): Promise<ActionOutcome> => {
      if (step.action === 'wait') return { ...DELIVERY.untouched, settled: true };
      const limit = deadline.within(timeoutMs);
      if (!isBaselineStep(step)) return this.verbs.act({ ...this.address, action: step, ...request }, limit);
      const outcome = await performBaseline(step, (picture) => this.#picture(picture, limit), this.artifacts, limit);
      if (step.action === 'expectScreenshot') noteMatch(this.callerEnv, step.baseline);
      return outcome;
    };
    try {
      // A wait stays out of the queue, which is thus free for whatever is being waited for.
      if (step.action === 'wait') await waitFor(this, step, deadline.within(timeoutMs));
      return await this.queue.run(deadline, () => act().then(succeeded, failed).then(observeAfter));
    } catch (error) {
      return { receipt: failed(error) };
    }
  }

  async capture(query: CaptureQuery, deadline: Deadline) {
    const page = await this.verbs.capture({ ...this.address, ...query }, deadline);
    const coverage = { status: page.gap || page.hasMore ? 'partial' : 'complete', gap: page.gap, committed: true };
    const runtimeEpoch = this.target.platform === 'web' ? this.target.runtimeEpoch : undefined;
    return { stream: query.stream, ...page, coverage, runtimeEpoch, targetKey: targetKey(this.target) };
  }

  screenshot(request: PictureRequest, deadline: Deadline) {
    const take = () => this.#picture(request, deadline);
    // These scroll or resize the page.
    return request.selector || request.fullPage ? this.queue.run(deadline, take) : take();
  }

  async #picture(request: PictureRequest, deadline: Deadline) {
    const isLocated = this.target.platform !== 'web' && (request.selector ?? request.mask) !== undefined;
    // A WebView's bounds count from its own corner, and the picture is of the whole screen.
    if (isLocated && isPage(this.target.platform, providerOf(this.target)))
      throw invalidArgument(
        'selector',
        'a picture of a WebView takes elements from the provider native, or maskAreas.',
      );
    const located = isLocated
      ? await locateForPicture(request, (query) => this.peek(query, deadline))
      : request.located;
    return this.verbs.screenshot({ ...this.address, ...request, located }, deadline);
  }
}

const succeeded = (outcome: ActionOutcome): Receipt => ({ ok: true, ...outcome });

/** A failure that no attempt has marked came before the attempt began. */
const failed = (error: unknown): Receipt => ({ ...DELIVERY.untouched, ...toFailure(error) });
