import { Duplex } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deliver, unsaved } from '../../src/apps/envelope/envelope.ts';
import { valueAt } from '../../src/apps/envelope/extractor.ts';
import { ActionClock, CaptureLog } from '../../src/apps/model/capture-log.ts';
import { difference } from '../../src/apps/model/changes.ts';
import { summarise } from '../../src/apps/model/summary.ts';
import { browserFlags } from '../../src/browser/launch.ts';
import { browserCandidates } from '../../src/browser/locate.ts';
import { Channel } from '../../src/core/channel.ts';
import { bytesOf } from '../../src/core/json.ts';
import { maskEvidence, TypedPasswords } from '../../src/core/redaction/index.ts';
import { check, cut, places } from '../support/property.ts';

const text = (maxLength: number) =>
  fc.tuple(fc.constantFrom('a', '日', '"'), fc.nat(maxLength)).map(([letter, length]) => letter.repeat(length));

test('an envelope keeps to its budget, with its value whole or not at all', () => {
  check(
    fc.property(text(20_000), text(9000), text(9000), fc.boolean(), (value, message, question, hasFailed) => {
      const extraction = hasFailed ? ({ status: 'failed', message } as const) : ({ status: 'skipped' } as const);
      const control = { source: unsaved('offline'), pendingQuestion: question };
      const reply = deliver({ command: 'x', execution: { ok: true, message }, control, extraction, value }, 16_384);
      expect(bytesOf(reply)).toBeLessThanOrEqual(16_384);
      expect(reply.value).toBe(reply.failureStage ? undefined : value);
      expect(reply.execution.ok).toBe(true);
    }),
  );
});

test('summaries keep to their budget, and their nextOffset leads through every node once', () => {
  check(
    fc.property(
      fc.array(text(300), { maxLength: 200, size: 'max' }),
      fc.integer({ min: 3000, max: 12_000 }),
      (texts, maxBytes) => {
        const all = texts.map((text, index) => ({ nodeRef: `a${index}`, role: 'text', text, index }));
        const seen: string[] = [];
        for (let offset: number | undefined = 0; offset !== undefined; ) {
          const summary = summarise(
            { page: { navigationId: '' }, nodes: all.slice(offset), total: all.length, onScreen: false },
            maxBytes,
          );
          expect(bytesOf(summary)).toBeLessThanOrEqual(maxBytes);
          expect(summary.omitted + summary.nodes.length).toBe(all.length);
          seen.push(...summary.nodes.map(({ nodeRef }) => nodeRef));
          offset = summary.nextOffset;
        }
        expect(seen).toEqual(all.map(({ nodeRef }) => nodeRef));
      },
    ),
    60,
  );
});

test('a difference accounts for every state that came or went', () => {
  const screen = fc.array(fc.tuple(fc.nat(9), fc.constantFrom('a', 'b', 'c'))).map((entries) => new Map(entries));
  check(
    fc.property(screen, screen, (before, after) => {
      const { appeared, changed, gone } = difference(before, after);
      const statesOf = (map: typeof before, keys: number[]) => keys.map((key) => map.get(key));
      const added = [...before.values(), ...statesOf(after, [...appeared, ...changed])];
      expect(added.sort()).toEqual([...after.values(), ...statesOf(before, [...gone, ...changed])].sort());
    }),
  );
});

test("a capture's cursor repeats nothing, and misses nothing without saying gap", () => {
  check(
    fc.property(fc.array(fc.tuple(fc.nat(12), fc.integer({ min: 1, max: 8 }))), (steps) => {
      const log = new CaptureLog<{ n: number }>('logs', new ActionClock(), 10);
      let [added, last] = [0, 0];
      let after: string | undefined;
      for (const [count, limit] of steps) {
        for (let n = 0; n < count; n++) log.add({ n: ++added });
        const page = log.read({ stream: 'logs', after, limit });
        const numbers = page.items.map((item) => Reflect.get(item, 'n'));
        const first = page.gap ? added - 9 : last + 1;
        expect(first > last + 1).toBe(page.gap);
        expect(numbers).toEqual(numbers.map((_, index) => first + index));
        [last, after] = [numbers.at(-1) ?? last, page.nextCursor];
        expect(page.hasMore).toBe(last < added);
      }
    }),
  );
});

test('a channel takes the same messages wherever their bytes are cut', () => {
  check(
    fc.property(fc.array(fc.string({ unit: 'grapheme' })), places, (values, places) => {
      const received: unknown[] = [];
      const stream = new Duplex({ read() {}, write: (_bytes, _encoding, done) => done() });
      new Channel(stream, (_, params) => received.push(params), { maxFrameBytes: 10_000 });
      const bytes = Buffer.from(
        values.map((params, id) => `${JSON.stringify({ id, method: 'm', params })}\n`).join(''),
      );
      for (const piece of cut(bytes, places)) stream.emit('data', piece);
      expect(received).toEqual(values);
    }),
  );
});

test('a JSON Pointer reaches any key, and nothing that is inherited', () => {
  check(
    fc.property(fc.array(fc.string({ unit: fc.constantFrom('~', '/', '0', '1', 'a') })), (keys) => {
      const root = keys.reduceRight<unknown>((inner, key) => ({ [key]: inner }), 'found');
      expect(valueAt(root, keys.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join(''))).toBe(
        'found',
      );
    }),
  );
  for (const pointer of ['/constructor', '/list/length', '/list/00'])
    expect(() => valueAt({ list: [1] }, pointer)).toThrow('nothing at');
});

test('redaction takes out secrets by name, place and value, and leaves words about them', () => {
  const given = {
    accessToken: 'abc',
    body: '{"user":"ada","password":"p\\"w"}',
    items: [
      { area: 'cookie', key: 'sid', value: '1' },
      { area: 'local', key: 'theme', value: 'dark' },
    ],
    text: 'Password: at least 8 letters, not hunter2',
  };
  expect(maskEvidence(given, new TypedPasswords(['hunter2']))).toEqual({
    accessToken: '[redacted]',
    body: '{"user":"ada","password":"[redacted]"}',
    items: [{ area: 'cookie', key: 'sid', value: '[redacted]' }, given.items[1]],
    text: 'Password: at least 8 letters, not [redacted]',
  });
});

test("a browser is looked for in a Mac's usual places, and keeps its sandbox for all but root", () => {
  expect(browserCandidates('darwin', '/Users/me')).toEqual(
    expect.arrayContaining([
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      '/Users/me/Applications/Chromium.app/Contents/MacOS/Chromium',
    ]),
  );
  const options = { program: '', profile: '/p', headless: true, args: [] };
  expect([false, true].map((isRoot) => browserFlags(options, isRoot).includes('--no-sandbox'))).toEqual([false, true]);
});

test("a password that is a common word is taken out where it travels, and not from the page's words", () => {
  const words = { verdict: 'passed', label: 'Confirm password', command: 'web-input' };
  const given = { ...words, requestBody: 'pw=password', url: '/password?pw=password' };
  expect(maskEvidence(given, new TypedPasswords(['pass', 'password', 'input']))).toEqual({
    ...words,
    requestBody: 'pw=[redacted]',
    url: '/password?pw=[redacted]',
  });
});
