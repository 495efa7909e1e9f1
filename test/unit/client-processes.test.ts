import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conversationOf } from '../../src/core/caller.ts';
import { settingsFlags } from '../../src/mcp/environment/codex.ts';
import { parseProcargs } from '../../src/process/ancestors.ts';
import { check } from '../support/property.ts';

test("macOS's record of a process gives back its arguments and variables, whatever they hold", () => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '=', '\n', 'é') });
  const variables = fc.dictionary(fc.stringMatching(/^[A-Z]\w{0,5}$/), text, { noNullPrototype: true });
  check(
    fc.property(fc.array(text), variables, fc.integer({ min: 1, max: 8 }), (rest, env, padding) => {
      const args = ['codex', ...rest];
      const strings = [...args, ...Object.entries(env).map((entry) => entry.join('=')), '', 'ptr_munge=1', ''];
      const data = Buffer.from(`..../opt/my tools/codex${'\0'.repeat(padding)}${strings.join('\0')}`);
      data.writeInt32LE(args.length);
      expect(parseProcargs(data)).toEqual({ program: '/opt/my tools/codex', args, env });
    }),
  );
  expect(parseProcargs(Buffer.alloc(0))).toBeUndefined();
});

test.each([
  ['exec -c a=1 --config b=2 --config=c=3 -cd=4 -c=e=5', 'a=1 b=2 c=3 d=4 e=5'.replace(/\S+/g, '--config=$&')],
  ['-p work resume --last', '--profile=work'],
  ['-mgpt-5.5-codex --search -pwork', '--profile=work'],
  ['exec -- -c a=1', ''],
])("finds the settings in Codex's %s", (line, flags) => {
  expect(settingsFlags(line.split(' ')).join(' ')).toBe(flags);
});

test("a shell's variables name its conversation, unless two clients have set them", () => {
  expect(conversationOf({ CODEX_SESSION_ID: 'root', CODEX_THREAD_ID: 'helper' })).toBe('root');
  expect(conversationOf({ CLAUDE_CODE_SESSION_ID: 'one' })).toBe('one');
  expect(conversationOf({ CLAUDE_CODE_SESSION_ID: 'one', CODEX_THREAD_ID: 'two' })).toBeUndefined();
});
