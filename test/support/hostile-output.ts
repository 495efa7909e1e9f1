import { cursorOf } from './agent.ts';

const LINES = ['plain words ', '"\\', '\t', '漢字', '😀'].map((unit, index) => `${index}${unit.repeat(300)}.\n`);

/** Output that swells most when it is escaped, with one line that no reply can hold. */
export const HOSTILE_TEXT = `${LINES.join('').repeat(8)}${'"'.repeat(30_000)}\n${LINES.join('')}`;

/** Only the raw format keeps these, and each takes seven bytes in the end. */
export const CONTROL_TEXT = '\x01\x02'.repeat(8000);

// biome-ignore lint/suspicious/noExplicitAny: a wrong guess about a reply fails the test
type CallTool = (name: string, args: Record<string, unknown>) => Promise<any>;

/** Runs a command, and reads all its output by the cursor, asking for the largest pages there are. */
export async function readWhole(call: CallTool, command: string, format = 'text'): Promise<string> {
  const max_bytes = 4 * 1024 * 1024;
  const run = await call('os_run', { command, max_bytes });
  const { session_id, command_id } = run;
  const read = (cursor = {}) => call('os_read_output', { session_id, command_id, format, max_bytes, ...cursor });
  let page = format === 'text' ? run : await read();
  let text: string = page.output;
  while (page.has_more) {
    page = await read(cursorOf(page));
    text += page.output;
  }
  return text;
}
