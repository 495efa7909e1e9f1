import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapedSize } from '../../src/core/reply-size.ts';
import { Failures } from '../../src/terminal/output/highlights.ts';
import { readText } from '../../src/terminal/output/text-page.ts';
import { range } from '../support/pages.ts';
import { checkAsync } from '../support/property.ts';

const REPORTS = readFileSync(join(import.meta.dirname, '../fixtures/failure-reports.txt'), 'utf8')
  .split(/^>>> /m)
  .slice(1)
  .map((section) => {
    const [heading = '', ...lines] = section.split('\n');
    const [tool, ...wanted] = heading.split(' | ');
    return { tool, wanted, report: lines.join('\r\n') };
  });

const HARMLESS = [
  'ok 1 - reports an error when the upload fails',
  'not ok 2 - rounds half up # TODO',
  '  ✓ FAILED payments are retried (3 ms)',
  '✔ TypeError: is thrown for a string (0.2ms)',
  'test_error.py::test_failure[ERROR] PASSED [ 10%]',
  'test_fails (shop.ErrorTest.test_fails) ... ok',
  '--- PASS: TestError (0.00s)',
  'test errors::fails_cleanly ... ok',
  'test result: ok. 9 passed; 0 failed; 0 ignored',
  '[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 0',
  'Passed!  - Failed:     0, Passed:     9',
  '# fail 0',
  'ℹ fail 0',
  'Found 0 errors.',
  'cc -Werror -c error.c',
  '',
].join('\r\n');

async function highlightsOf(output: string, room = 2300) {
  const chosen = (await Failures.in(range(output))).choose(room, { head: 0, tail: 0 });
  return { ...chosen, text: chosen.highlights.map(({ text }) => text).join('') };
}

test.for(REPORTS)('a failure of $tool is found among passing tests', async ({ report, wanted }) => {
  const { text } = await highlightsOf(HARMLESS.repeat(20) + report + HARMLESS.repeat(20));
  for (const part of wanted) expect(text).toContain(part);
});

test('passing tests and counts of none are no failures', async () => {
  expect(await highlightsOf(HARMLESS)).toMatchObject({ highlights: [], omitted: 0 });
});

test('errors that passing tests log leave room for the test that failed', async () => {
  const logged = (name: string) => `Error: no ${name}\n    at f (/shop/a.js:1:1)\na.c:1:1: error: ${name}\nok 1\n`;
  const noise = Array.from({ length: 500 }, (_, index) => logged(index.toString(36))).join('');
  expect((await highlightsOf(`${noise}not ok 2 - adds tax\n  error: 11\n${noise}`)).text).toContain(
    'adds tax\n  error: 11',
  );
});

test('of many failures the first are shown, and the rest are counted', async () => {
  const output = Array.from({ length: 900 }, (_, index) => `not ok ${index}\n  error: wrong\nok\n`).join('');
  const { text, omitted } = await highlightsOf(output);
  const shown = text.match(/(?<=not ok )\d+/g)?.map(Number) ?? [];
  expect(shown).toEqual([...Array(900 - omitted).keys()]);
  expect(shown.length).toBeGreaterThan(5);
});

test('highlights fit their room, and each cursor leads to its text', async () => {
  const parts = fc.array(fc.constantFrom(...REPORTS.map(({ report }) => report), HARMLESS, '日本\r語\n'), {
    maxLength: 8,
  });
  await checkAsync(
    fc.asyncProperty(parts, fc.nat(600), fc.nat(3000), async (reports, shift, room) => {
      // The reports lie around the end of the first block.
      const output = `${'.'.repeat(99)}\n`.repeat(1222) + '\n'.repeat(shift) + reports.join('');
      const { highlights } = await highlightsOf(output, room);
      expect(escapedSize(highlights)).toBeLessThanOrEqual(room + 4);
      for (const { text, cursor } of highlights)
        expect(readText({ ...range(output), cursor, maxBytes: 9999 }).output.slice(0, text.length)).toBe(text);
    }),
    40,
  );
});

test('of huge output the start and the end are looked at', async () => {
  const filler = `${'fine '.repeat(200)}\n`.repeat(18_000);
  const failures = await Failures.in(range(`not ok 1\nok\n${filler}not ok 2\nok\n${filler}not ok 3\n`));
  expect(failures.choose(999, { head: 0, tail: 0 }).highlights.map(({ text }) => text)).toEqual([
    'not ok 1\n',
    'not ok 3\n',
  ]);
  expect(failures.skippedBytes).toBeGreaterThan(2_000_000);
});
