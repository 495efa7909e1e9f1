// Puts frames of VP8 into a WebM file that can be sought in. The elements are those of RFC 9559, Matroska.
import type { VideoFrame } from '../model/video.ts';

const ID = {
  ...{ EBML: '1a45dfa3', DocType: '4282', DocTypeVersion: '4287', DocTypeReadVersion: '4285', Segment: '18538067' },
  ...{ Info: '1549a966', TimestampScale: '2ad7b1', Duration: '4489', MuxingApp: '4d80', WritingApp: '5741' },
  ...{ Tracks: '1654ae6b', TrackEntry: 'ae', TrackNumber: 'd7', TrackUID: '73c5', TrackType: '83', CodecID: '86' },
  ...{ Video: 'e0', PixelWidth: 'b0', PixelHeight: 'ba', Cluster: '1f43b675', Timestamp: 'e7', SimpleBlock: 'a3' },
  ...{ Cues: '1c53bb6b', CuePoint: 'bb', CueTime: 'b3', CueTrackPositions: 'b7', CueTrack: 'f7' },
  CueClusterPosition: 'f1',
};

/** A block's time is 16 signed bits of milliseconds from its cluster's. */
const MAX_CLUSTER_MS = 32_767;

/** Every size and number has a fixed length, so that the cues can stand before the clusters that they point to. */
function element(name: keyof typeof ID, ...content: (Buffer | string | number)[]): Buffer {
  const parts = content.map((part) => (typeof part === 'number' ? unsigned(part) : Buffer.from(part)));
  const size = unsigned(0x10000000 + parts.reduce((sum, { length }) => sum + length, 0));
  return Buffer.concat([Buffer.from(ID[name], 'hex'), size, ...parts]);
}

function unsigned(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const isKey = ({ data }: VideoFrame) => (data.readUInt8(0) & 1) === 0;

/** The first frame must be a key frame, whose header has the size (RFC 6386, section 9.1). */
export const sizeOfVideo = ({ data }: VideoFrame) => ({
  width: data.readUInt16LE(6) & 0x3fff,
  height: data.readUInt16LE(8) & 0x3fff,
});

export function toWebm(frames: readonly [VideoFrame, ...VideoFrame[]], durationMs: number): Buffer {
  const [first] = frames;
  const groups: { time: number; isKey: boolean; blocks: Buffer[] }[] = [];
  for (const frame of frames) {
    const time = Math.round(frame.atMs - first.atMs);
    let group = groups.at(-1);
    if (!group || isKey(frame) || time - group.time > MAX_CLUSTER_MS) {
      group = { time, isKey: isKey(frame), blocks: [] };
      groups.push(group);
    }
    const header = Buffer.from([0x81, 0, 0, isKey(frame) ? 0x80 : 0]);
    header.writeInt16BE(time - group.time, 1);
    group.blocks.push(element('SimpleBlock', header, frame.data));
  }
  const clusters = groups.map(({ time, blocks }) => element('Cluster', element('Timestamp', time), ...blocks));

  const duration = Buffer.alloc(8);
  duration.writeDoubleBE(durationMs);
  const { width, height } = sizeOfVideo(first);
  const writer = [element('MuxingApp', 'Tiller'), element('WritingApp', 'Tiller')];
  const track = [element('TrackNumber', 1), element('TrackUID', 1), element('TrackType', 1)];
  const video = element('Video', element('PixelWidth', width), element('PixelHeight', height));
  const head = Buffer.concat([
    element('Info', element('TimestampScale', 1_000_000), element('Duration', duration), ...writer),
    element('Tracks', element('TrackEntry', ...track, element('CodecID', 'V_VP8'), video)),
  ]);
  const cuesFrom = (start: number) => {
    let next = start;
    const points = groups.flatMap(({ time, isKey }, index) => {
      const place = element('CueTrackPositions', element('CueTrack', 1), element('CueClusterPosition', next));
      next += clusters[index]?.length ?? 0;
      return isKey ? element('CuePoint', element('CueTime', time), place) : [];
    });
    return element('Cues', Buffer.concat(points));
  };
  const cues = cuesFrom(head.length + cuesFrom(0).length);
  return Buffer.concat([
    element('EBML', element('DocType', 'webm'), element('DocTypeVersion', 2), element('DocTypeReadVersion', 2)),
    element('Segment', head, cues, Buffer.concat(clusters)),
  ]);
}
