import { join } from 'node:path';
import { ownProcessEnvironment } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { Logger } from '../../core/logger.ts';
import { Child } from '../../process/child.ts';
import type { Mirrored } from '../model/mirror.ts';
import type { Provider } from '../model/provider.ts';

/** A host keeps to the deadline by itself. One that is silent this long after it has hung. */
const GRACE_MS = 2000;
const MAX_FRAME_BYTES = 64 * 1024 * 1024;

type Verbs = Provider & Mirrored;
type Request<Verb extends keyof Verbs> = Parameters<Verbs[Verb]>[0];

/** A provider in a process of its own. */
export class Host {
  readonly #child: Child;
  /** Why it has gone, once it has. */
  lost: TillerError | undefined;

  constructor(env: Record<string, string>, logger: Logger) {
    this.#child = new Child({
      command: [process.execPath, join(__dirname, 'host.cjs')],
      cwd: '/',
      env: ownProcessEnvironment(env),
      maxFrameBytes: MAX_FRAME_BYTES,
      serve: () => undefined,
      lost: () => new TillerError('browser_lost', 'The browser crashed or was closed. Open another with web-open.'),
    });
    void this.#child.ended.then((reason) => {
      this.lost = reason;
      if (this.#child.output) logger.error(`host ${this.pid}`, this.#child.output);
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get ended(): Promise<unknown> {
    return this.#child.ended;
  }

  async call<Verb extends keyof Verbs>(
    verb: Verb,
    request: Request<Verb>,
    deadline: Deadline,
  ): Promise<Awaited<ReturnType<Verbs[Verb]>>> {
    if (this.lost) throw this.lost;
    deadline.throwIfCancelled();
    const reply = this.#child.channel.call(verb, { request, endsAt: Date.now() + deadline.remaining });
    // Left alive, it could wake up and act long after its caller was told that it had failed.
    const hung = new TillerError(
      'host_unresponsive',
      "The browser's host process hung, and was ended with its browser. Open another with web-open.",
    );
    const timer = setTimeout(() => void this.#child.kill(hung), deadline.remaining + GRACE_MS);
    try {
      return (await reply) as Awaited<ReturnType<Verbs[Verb]>>;
    } catch (error) {
      // A provider says how far an action came. Where its host has gone, nobody knows.
      if (
        verb !== 'act' ||
        !(error instanceof TillerError) ||
        'dispatched' in error.details ||
        !this.#child.channel.hasEnded
      )
        throw error;
      throw new TillerError(error.code, `${error.message} The action may or may not have been done.`, {
        dispatched: null,
        ambiguous: true,
      });
    } finally {
      clearTimeout(timer);
    }
  }

  /** Asks it to close, which saves a profile's cookies, and then makes sure. */
  async close(): Promise<void> {
    await this.call('lifecycle', { operation: 'close' }, new Deadline(GRACE_MS)).catch(() => {});
    await this.#child.kill(new TillerError('session_closed', 'The browser was closed.'));
  }
}
