import type { Deadline } from '../../core/deadline.ts';
import { TillerError, toFailure } from '../../core/errors.ts';

/** A failure from before the request left for the device. */
export class NotSent extends TillerError {}

/** The device took the request, and answered with an error. */
export class Answered extends TillerError {}

/** One change to a device on its way, which always knows how far it has come. */
export class Attempt {
  /** `sent` is the stretch in which a failure leaves the outcome unknown. */
  stage: 'untouched' | 'sent' | 'taken' = 'untouched';
  /** What is typed goes into a password field. */
  secret: true | undefined;

  private constructor(
    readonly deadline: Deadline,
    private readonly onFirstSend: () => void,
  ) {}

  /** Runs the work, and makes any failure of it say whether the device was reached. */
  static async run<T>(deadline: Deadline, work: (attempt: Attempt) => Promise<T>, onFirstSend = () => {}): Promise<T> {
    const attempt = new Attempt(deadline, onFirstSend);
    try {
      return await work(attempt);
    } catch (error) {
      if (!(error instanceof TillerError)) console.error(error);
      const { ok: _, error: code, message, ...details } = toFailure(error);
      const { stage, secret } = attempt;
      const caution = stage === 'sent' ? ' It may have taken effect: observe, and do not simply repeat it.' : '';
      const facts = { dispatched: stage !== 'untouched', ambiguous: stage === 'sent', secret };
      throw new TillerError(code, message + caution, { ...details, ...facts });
    }
  }

  async send<T>(what: string, dispatch: () => Promise<T>): Promise<T> {
    this.deadline.step(what);
    if (this.deadline.expired) throw this.deadline.timeout();
    const before = this.stage;
    if (before === 'untouched') this.onFirstSend();
    this.stage = 'sent';
    try {
      const answer = await dispatch();
      this.stage = 'taken';
      return answer;
    } catch (error) {
      if (error instanceof NotSent) this.stage = before;
      if (error instanceof Answered) this.stage = 'taken';
      throw error;
    }
  }
}

/** For the steps that only prepare a request. */
export function unsent(error: unknown): never {
  throw error instanceof TillerError ? new NotSent(error.code, error.message, error.details) : error;
}
