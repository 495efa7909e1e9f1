// The report's player: a recording, with each action as a caption and as a mark under it.
import { type Html, html } from '../../../core/html.ts';
import type { EvidenceRecord } from './record.ts';

const CAPTION_MS = 2500;

/** The share of the timeline that a digit of a mark's number takes up, on a narrow screen. */
const DIGIT_SHARE = 0.025;

export interface Mark {
  atMs: number;
  text: string;
  isBad: boolean;
}

const clock = (ms: number) => new Date(ms).toISOString().slice(11, 23);
const shortClock = (ms: number) =>
  clock(ms)
    .slice(0, -2)
    .replace(/^00:0?/, '');

export function player({ facts }: EvidenceRecord, video: Buffer, all: readonly Mark[]): Html {
  const [start, duration] = [Number(facts.startedAtMs), Number(facts.durationMs)];
  const marks = all
    .map((mark, index) => ({ ...mark, atMs: mark.atMs - start, number: index + 1 }))
    .filter(({ atMs }) => atMs >= 0 && atMs <= duration);
  const cues = marks.map(({ atMs, text, number }, index) => {
    const end = Math.max(atMs + 1, Math.min(atMs + CAPTION_MS, marks[index + 1]?.atMs ?? duration));
    const plain = text.replace(/\s+/g, ' ').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    return `${clock(atMs)} --> ${clock(end)}\n${number}. ${plain}\n`;
  });
  const captions = Buffer.from(['WEBVTT\n', ...cues].join('\n')).toString('base64');
  const tone = (isBad: boolean) => (isBad ? 'bad' : '');
  // Where marks crowd, the last has its number, and the others are bare lines.
  const label = (number: number, index: number) => {
    const room = ((marks[index + 1]?.atMs ?? Number.POSITIVE_INFINITY) - (marks[index]?.atMs ?? 0)) / duration;
    return room >= DIGIT_SHARE * (String(number).length + 0.5) ? number : '';
  };
  return html`<figure>
<video controls src="data:video/webm;base64,${video.toString('base64')}"><track default kind="captions" label="Actions" src="data:text/vtt;base64,${captions}"></video>
<div class="marks">${marks.map(({ atMs, text, number, isBad }, index) => html`<span class="${tone(isBad)}" style="left:${((100 * atMs) / duration).toFixed(2)}%" title="${text}">${label(number, index)}</span>`)}</div>
<figcaption>${marks.map(({ atMs, text, number, isBad }) => html`<p class="${tone(isBad)}"><time>${shortClock(atMs)}</time> ${number}. ${text}</p>`)}${facts.note && html`<p class="faint">${facts.note}</p>`}</figcaption>
</figure>
`;
}
