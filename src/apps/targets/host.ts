import { join } from 'node:path';
import { ownProcessEnvironment } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { Logger } from '../../core/logger.ts';
import { Child } from '../../process/child.ts';
import { failureAt } from '../model/attempt.ts';
import type { ProviderVerb } from '../model/provider.ts';

/** A host keeps to the deadline by itself. One that is silent this long after it has hung. */
const GRACE_MS = 2000;
const MAX_FRAME_BYTES = 64 * 1024 * 1024;

type Served<Verbs> = Record<keyof Verbs | 'lifecycle', ProviderVerb>;

export interface HostKind<Verbs extends Served<Verbs>> {
  /** A bundle in the folder of the built program, and its arguments. */
  command: [bundle: string, ...args: string[]];
  /** The request that lets it end well. */
  closeRequest: Parameters<Verbs['lifecycle']>[0];
  /** What its callers are told once it has gone by itself, has hung, or was closed. */
  lost(): TillerError;
  hung: string;
  closed: string;
}

/** A provider in a process of its own. */
export class Host<Verbs extends Served<Verbs>> extends Child {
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
    super({
      command: [process.execPath, join(__dirname, bundle), ...args],
      cwd: '/',
      env: ownProcessEnvironment(env),
      maxFrameBytes: MAX_FRAME_BYTES,
      serve: () => undefined,
      lost: kind.lost,
    });
    void this.ended.then((reason) => {
      this.lost = reason;
      if (this.output) logger?.error(`host ${this.pid}`, this.output);
    });
  }

  /** True from the moment that it is killed. */
  get isEnding(): boolean {
    return this.channel.hasEnded;
  }

  async call<Name extends (keyof Verbs & string) | 'lifecycle'>(
    verb: Name,
    request: Parameters<Verbs[Name]>[0],
    deadline: Deadline,
    isWrite = verb === 'act',
  ): Promise<Awaited<ReturnType<Verbs[Name]>>> {
    if (this.lost) throw this.lost;
    deadline.throwIfCancelled();
    const { passwords } = this;
    this.passwords = undefined;
    const reply = this.channel.call(verb, { request, endsAt: Date.now() + deadline.remaining, passwords });
    // Left alive, it could wake up and act long after its caller was told that it had failed.
    const kill = () => void this.kill(new TillerError('host_unresponsive', this.kind.hung));
    const timer = setTimeout(kill, deadline.remaining + GRACE_MS);
    try {
      return (await reply) as Awaited<ReturnType<Verbs[Name]>>;
    } catch (error) {
      // A provider says how far an action came. Where its host has gone, nobody knows.
      const isLost = isWrite && this.isEnding && error instanceof TillerError && !('dispatched' in error.details);
      throw isLost ? failureAt('lost', error) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Asks it to close, which saves a profile's cookies or stops a phone's helper, and then makes sure. */
  async close(): Promise<void> {
    const { closeRequest, closed } = this.kind;
    await this.call('lifecycle', closeRequest, new Deadline(GRACE_MS)).catch(() => {});
    await this.kill(new TillerError('session_closed', closed));
  }
}
