import { hasCode, TillerError } from '../../core/errors.ts';
import { CANONICAL_LINE_BYTES, readTtyModes } from '../../process/tty-modes.ts';
import { assertShellIsExpected } from '../inner/messages.ts';
import type { LiveShell } from '../live-shell.ts';
import { assertPersonIsNotTyping } from '../refusals.ts';
import { submitByFile } from '../run.ts';
import type { Session } from '../session.ts';
import type { SupervisedCall } from '../supervisor.ts';
import { waitForPrompt } from '../wait.ts';
import { BEGIN_PASTE, END_PASTE, holdsText } from './draft.ts';
import { encodeKey } from './keys.ts';

export const MAX_INPUT_BYTES = 1024 * 1024;

/** Programs take what arrives in one burst for a paste, and an Escape followed at once by a key for Alt. */
const KEY_GAP_MS = 5;
const ESCAPE_GAP_MS = 50;

const ECHO_MS = { silence: 50, most: 1000 };

const QUOTE_NEXT = '\x16';

interface Input {
  text?: string;
  enter?: boolean;
  keys?: readonly string[];
}

/** Types into a session, and returns the position of the output just before. */
export function sendInput(session: Session, input: Input, call: SupervisedCall): Promise<number> {
  const { supervisor, deadline } = call;
  return session.requireShell().queue.run(deadline, async () => {
    if (!session.shell?.isStuckStarting) await waitForPrompt(session, deadline);
    const shell = session.requireShell();
    const keys = (input.keys ?? []).map((key) => encodeKey(key, shell.modes.applicationKeys));
    const body = input.text?.replace(/\r?\n$|\r$/, '').replace(/\r\n?/g, '\n') ?? '';
    const enters = (input.enter ?? input.text !== undefined) || /[\r\n]$/.test(input.text ?? '');
    const enter = enters ? ['\r'] : [];
    const strokes = input.text === undefined ? [...keys, ...enter] : [encodeText(shell, body), ...enter, ...keys];
    const lineIsEmpty = !shell.unsentLineAuthor();
    const atPrompt = shell.front.phase === 'ready' && shell.front.marked;

    const lines = await checkInput(session, strokes.join(''), call);
    const description = [lines.join('\n') || body, ...(input.keys ?? []).map((key) => `<${key}>`)].join(' ').trim();
    supervisor.recordStep(session, description || '<Enter>', atPrompt && lines.join('') !== '', call);

    const position = session.transcript.position;
    // Not every line editor takes a paste faithfully, so a whole block for the shell goes the way of `os_run`.
    const byFile = enters && isBlock(body) && atPrompt && lineIsEmpty;
    const ran = byFile && (await submitByFile(session, body, call).catch(unlessIncomplete));
    await press(session, ran ? keys : strokes, call);
    session.transcript.flush();
    return position;
  });
}

/** A block that stops halfway is typed, and the shell asks for the rest. */
function unlessIncomplete(error: unknown): void {
  if (!hasCode(error, 'incomplete_input')) throw error;
}

/** Types exactly these keys, as a keyboard would: a tab completes, and each carriage return is an Enter. */
export function typeKeys(session: Session, keys: string, call: SupervisedCall): Promise<void> {
  return session.requireShell().queue.run(call.deadline, async () => {
    await waitForPrompt(session, call.deadline);
    await checkInput(session, keys, call);
    await press(session, keys.includes(BEGIN_PASTE) ? [keys] : keys.split(/(?<!\x1b)(\r)/).filter(Boolean), call);
  });
}

/** Throws unless all of this may be typed. Returns the lines that it would enter. */
async function checkInput(session: Session, typed: string, call: SupervisedCall): Promise<string[]> {
  const shell = session.requireShell();
  const { lines, unsent } = shell.draft.preview(typed);
  const line = lines.join('\n');
  if (line.trim() && shell.state === 'idle' && call.caller.origin === 'agent')
    assertShellIsExpected(session, line, false);
  await call.supervisor.judge(session, { kind: 'type', lines, unsent, hasText: holdsText(typed) }, call);
  await assertFits(shell, typed);
  assertPersonIsNotTyping(session, call.caller.origin);
  return lines;
}

async function press(session: Session, strokes: readonly string[], call: SupervisedCall): Promise<void> {
  const { supervisor, caller, deadline } = call;
  const shell = session.requireShell();
  const atPrompt = shell.front.phase === 'ready';
  for (const [index, stroke] of strokes.entries()) {
    const previous = strokes[index - 1];
    if (previous === '\x1b') await deadline.sleep(ESCAPE_GAP_MS);
    else if (previous === '\x03' || (previous && !atPrompt)) await deadline.sleep(KEY_GAP_MS);
    if (stroke === '\r' && shell.draft.edited && shell.front.phase === 'ready') {
      // Only the echo can tell what a recall or a completion has made of the line.
      const echo = deadline.within(ECHO_MS.most);
      while (shell.silentMs < ECHO_MS.silence && !echo.expired) await echo.sleep(ECHO_MS.silence);
      const lines = [shell.shownLine];
      const judge = () => supervisor.judge(session, { kind: 'type', lines, unsent: '', hasText: false }, call);
      await (index === 0 ? judge() : supervisor.whenApproved(call, judge));
      assertPersonIsNotTyping(session, caller.origin);
    }
    session.requireShell().type(stroke, caller.origin);
  }
}

/** Typed as it is, a block's tab would start completion, and each of its lines would be entered alone. */
function isBlock(text: string): boolean {
  return /[\t\n]/.test(text) && !/[^\P{Cc}\t\n]/u.test(text);
}

/** Text as a terminal pastes it. Without its escapes, it can't end the paste early. */
export function encodePaste(shell: LiveShell, text: string): string {
  const typed = text.replace(/\r?\n/g, '\r').replace(/[^\P{Cc}\t\r]/gu, '');
  return shell.modes.bracketedPaste ? BEGIN_PASTE + typed + END_PASTE : typed;
}

function encodeText(shell: LiveShell, text: string): string {
  const typed = text.replaceAll('\n', '\r');
  if (!isBlock(text) || shell.modes.fullScreen) return typed;
  if (shell.modes.bracketedPaste) return BEGIN_PASTE + typed + END_PASTE;
  const atShellPrompt = shell.front.marked && shell.front.phase !== 'running';
  return atShellPrompt ? typed.replaceAll('\t', `${QUOTE_NEXT}\t`) : typed;
}

async function assertFits(shell: LiveShell, input: string): Promise<void> {
  if (shell.pty.unsentBytes > MAX_INPUT_BYTES && input !== '\x03') {
    const message = `The program isn't reading its input: ${shell.pty.unsentBytes} bytes are still waiting. Nothing was typed.`;
    throw new TillerError('input_blocked', message);
  }
  // Ctrl+D hands over a line without ending it, and Ctrl+C and Ctrl+U throw one away.
  const lines = (shell.draft.text + input).split(/[\n\r\x03\x04\x15]/);
  const longest = lines.reduce((most, line) => Math.max(most, Buffer.byteLength(line)), 0);
  if (longest <= CANONICAL_LINE_BYTES || !(await readTtyModes(shell.pty.tty))?.canonical) return;
  throw new TillerError(
    'input_too_long',
    `A line of this input is ${longest} bytes, and the terminal would keep only ${CANONICAL_LINE_BYTES}. Nothing was ` +
      'typed. Use os_run, which takes a command of any length, or pass the data in a file.',
    { limit_bytes: CANONICAL_LINE_BYTES },
  );
}
