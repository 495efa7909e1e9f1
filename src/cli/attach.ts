import { invalidArgument, TillerError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { CliContext, CliDriver } from './context.ts';
import { print, tell } from './print.ts';

/** Undoes what a session's programs may have set: mouse, focus and paste reports, key modes, a hidden cursor, colours. */
const PLAIN_MODES = '\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b>\x1b[<u\x1b[>4;0m\x1b[?25h\x1b[0m';

/** Leaves the alternate screen and any scroll region, and keeps the cursor where it is. */
const MAIN_SCREEN = '\x1b7\x1b[r\x1b[?1047l\x1b8';
const CLEAR = '\x1b[H\x1b[2J';

const MAX_SIZE = { cols: 1000, rows: 500 };

/** Shows a session on this terminal and passes the keyboard to it, until the detach key or the shell's end. */
export const attach: CliDriver = async ({ detach_key = 'ctrl+]', ...target }, context) => {
  const detachByte = controlByte(String(detach_key));
  const { stdin, stdout } = process;
  const { session_id } = await context.call('session.watch', target);
  if (!stdin.isTTY || !stdout.isTTY) {
    const message = 'attach needs a terminal. From a script, use `tiller session send` and `tiller session read`.';
    throw new TillerError('not_a_terminal', message);
  }
  const session = { ...target, session_id };
  const detached = new AbortController();
  const resize = () => {
    const size = { cols: Math.min(stdout.columns, MAX_SIZE.cols), rows: Math.min(stdout.rows, MAX_SIZE.rows) };
    return size.cols > 1 && size.rows > 0 ? context.call('session.resize', { ...session, ...size }) : undefined;
  };
  let lastInput: Promise<unknown> | undefined;
  const onKeys = (keys: Buffer) => {
    const detachAt = keys.indexOf(detachByte);
    const data = (detachAt === -1 ? keys : keys.subarray(0, detachAt)).toString('base64');
    // A refused key rings the bell. If the session or the runtime has gone, the mirror says so.
    if (data) lastInput = context.call('session.keystrokes', { ...session, data }).catch(() => print('\x07'));
    if (detachAt !== -1) detached.abort();
  };

  await resize();
  stdin.setRawMode(true).on('data', onKeys);
  stdout.on('resize', () => void resize()?.catch(() => {}));
  for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => detached.abort());
  // Scrolling first keeps what the person's terminal showed in its scrollback.
  print(`Attached to ${session_id}. Press ${detach_key} to detach.${'\n'.repeat(stdout.rows)}`);
  let exitCode: unknown;
  try {
    exitCode = await mirror(context, session, detached.signal);
  } catch (error) {
    if (!detached.signal.aborted) throw error;
  } finally {
    print(`${MAIN_SCREEN}${PLAIN_MODES}\r\n`);
    stdin.setRawMode(false).pause();
  }
  await lastInput;
  tell(
    exitCode === undefined
      ? `Detached from ${session_id}.`
      : `Session ${session_id} has ended, with exit code ${exitCode}.`,
  );
  return 0;
};

async function mirror(context: CliContext, session: JsonObject, signal: AbortSignal): Promise<unknown> {
  for (let position: unknown; ; ) {
    const reply = await context.call('session.watch', { ...session, position }, { signal });
    if (reply.redraw) print(MAIN_SCREEN + PLAIN_MODES + CLEAR);
    print(Buffer.from(String(reply.data), 'base64'));
    if (reply.exit_code !== undefined) return reply.exit_code;
    position = reply.position;
  }
}

function controlByte(key: string): number {
  const character = /^ctrl[+-]([a-z\]\\^_])$/i.exec(key)?.[1];
  if (!character) throw invalidArgument('--detach-key', 'must be ctrl+ and a letter, or one of ] \\ ^ _.');
  return character.charCodeAt(0) & 0x1f;
}
