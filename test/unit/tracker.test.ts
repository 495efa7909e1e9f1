import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { CommandRecord } from '../../src/terminal/history.ts';
import { parseMark } from '../../src/terminal/shell/marks.ts';
import { CommandTracker } from '../../src/terminal/tracker.ts';
import { check } from '../support/property.ts';

/** A step is a mark's payload, `enter`, `run` or `exit`, or after `>`, output. */
function play(steps: readonly string[]) {
  let log = '';
  const commands: CommandRecord[] = [];
  const unstarted = { startedAt: 0, start: null, end: null, exitCode: null, durationMs: null };
  const tracker = new CommandTracker(
    {
      get position() {
        return log.length;
      },
      append(bytes) {
        log += bytes;
      },
      textSince: (position) => log.slice(position),
      lineAfter: (position) => log.indexOf('\n', position) + 1 || log.length,
      addCommand(text, cwd) {
        const command = { ...unstarted, number: commands.length + 1, text, cwd };
        commands.push(command);
        return command;
      },
      saveCommand() {},
    },
    '/',
  );
  for (const step of steps) {
    const mark = parseMark(step);
    if (mark) tracker.mark(mark);
    else if (step === 'enter') tracker.submit();
    else if (step === 'run' && tracker.phase === 'ready') tracker.submitByFile('by file');
    else if (step === 'interrupt') tracker.keysPressed('\x03');
    else if (step === 'probe') tracker.infer({ atPrompt: true, quiet: true });
    else if (step === 'exit') tracker.exit(9);
    else if (step.startsWith('>')) log += step.slice(1);
  }
  const results = commands.map(({ text, start, end, exitCode }) => [text, log.slice(start ?? 0, end ?? 0), exitCode]);
  return { tracker, commands, results };
}

const PROMPT = ['D;0;/', 'A;/', '>$ ', 'B'];

test.each([
  ['a typed command', ['enter', '>ls\n', 'C', '>a\n', 'D;0;/', '>hook\n', 'D;0;/'], [['ls', 'a\n', 0]]],
  ['a pasted block', ['enter', 'C;two', '>1\n', 'C', '>2\n', 'D;3;/'], [['two', '1\n2\n', 3]]],
  ['a syntax error', ['enter', '>)\n', '>oops\n', 'D;2;/'], [[')', 'oops\n', 2]]],
  ['an empty line', ['enter', '>\n', 'D;1;/', 'A;/', 'B'], []],
  [
    'a run behind a line that was typed ahead',
    ['run', 'C', 'D;7;/', 'A;/', 'B', 'C', 'R', '>ok', 'D;0;/'],
    [['by file', 'ok', 0]],
  ],
  ['a command that removed the hooks', ['enter', 'C;unset', 'B;4'], [['unset', '', 4]]],
  ['a shell that exits', ['run', 'R', '>bye', 'exit', 'D;0;/'], [['by file', 'bye', 9]]],
])('%s', (_, steps, expected) => {
  expect(play([...PROMPT, ...steps]).results).toEqual(expected);
});

test('in any order of events, commands never overlap, and only the last is open', () => {
  const step = fc.constantFrom(
    'A;/',
    'B',
    'B;1',
    'C',
    'R',
    'D;0;/',
    'D;x',
    'enter',
    'run',
    'interrupt',
    'probe',
    '>text\n',
  );
  check(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
      const { tracker, commands } = play(steps);
      const open = commands.filter(({ end }) => end === null);
      expect(open).toEqual(tracker.current ? [commands.at(-1)] : []);
      if (open.length > 0) expect(['submitted', 'running']).toContain(tracker.phase);
      const edges = commands.flatMap(({ start, end }) => [start, end]).filter((edge) => edge !== null);
      expect(edges).toEqual([...edges].sort((a, b) => a - b));
      expect(play([...steps, 'exit']).commands.filter(({ end }) => end === null)).toEqual([]);
    }),
    1000,
  );
});
