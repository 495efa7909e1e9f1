import { maskedOutput } from '../../src/terminal/output/masked.ts';
import type { Page, PageRequest } from '../../src/terminal/output/page.ts';
import type { Range } from '../../src/terminal/output/scan.ts';
import { readText } from '../../src/terminal/output/text-page.ts';

export const START = { seq: 0, offset: 0 };
export const COLS = 80;

export function request(content: Buffer | string, more: Partial<PageRequest> = {}): PageRequest {
  const bytes = Buffer.from(content);
  const source = { start: 0, end: bytes.length, read: (from: number, to: number) => bytes.subarray(from, to) };
  return { source, cursor: START, end: bytes.length, final: true, maxBytes: 2 ** 22, cols: COLS, ...more };
}

/** All of some output, as an agent sees it. */
export function range(content: Buffer | string, more: Partial<PageRequest> = {}): Range {
  const { source, ...rest } = request(content, more);
  const log = { ...source, read: (from: number, to: number) => Buffer.from(source.read(from, to)) };
  return { ...rest, log, masked: true, source: maskedOutput(log, { start: 0, end: rest.final ? log.end : undefined }) };
}

export function pages(read: (request: PageRequest) => Page, first: PageRequest): Page[] {
  const all = [read(first)];
  for (let last = all[0]; last?.hasMore; last = all.at(-1)) all.push(read({ ...first, cursor: last.next }));
  return all;
}

export const joined = (all: Page[]) => all.map(({ output }) => output).join('');
export const text = (content: Buffer | string, more?: Partial<PageRequest>) =>
  joined(pages(readText, request(content, more)));
