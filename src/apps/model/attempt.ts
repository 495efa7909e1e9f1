import type { Deadline } from '../../core/deadline.ts';
import { TillerError, toTillerError } from '../../core/errors.ts';
import { type ActionOutcome, type Delivery, unlessEmpty, type Warning } from './provider.ts';

/** What a caller is told of each stage of a change. */
export const DELIVERY = {
  /** Nothing has reached the app. */
  untouched: { dispatched: false, ambiguous: false },
  /** Input has left, and its effect is unknown. */
  sent: { dispatched: true, ambiguous: true },
  /** The app has had the input, whether or not it did what was wanted. */
  taken: { dispatched: true, ambiguous: false },
  /** The process that knew the stage has gone. */
  lost: { dispatched: null, ambiguous: true },
} as const;

type AttemptStage = keyof typeof DELIVERY;

/** A failure from before the input left. */
export class NotSent extends TillerError {}

/** The app took the input, and what came of it is this failure. */
export class Answered extends TillerError {}

/** For the steps that only prepare a request. */
export function unsent(error: unknown): never {
  throw error instanceof TillerError ? new NotSent(error.code, error.message, error.details) : error;
}

export function failureAt(stage: AttemptStage, error: TillerError): TillerError {
  const caution = DELIVERY[stage].ambiguous ? ' It may have taken effect: observe, and do not simply repeat it.' : '';
  return error.with(DELIVERY[stage], error.message + caution);
}

/** One change to an app or a device, on any platform, which always knows how far it has come. */
export class Attempt {
  readonly outcome: Omit<ActionOutcome, keyof Delivery | 'settled' | 'warnings'> = {};
  readonly warnings: Warning[] = [];
  #isTaken = false;
  #isInDoubt = false;

  constructor(
    readonly deadline: Deadline,
    private readonly onFirstSend = () => {},
  ) {}

  get stage(): AttemptStage {
    return this.#isInDoubt ? 'sent' : this.#isTaken ? 'taken' : 'untouched';
  }

  /** Runs the whole change. Its result or its failure says whether the app was reached. */
  async run<Result extends object>(work: (attempt: this) => Promise<Result>) {
    try {
      const result = await work(this);
      this.confirm();
      return { ...DELIVERY[this.stage], ...this.outcome, warnings: unlessEmpty(this.warnings), ...result };
    } catch (error) {
      if (!(error instanceof TillerError)) console.error(error);
      if (error instanceof Answered) this.confirm();
      throw failureAt(this.stage, toTillerError(error).with({ secret: this.outcome.secret }));
    }
  }

  /**
   * Sends one piece of a longer input, such as the press of a click. The outcome is unknown until `confirm`.
   * `dispatch` may fail with `NotSent` only while none of it has left.
   */
  async send<T>(what: string, dispatch: () => Promise<T>): Promise<T> {
    const wasInDoubt = this.#isInDoubt;
    this.deadline.step(what);
    // An input that has begun is finished even when time is up, so that no button stays down.
    if (!wasInDoubt && this.deadline.expired) throw this.deadline.timeout();
    if (this.stage === 'untouched') this.onFirstSend();
    this.#isInDoubt = true;
    return dispatch().catch((error) => {
      if (error instanceof NotSent && !wasInDoubt) this.retract();
      if (error instanceof Answered) this.confirm();
      throw error;
    });
  }

  /** Sends a whole input, whose answer shows that it was taken. */
  async request<T>(what: string, dispatch: () => Promise<T>): Promise<T> {
    const answer = await this.send(what, dispatch);
    this.confirm();
    return answer;
  }

  /** What was sent is known to have reached the app. */
  confirm(): void {
    this.#isTaken ||= this.#isInDoubt;
    this.#isInDoubt = false;
  }

  /** What was sent since the last confirmation is known to have reached nothing. */
  retract(): void {
    this.#isInDoubt = false;
  }

  warn(code: string, message: string): void {
    this.warnings.push({ code, message });
  }
}
