// A browser's host appends each frame of a recording to a spool file, so that a crash loses none of them.

export const MAX_VIDEO_BYTES = 16 * 1024 * 1024;

const HEADER_BYTES = 12;

/** One frame of VP8. */
export interface VideoFrame {
  atMs: number;
  data: Buffer;
}

export function spooled({ atMs, data }: VideoFrame): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(data.length);
  header.writeDoubleLE(atMs, 4);
  return Buffer.concat([header, data]);
}

/** A last frame that was cut short is left out. */
export function unspool(spool: Buffer): VideoFrame[] {
  const frames: VideoFrame[] = [];
  for (let at = 0; at + HEADER_BYTES <= spool.length; ) {
    const end = at + HEADER_BYTES + spool.readUInt32LE(at);
    if (end > spool.length) break;
    frames.push({ atMs: spool.readDoubleLE(at + 4), data: spool.subarray(at + HEADER_BYTES, end) });
    at = end;
  }
  return frames;
}

export type RecordingRequest =
  /** Begins the recording with this spool, or turns it to another tab. With `followsActions`, every action does that. */
  | { operation: 'record'; spool: string; view: string; followsActions?: true }
  /** Brings the spool up to this moment. */
  | { operation: 'flushRecording' | 'stopRecording'; spool: string };
