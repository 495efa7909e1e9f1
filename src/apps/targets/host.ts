import { join } from 'node:path';
import { ownProcessEnvironment } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { Logger } from '../../core/logger.ts';
import { Child } from '../../process/child.ts';

/** A host keeps to the deadline by itself. One that is silent this long after it has hung. */
const GRACE_MS = 2000;
const MAX_FRAME_BYTES = 64 * 1024 * 1024;

type Verb = (request: never, deadline: Deadline) => Promise<unknown>;
type Served<Verbs> = Record<keyof Verbs | 'lifecycle', Verb>;

export interface HostKind<Verbs extends Served<Verbs>> {
  /** A bundle in the folder of the built program, and its arguments. */
  command: [bundle: string, ...args: string[]];
  /** The request that lets it end well. */
  farewell: Parameters<Verbs['lifecycle']>[0];
  /** What its callers are told once it has gone. */
  error(how: 'lost' | 'hung' | 'closed'): TillerError;
}

/** A provider in a process of its own. */
export class Host<Verbs extends Served<Verbs>> {
  readonly #child: Child;
  /** Why it has gone, once it has. */
  lost: TillerError | undefined;

  constructor(
    private readonly kind: HostKind<Verbs>,
    env: Record<string, string>,
    logger?: Logger,
    /** Passwords that were typed through an earlier host of the same device. They go with the first call. */
    private passwords?: string[],
  ) {
    const [bundle, ...args] = kind.command;
    this.#child = new Child({
      command: [process.execPath, join(__dirname, bundle), ...args],
      cwd: '/',
      env: ownProcessEnvironment(env),
      maxFrameBytes: MAX_FRAME_BYTES,
      serve: () => undefined,
      lost: () => kind.error('lost'),
    });
    void this.#child.ended.then((reason) => {
      this.lost = reason;
      if (this.#child.output) logger?.error(`host ${this.pid}`, this.#child.output);
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  /** True from the moment that it is killed. */
  get isEnding(): boolean {
    return this.#child.channel.hasEnded;
  }

  get ended(): Promise<unknown> {
    return this.#child.ended;
  }

  async call<Name extends keyof Verbs & string>(
    verb: Name,
    request: Parameters<Verbs[Name]>[0],
    deadline: Deadline,
    isWrite = verb === 'act',
  ): Promise<Awaited<ReturnType<Verbs[Name]>>> {
    if (this.lost) throw this.lost;
    deadline.throwIfCancelled();
    const { passwords } = this;
    this.passwords = undefined;
    const reply = this.#child.channel.call(verb, { request, endsAt: Date.now() + deadline.remaining, passwords });
    // Left alive, it could wake up and act long after its caller was told that it had failed.
    const timer = setTimeout(() => void this.#child.kill(this.kind.error('hung')), deadline.remaining + GRACE_MS);
    try {
      return (await reply) as Awaited<ReturnType<Verbs[Name]>>;
    } catch (error) {
      // A provider says how far an action came. Where its host has gone, nobody knows.
      if (!isWrite || !(error instanceof TillerError) || 'dispatched' in error.details || !this.isEnding) throw error;
      throw new TillerError(error.code, `${error.message} The action may or may not have been done.`, {
        dispatched: null,
        ambiguous: true,
      });
    } finally {
      clearTimeout(timer);
    }
  }

  /** Asks it to close, which saves a profile's cookies or stops a phone's helper, and then makes sure. */
  async close(): Promise<void> {
    await this.call('lifecycle' as keyof Verbs & string, this.kind.farewell as never, new Deadline(GRACE_MS)).catch(
      () => {},
    );
    await this.#child.kill(this.kind.error('closed'));
  }
}
