import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MASK } from '../../src/core/redaction/index.ts';
import { maskedOutput } from '../../src/terminal/output/masked.ts';
import type { PageRequest } from '../../src/terminal/output/page.ts';
import { readRaw } from '../../src/terminal/output/raw-page.ts';
import { readText } from '../../src/terminal/output/text-page.ts';
import { joined, pages, request } from '../support/pages.ts';
import { check, cut, places, terminalOutput } from '../support/property.ts';

const BODY = 'Zq7'.repeat(12);
const KEY = `ghp_${BODY}`;

function masked(content: Buffer | string, more: Partial<PageRequest> = {}): PageRequest {
  const plain = request(content, more);
  const log = { ...plain.source, read: (from: number, to: number) => Buffer.from(plain.source.read(from, to)) };
  return {
    ...plain,
    masked: true,
    source: maskedOutput(log, { start: 0, end: plain.final ? plain.end : undefined }),
  };
}

const pageSize = fc.integer({ min: 1, max: 60 });

test('a key is masked whatever colours cut it, and wherever pages or a cursor do', () => {
  const colour = fc.constantFrom('\x1b[31m', '\x1b[m\x1b[K', '\x1b(B\x1b[m', '\x1b[38;5;1m');
  check(
    fc.property(places, colour, pageSize, fc.nat(40), (cuts, sequence, maxBytes, seq) => {
      const line = `key: ${cut(Buffer.from(KEY), cuts).join(sequence)} ok\r\n`;
      expect(joined(pages(readText, masked(line, { maxBytes })))).toBe(`key: ${MASK} ok\n`);
      const raw = joined(pages(readRaw, masked(line, { maxBytes })));
      expect(raw.replaceAll(sequence, '')).toBe(`key: ${MASK.padEnd(KEY.length, '*')} ok\r\n`);
      for (const read of [readText, readRaw])
        expect(read(masked(line, { cursor: { seq, offset: 0 } })).output).not.toMatch(/[Zq7]/);
    }),
  );
});

test('output without a key is the same for an agent', () => {
  check(
    fc.property(terminalOutput, pageSize, (bytes, maxBytes) => {
      for (const read of [readText, readRaw])
        expect(pages(read, masked(bytes, { maxBytes }))).toEqual(pages(read, request(bytes, { maxBytes })));
    }),
  );
});

test('a key that is still arriving shows no more than its first characters', () => {
  for (let length = MASK.length; length <= KEY.length; length++)
    expect(readText(masked(`> ${KEY.slice(0, length)}`, { final: false })).partial).toBe(`> ${MASK}`);
});

test('a key is masked where a long line is handed over in pieces', () => {
  const before = '.'.repeat(64 * 1024 - 20);
  const text = joined(pages(readText, masked(`${before}${KEY} end\r\n`)));
  expect(text.slice(before.length)).toMatch(/^\[key hidden\]\** end\n$/);
});

test.each([
  ['a link', `\x1b]8;;https://example.com/?t=${KEY}\x07here\x1b]8;;\x07\r\n`],
  ['a forced wrap', `${'.'.repeat(70)}${KEY.slice(0, 10)} \r${KEY.slice(10)}\r\n`],
  ['a colour straight after a word', `word\x1b[1m${KEY}\r\n`],
])('a key is masked in %s', (_, line) => {
  for (const read of [readText, readRaw]) expect(read(masked(line)).output).not.toContain('Zq7');
});

test('a key that a line editor drew letter by letter is masked in the text', () => {
  const drawn = `$ ${[...KEY].map((letter) => `${letter}\b\x1b[32m${letter}`).join('')}\r\n`;
  expect(joined(pages(readText, masked(drawn, { maxBytes: 7 })))).toBe(`$ ${MASK}\n`);
});
