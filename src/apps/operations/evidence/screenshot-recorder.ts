import { join } from 'node:path';
import { Deadline } from '../../../core/deadline.ts';
import { removeFile } from '../../../core/files.ts';
import type { TargetHandle } from '../../targets/target-handle.ts';
import type { OperationLog } from './log.ts';

/** A model takes longer than this to decide, and a loop of code doesn't. */
const IDLE_MS = 250;
const PICTURE_MS = 3000;

/** Takes the pictures of an operation's report. A picture that can't be had never fails the work. */
export class ScreenshotRecorder {
  #timer: NodeJS.Timeout | undefined;
  #generation = 0;

  constructor(private readonly log: OperationLog) {}

  async now(screen: TargetHandle, revision = 0): Promise<void> {
    const generation = this.discardPending();
    const path = join(this.log.folder, `picture-${generation}.tmp`);
    try {
      const size = await screen.screenshot({ path, format: 'jpeg' }, new Deadline(PICTURE_MS));
      if (generation === this.#generation) this.log.attach(path, { revision, facts: { ...size } });
    } catch {
      // The report then goes without.
    } finally {
      removeFile(path);
    }
  }

  /** With a recording every step gets its picture. Otherwise one is taken only if the app is left alone for a moment. */
  async afterStep(screen: TargetHandle, revision = 0): Promise<void> {
    if (this.log.recordingDir) return this.now(screen, revision);
    this.discardPending();
    this.#timer = setTimeout(() => void this.now(screen, revision), IDLE_MS);
  }

  /** The app is about to change, and a picture under way would show the wrong moment. */
  discardPending(): number {
    clearTimeout(this.#timer);
    return ++this.#generation;
  }
}
