import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findInput, showsQuestion, showsTyped } from '../../src/window/model/agent-screen.ts';
import { check } from '../support/property.ts';

const RULE = '─'.repeat(40);

/** The cursor is at `‸`, or else on the row below. */
function screenOf(...rows: string[]) {
  const row = rows.findIndex((line) => line.includes('‸'));
  const cursor = row < 0 ? { row: rows.length, col: 0 } : { row, col: rows[row]?.indexOf('‸') ?? 0 };
  const text = rows.map((line) => line.replace('‸', '').trimEnd()).join('\n');
  return { text: text.trimEnd(), cursor };
}

const QUESTIONS = [
  ['▄▄▄▄', ' > run it', '▀▀▀▀', `╭${RULE}╮`, '│ Run this? │', '│ ● 1. Once │', '│   2. No │', `╰${RULE}╯`],
  ['  Run this?', '', '› 1. Yes (y)', '  2. No (esc)', '', '  Press enter to confirm or esc to cancel‸'],
  ['  Run this?', ' ‸❯ 1. Yes', '   2. No', ' tab to amend · esc to cancel'],
  ['  Run this?', ' ❯ 1. Yes, ‸and say what to do next', '   2. No', ' esc to cancel'],
  [' ‸❯ No, exit', '   Yes', ' enter to confirm · esc to cancel'],
  [' Type to search', '  › An earlier one', RULE, ' enter resume   esc exit‸', ' ↑/↓ browse'],
  ['Add it to the chat? (Y)es/(N)o [Yes]: ‸'],
];

test.for(QUESTIONS)('a question is seen in %j, and is history above an input', (rows) => {
  expect(showsQuestion(screenOf(...rows))).toBe(true);
  const history = rows.map((row) => row.replace('‸', ''));
  expect(showsQuestion(screenOf(...history, RULE, '❯ ‸', RULE, '  esc to interrupt'))).toBe(false);
  expect(showsQuestion(screenOf(...history, `╭${RULE}╮`, '│ > Type here │', `╰${RULE}╯`, 'footer'))).toBe(false);
});

test('text is seen in the input at any width, and not in the history or under a dialog', () => {
  const word = fc.constantFrom('fix', 'y', '1.', '你好', 'é', '>', '?', 'cancel', 'exit', '😀');
  const texts = fc.array(word, { minLength: 1, maxLength: 40 }).map((words) => words.join(' '));
  check(
    fc.property(texts, fc.integer({ min: 5, max: 60 }), fc.constantFrom(...QUESTIONS), (text, width, question) => {
      const lines = text.match(new RegExp(`.{1,${width}}`, 'gu')) ?? [];
      const rows = lines.map((line, at) => (at === 0 ? '❯ ' : '  ') + line);
      const before = screenOf(...rows, RULE, '❯ ‸', RULE);
      const typed = [...rows.slice(0, -1), `${rows.at(-1)}‸`];
      expect(showsTyped(before, screenOf(...rows, RULE, ...typed, RULE), text)).toBe(true);
      expect(showsTyped(before, before, text)).toBe(false);
      expect(showsTyped(before, screenOf(...rows, ...question), text)).toBe(false);
    }),
  );
});

test("opencode's panel is an input, apart from its sidebar, its completions and its dialogs", () => {
  const EDGE = `  ╹${'▀'.repeat(20)}`;
  const panel = (mode: string, ...lines: string[]) => [
    '  ┃',
    ...lines.map((line) => `  ┃  ${line}`),
    '  ┃',
    `  ┃  ${mode}`,
    EDGE,
  ];
  const empty = screenOf('  ┃  1. Yes', '', ...panel('Build', '‸'));
  const typed = screenOf('  ┃ /models ┃', ...panel('Build', `${'你好'.repeat(4)}    Sidebar`, '1. Yes‸'));
  expect(findInput(empty)).toMatchObject({ kind: 'marked', text: '', cursorAtStart: true });
  expect(findInput(typed)).toMatchObject({ text: '你好你好你好你好\n1. Yes', cursorAtStart: false });
  expect([showsTyped(empty, typed, '你好你好你好你好 1. Yes'), showsTyped(empty, empty, '1. Yes')]).toEqual([
    true,
    false,
  ]);
  expect(findInput(screenOf(...panel('Shell', '‸')))?.sign).toBe('!');
  const dialog = screenOf(`     Commands${' '.repeat(20)}esc`, '', '     ‸Search', '', ...panel('Build', ''));
  expect([empty, typed, dialog].map(showsQuestion)).toEqual([false, false, true]);
});
