// What a terminal in a page is asking for. Its program decides what is shown, so only the prompt tells of a password.

import { copyFrom } from './clipboard.ts';
import type { Editor } from './editors.ts';

/** Stars may follow for what was typed so far, and then the border of a pane. */
const PASSWORD_PROMPT = /\b(password|passphrase|passcode|pin|token)\b[^\n]*[:?][\s*•]*(│.*)?$/i;

export const showsText = ({ root }: Editor) => root.querySelector('.xterm-rows, .xterm-accessibility-tree') !== null;

/** A prompt that can't be read may be one. */
export function asksForPassword(terminal: Editor): boolean {
  const drawn = terminal.root.querySelector('.xterm-rows > :has(.xterm-cursor)')?.textContent;
  const line = drawn ?? copyCursorLine(terminal);
  return line === undefined || PASSWORD_PROMPT.test(line);
}

/** A canvas has no text, but xterm.js keeps its input at the cursor, and copies a line that is clicked three times. */
function copyCursorLine({ input, root }: Editor): string | undefined {
  // Shift keeps a click from a program that follows the mouse. On a Mac no key does.
  const shiftKey = root.classList.contains('enable-mouse-events');
  if (shiftKey && navigator.platform.startsWith('Mac')) return undefined;
  const { left, top, height } = input.getBoundingClientRect();
  const click = (detail: number) => {
    const at = { clientX: left, clientY: top + height / 2, detail, shiftKey, cancelable: true };
    root.dispatchEvent(new MouseEvent('mousedown', at));
    document.dispatchEvent(new MouseEvent('mouseup', at));
  };
  click(3);
  const line = copyFrom(input);
  click(1);
  // On Linux the selection is also put in the input, for the middle button.
  if (input instanceof HTMLTextAreaElement) input.value = '';
  return line;
}
