import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EchoFilter } from '../../src/terminal/input/echo-filter.ts';
import { check } from '../support/property.ts';

test.for([
  ['an answer that equals the input', '5', '> ', '5\n5\n', '5\n'],
  ['a result after an arrow', '5', 'irb> ', 'irb> 5\n=> 5\n', '=> 5\n'],
  ['an answer that quotes the input', 'Ann', 'Name: ', 'Ann\nHello: Ann\n', 'Hello: Ann\n'],
  ['a key that is not echoed', 'q', '', 'quitting\n', 'quitting\n'],
  ['an answer on the line of the echo', 'y', 'Sure? ', 'y done\n', ' done\n'],
  ['a wrapped echo', 'print("ready")', '>>> ', 'print("re\nady")\nready\n', 'ready\n'],
  ['a line that was typed ahead', 'go()', '', 'go()\n>>> go()\nwent\n', 'went\n'],
])('keeps only the answer of %s', ([, text = '', prompt = '', lines = '', answer]) => {
  expect(new EchoFilter(text, prompt, false).lines(lines)).toBe(answer);
});

test('no part of an echo shows, however the output arrives', () => {
  const turn = fc.record({ typed: fc.stringMatching(/^[a-z][a-z (]{0,12}\)$/), answer: fc.nat() });
  check(
    fc.property(fc.array(turn, { minLength: 1, maxLength: 5 }), fc.array(fc.nat()), (turns, places) => {
      const filter = new EchoFilter(turns.map(({ typed }) => typed).join('\n'), '>>> ', false);
      const all = turns.map(({ typed, answer }) => `${typed}\n${answer}\n>>> `).join('');
      let [read, kept] = [0, ''];
      for (const end of [...places.map((place) => place % all.length), all.length].sort((a, b) => a - b)) {
        const finished = all.slice(0, end).lastIndexOf('\n') + 1;
        kept += filter.lines(all.slice(read, finished));
        read = finished;
        expect(filter.partial(all.slice(finished, end))).not.toMatch(/[a-z]/);
      }
      expect(kept).toBe(turns.map(({ answer }) => `${answer}\n`).join(''));
      expect(filter.partial('>>> ')).toBe('>>> ');
    }),
  );
});
