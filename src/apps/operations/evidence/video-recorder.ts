import { join } from 'node:path';
import { invalidArgument, toFailure } from '../../../core/errors.ts';
import { pick } from '../../../core/json.ts';
import type { Target } from '../../model/target.ts';
import type { Browsers } from '../../targets/browsers.ts';
import { Recording } from '../../targets/recording.ts';
import type { OperationLog } from './log.ts';

/** Records each browser that an operation uses. A recording that can't be had is noted, and never fails the work. */
export class VideoRecorder {
  readonly #recordings = new Map<string, Recording>();
  #saving = Promise.resolve();

  constructor(
    private readonly log: OperationLog,
    private readonly browsers: Browsers,
  ) {}

  /** Turns to the tab that the operation is about to use. */
  async follow(target: Target | undefined): Promise<void> {
    if (target?.platform !== 'web') return;
    const { sessionId, targetId } = target;
    const host = this.browsers.live.find((it) => it.sessionId === sessionId)?.host;
    if (!host) return;
    const recording =
      this.#recordings.get(sessionId) ?? new Recording(host, join(this.log.folder, `${sessionId}.spool`));
    this.#recordings.set(sessionId, recording);
    await recording.show(targetId).catch((error) => this.#note(error));
  }

  /** Attaches what there is so far. */
  save({ isLast = false } = {}): Promise<void> {
    const recordings = [...this.#recordings];
    if (isLast) this.#recordings.clear();
    this.#saving = this.#saving.then(async () => {
      for (const [sessionId, recording] of recordings) {
        const path = join(this.log.folder, `${sessionId}.tmp`);
        try {
          const facts = await recording.save(path, { isLast });
          if (facts) this.log.attach(path, { facts: { ...facts, sessionId } });
        } catch (error) {
          this.#note(error);
        }
      }
    });
    return this.#saving;
  }

  #note(error: unknown): void {
    try {
      this.log.append('recording_failed', { facts: pick(toFailure(error), ['error', 'message']) });
    } catch {
      // The operation's next record fails in the same way, and says so.
    }
  }
}

export function assertRecordable(record: boolean | undefined, target: Target | null): void {
  if (record && target && target.platform !== 'web')
    throw invalidArgument(
      'record',
      'only a browser can be recorded. For a screenshot of every step, give recordingDir.',
    );
}
