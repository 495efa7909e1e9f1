import type { Origin } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { CANONICAL_LINE_BYTES, readTtyModes } from '../../process/tty-modes.ts';
import { type LiveShell, QUIET_MS } from '../live-shell.ts';
import type { Session } from '../session.ts';
import { waitForPrompt } from '../wait.ts';
import { encodeKey } from './keys.ts';

export const MAX_INPUT_BYTES = 1024 * 1024;

/** Programs take what arrives in one burst for a paste, and an Escape followed at once by a key for Alt. */
const KEY_GAP_MS = 5;
const ESCAPE_GAP_MS = 50;

const QUOTE_NEXT = '\x16';

export interface Input {
  text?: string | undefined;
  enter?: boolean | undefined;
  keys?: readonly string[] | undefined;
}

/** Types into a session, and returns the position of the output just before. */
export function sendInput(session: Session, input: Input, origin: Origin, deadline: Deadline): Promise<number> {
  return session.requireShell().turns.take(deadline, async () => {
    await waitForPrompt(session, deadline);
    const shell = session.requireShell();
    const strokes = strokesFor(shell, input);
    await assertFits(shell, strokes.join(''));
    assertPersonIsNotTyping(session, origin);

    const position = session.transcript.position;
    const atPrompt = shell.tracker.phase === 'ready';
    for (const [index, stroke] of strokes.entries()) {
      const previous = strokes[index - 1];
      if (previous === '\x1b') await deadline.sleep(ESCAPE_GAP_MS);
      else if (previous === '\x03' || (previous && !atPrompt)) await deadline.sleep(KEY_GAP_MS);
      session.requireShell().type(stroke, origin);
    }
    session.transcript.flush();
    return position;
  });
}

/** Who has typed a line here that hasn't been entered. */
export function unsentLineAuthor({ shell, transcript }: Session): Origin | undefined {
  if (!shell?.draft.author) return undefined;
  const { draft } = shell;
  const echoMayBeLate = shell.state !== 'idle' && shell.msSinceInput < QUIET_MS;
  if (draft.certain || echoMayBeLate) return draft.author;
  // Keys that a program acted on, such as the q that ends a pager, leave no echo on the last line.
  const lastLine = transcript.textSince(0).split('\n').at(-1);
  if (draft.text.trim() && `${lastLine}  `.includes(`${draft.text.trimEnd()}  `)) return draft.author;
  draft.clear();
  return undefined;
}

export function assertPersonIsNotTyping(session: Session, origin: Origin): void {
  if (origin === 'person' || unsentLineAuthor(session) !== 'person') return;
  throw new TillerError(
    'person_typing',
    `The person has typed a line in session ${session.id} and hasn't sent it. Try again later, or use another session.`,
    { session_id: session.id },
  );
}

function strokesFor(shell: LiveShell, { text, enter, keys = [] }: Input): string[] {
  const pressed = keys.map((key) => encodeKey(key, shell.modes.applicationKeys));
  if (text === undefined) return enter ? [...pressed, '\r'] : pressed;
  const body = text.replace(/\r?\n$|\r$/, '');
  const pressesEnter = enter !== false || body !== text;
  return [encodeText(shell, body), pressesEnter ? '\r' : '', ...pressed].filter(Boolean);
}

/** Typed as they are, a tab would start completion and each line would be entered alone. */
function encodeText(shell: LiveShell, text: string): string {
  const typed = text.replace(/\r?\n/g, '\r');
  const isBlock = /[\t\r]/.test(typed) && !/[^\P{Cc}\t\r]/u.test(typed);
  if (!isBlock || shell.modes.fullScreen) return typed;
  if (shell.modes.bracketedPaste) return `\x1b[200~${typed}\x1b[201~`;
  const atShellPrompt = shell.tracker.marked && shell.tracker.phase !== 'running';
  return atShellPrompt ? typed.replaceAll('\t', `${QUOTE_NEXT}\t`) : typed;
}

async function assertFits(shell: LiveShell, input: string): Promise<void> {
  if (shell.pty.unsentBytes > MAX_INPUT_BYTES && input !== '\x03') {
    const message = `The program isn't reading its input: ${shell.pty.unsentBytes} bytes are still waiting. Nothing was typed.`;
    throw new TillerError('input_blocked', message);
  }
  // Ctrl+D hands over a line without ending it, and Ctrl+C and Ctrl+U throw one away.
  const lines = (shell.draft.text + input).split(/[\r\x03\x04\x15]/);
  const longest = lines.reduce((most, line) => Math.max(most, Buffer.byteLength(line)), 0);
  if (longest <= CANONICAL_LINE_BYTES || !(await readTtyModes(shell.pty.tty))?.canonical) return;
  throw new TillerError(
    'input_too_long',
    `A line of this input is ${longest} bytes, and the terminal would keep only ${CANONICAL_LINE_BYTES}. Nothing was ` +
      'typed. Use os_run, which takes a command of any length, or pass the data in a file.',
    { limit_bytes: CANONICAL_LINE_BYTES },
  );
}
