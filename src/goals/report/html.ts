import { readFileSync } from 'node:fs';
import type { Attachment } from '../../command/reply.ts';
import { quietly } from '../../core/files.ts';
import { type Html, html } from '../../core/html.ts';
import { page } from '../../core/page.ts';
import { count, type Line, type Part } from './document.ts';
import style from './report.css';

/** Of one Script, the last ones are shown. */
const MAX_PICTURES = 8;
const MAX_PICTURE_BYTES = 8 * 2 ** 20;

const DIFF_LINES: Record<string, string> = { '+': 'good', '-': 'bad', '@': 'faint', '\\': 'faint' };

/** One file that holds the whole report, with the screenshots of the operations that it cites. */
export function toHtml(title: string, parts: readonly Part[], picturesOf: (id: string) => Attachment[]): string {
  let room = MAX_PICTURE_BYTES;
  const pictures = (operationId: string) => {
    const all = picturesOf(operationId);
    const images = all.slice(-MAX_PICTURES).flatMap(({ path, mimeType }) => {
      const bytes = quietly(() => readFileSync(path));
      if (!bytes || bytes.length > room) return [];
      room -= bytes.length;
      return html`<img alt="Screenshot" src="data:${mimeType};base64,${bytes.toString('base64')}">`;
    });
    const missing = all.length - images.length;
    return [images, missing > 0 && html`<p class="faint">Not shown: ${count(missing, 'screenshot')}.</p>`];
  };

  const render = (part: Part): Html => {
    switch (part.type) {
      case 'heading':
        return html`<h${part.level}>${line(part.line)}</h${part.level}>\n`;
      case 'paragraph':
        return html`<p class="${part.look}">${line(part.line)}</p>\n`;
      case 'table':
        return table(part);
      case 'output':
        return html`<pre>\n${part.text.trimEnd()}</pre>\n`;
      case 'diff':
        return html`<pre class="diff">${part.text.split('\n').map((text) => html`<span class="${DIFF_LINES[text.charAt(0)]}">${text}\n</span>`)}</pre>\n`;
      case 'fold':
        return html`<details><summary>${part.summary}</summary>${part.parts.map(render)}</details>\n`;
      case 'group':
        return html`<section>${part.parts.map(render)}</section>\n`;
      case 'pictures':
        return html`<div class="pictures">${pictures(part.operationId)}</div>\n`;
    }
  };
  return page(title, style, html`${parts.map(render)}`);
}

function line(spans: Line): unknown[] {
  return spans.map((span) => {
    if (typeof span === 'string') return span;
    if ('code' in span) return html`<code>${span.code}</code>`;
    if ('toned' in span) return html`<span class="${span.tone}">${span.toned}</span>`;
    return html`<b class="${span.tone && `badge ${span.tone}`}">${span.strong}</b>`;
  });
}

function table({ header, rows, more = 0 }: Extract<Part, { type: 'table' }>): Html {
  const body = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${line(cell)}</td>`)}</tr>\n`);
  const last = more > 0 && html`<tr><td class="faint" colspan="${header.length}">and ${more} more</td></tr>`;
  return html`<table><tr>${header.map((name) => html`<th>${name}</th>`)}</tr>\n${body}${last}</table>\n`;
}
