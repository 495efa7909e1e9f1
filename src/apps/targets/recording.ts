import { readFileSync, writeFileSync } from 'node:fs';
import { Deadline } from '../../core/deadline.ts';
import { ifPresent, PRIVATE_FILE, removeFile } from '../../core/files.ts';
import { MAX_VIDEO_BYTES, type RecordingRequest, unspool } from '../model/video.ts';
import type { BrowserHost } from './tab-handle.ts';
import { sizeOfVideo, toWebm } from './webm.ts';

const CALL_MS = 15_000;

/** How long the last frame is shown. */
const TAIL_MS = 500;

/** A video of one browser, which shows one tab at a time. */
export class Recording {
  #view: string | undefined;

  constructor(
    private readonly host: BrowserHost,
    readonly spool: string,
  ) {}

  async show(view: string, options?: { followsActions: true }): Promise<void> {
    if (view === this.#view) return;
    this.#view = view;
    await this.#ask({ operation: 'record', spool: this.spool, view, ...options });
  }

  /** Writes what there is so far as WebM, also when the browser has gone. Undefined if there is nothing. */
  async save(path: string, { isLast }: { isLast: boolean }) {
    const { spool } = this;
    await this.#ask({ operation: isLast ? 'stopRecording' : 'flushRecording', spool }).catch(() => {});
    const bytes = ifPresent(() => readFileSync(spool)) ?? Buffer.alloc(0);
    if (isLast) removeFile(spool);
    const [first, ...others] = unspool(bytes);
    if (!first) return undefined;
    const durationMs = Math.round((others.at(-1) ?? first).atMs - first.atMs) + TAIL_MS;
    writeFileSync(path, toWebm([first, ...others], durationMs), { mode: PRIVATE_FILE });
    const note =
      bytes.length < MAX_VIDEO_BYTES ? undefined : `It ends early, at its limit of ${MAX_VIDEO_BYTES / 2 ** 20} MiB.`;
    return { ...sizeOfVideo(first), startedAtMs: Math.round(first.atMs), durationMs, note };
  }

  #ask(request: RecordingRequest) {
    return this.host.call('lifecycle', request, new Deadline(CALL_MS));
  }
}
