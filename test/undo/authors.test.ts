import { expect, test } from 'vitest';
import { Authors } from '../../src/project/undo/authors.ts';
import { type Call, type Point, QUICK_MS } from '../../src/project/undo/records.ts';

test("a file that a long command reset, and that was written late in it, may be the person's", () => {
  const files = { named: ['cart.js', 'report.txt'], reset: ['cart.js'], found: [], made: [] };
  const call: Call = { agent: {}, via: 'shell', from: 0, to: 6 * QUICK_MS, isOpen: true, writes: true, ...files };
  const rest = { label: '', project: '/shop', agent: {}, from: 0, stakes: [], unsaved: [], refs: [] };
  const authors = new Authors({ id: 'a', kind: 'command', call, ...rest } satisfies Point, [], false);
  const [early, late] = [QUICK_MS / 2, 3 * QUICK_MS];

  expect(authors.of('cart.js', { time: late, isHarmless: false })).toBe('both');
  expect(authors.of('cart.js', { time: late, isHarmless: true })).toBe('agent');
  expect(authors.of('cart.js', { time: early, isHarmless: false })).toBe('agent');
  expect(authors.of('report.txt', { time: late, isHarmless: false })).toBe('agent');
});
