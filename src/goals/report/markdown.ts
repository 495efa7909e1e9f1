import { characterStart, lastBytes } from '../../terminal/output/bytes.ts';
import type { Line, Part } from './document.ts';

/** GitHub takes 65,536 characters in a pull request's description. This leaves some for its author. */
const MAX_BYTES = 60_000;

const CUT_NOTICE = '_The rest is too long for a pull request. `tiller goal report --format html` has all of it._';

/** The most bytes of a text and of an output or a diff, and the most rows of a table. */
interface Room {
  text: number;
  block: number;
  rows: number;
}

/** The first with which the report fits is used. Each has a row for every criterion. */
const ROOMS: Room[] = [
  { text: 4000, block: 8000, rows: 200 },
  { text: 1000, block: 1500, rows: 100 },
  { text: 300, block: 500, rows: 50 },
  { text: 100, block: 150, rows: 50 },
];

/** Markdown that fits a pull request. Whatever a caller or a program wrote stays text. */
export function toMarkdown(parts: readonly Part[]): string {
  let sections: string[] = [];
  for (const room of ROOMS) {
    sections = render(parts, room);
    if (Buffer.byteLength(sections.join('\n\n')) <= MAX_BYTES) return `${sections.join('\n\n')}\n`;
  }
  let bytes = 0;
  const fitting = sections.filter((section) => {
    bytes += Buffer.byteLength(section) + 2;
    return bytes <= MAX_BYTES;
  });
  return `${[...fitting, CUT_NOTICE].join('\n\n')}\n`;
}

function render(parts: readonly Part[], room: Room): string[] {
  return parts.flatMap((part): string | string[] => {
    switch (part.type) {
      case 'heading':
        return `${'#'.repeat(part.level + 1)} ${line(part.line, room)}`;
      case 'paragraph':
        return (part.look === 'warning' ? '> ⚠️ ' : part.look === 'quote' ? '> ' : '') + line(part.line, room);
      case 'table':
        return table(part, room);
      case 'output':
        return block('text', isOver(part.text, room.block) ? `…${lastBytes(part.text, room.block)}` : part.text);
      case 'diff':
        return block('diff', start(part.text, room.block));
      case 'fold':
        return [`<details><summary>${part.summary}</summary>`, ...render(part.parts, room), '</details>'].join('\n\n');
      case 'group':
        return render(part.parts, room);
      default:
        return [];
    }
  });
}

const isOver = (text: string, most: number) => Buffer.byteLength(text) > most;

function start(text: string, most: number): string {
  const bytes = Buffer.from(text);
  return bytes.length > most ? `${bytes.toString('utf8', 0, characterStart(bytes, most))}…` : text;
}

/** Marks that reverse the writing direction could make a line read as something else. */
const printable = (text: string) =>
  text.replace(/[^\P{Cc}\t\n]/gu, ' ').replace(/[\u202a-\u202e\u2066-\u2069]/g, '\ufffd');

const oneLine = (text: string) => printable(text).replace(/\s*\n\s*/g, ' ⏎ ');

function line(spans: Line, room: Room): string {
  const text = (given: string) => oneLine(start(given, room.text)).replace(/[\\`*_[\]<>&~#$!@]/g, '\\$&');
  const pieces = spans.map((span) => {
    if (typeof span === 'string') return text(span);
    if ('code' in span) return code(oneLine(start(span.code, room.text)).trim());
    return 'strong' in span ? `**${text(span.strong)}**` : text(span.toned);
  });
  return pieces.join('').trim();
}

function fenceFor(content: string, least: number): string {
  return '`'.repeat((content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function code(content: string): string {
  const fence = fenceFor(content, 1);
  return fence.length > 1 ? `${fence} ${content} ${fence}` : `\`${content || ' '}\``;
}

function block(language: string, content: string): string {
  const body = printable(content).trimEnd();
  const fence = fenceFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

function table({ header, rows, more = 0 }: Extract<Part, { type: 'table' }>, room: Room): string {
  const cells = rows.slice(0, room.rows).map((row) => row.map((cell) => line(cell, room).replaceAll('|', '\\|')));
  const missing = more + rows.length - cells.length;
  const last = missing > 0 ? [[`and ${missing} more`]] : [];
  return [header, header.map(() => '---'), ...cells, ...last].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
