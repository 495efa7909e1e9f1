// An editor takes a paste as it is, with no indenting, closing of brackets or completing, and a copy gives all of its
// text, drawn or not. These events carry their own data, so the person's clipboard is left alone.

import { focusedElement } from './dom.ts';
import { type Editor, editContextOf, editorText } from './editors.ts';

const EVENT = { bubbles: true, cancelable: true, composed: true };

/** Whether the editor had a use for the key. */
function press({ input }: Editor, key: KeyboardEventInit): boolean {
  const isUsed = !input.dispatchEvent(new KeyboardEvent('keydown', { ...EVENT, ...key }));
  input.dispatchEvent(new KeyboardEvent('keyup', { ...EVENT, ...key }));
  return isUsed;
}

export function selectAll(editor: Editor): void {
  const { input } = editor;
  const a = { key: 'a', code: 'KeyA', keyCode: 65 };
  // A Mac's key comes first, because there Control+A goes to the start of the line.
  if (press(editor, { ...a, metaKey: true }) || press(editor, { ...a, ctrlKey: true })) return;
  const context = editContextOf(input);
  context?.updateSelection(0, context.text.length);
  if (input instanceof HTMLTextAreaElement) input.select();
  else getSelection()?.selectAllChildren(input);
  // The editor would otherwise hear of it only after the paste.
  document.dispatchEvent(new Event('selectionchange'));
}

/** False when the editor did nothing with it. */
export function pasteInto({ input, holds, pastesHtml }: Editor, text: string): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  if (pastesHtml) clipboardData.setData('text/html', paragraphsOf(text));
  // xterm.js takes a paste without cancelling it.
  return !input.dispatchEvent(new ClipboardEvent('paste', { ...EVENT, clipboardData })) || holds === 'terminal';
}

function paragraphsOf(text: string): string {
  const paragraphs = text.split(/\r?\n/).map((line) => {
    const paragraph = document.createElement('p');
    paragraph.style.whiteSpace = 'pre-wrap';
    paragraph.textContent = line;
    return paragraph.outerHTML;
  });
  return paragraphs.join('');
}

/** What the page's own script gives as its selection, if it gives anything. */
export function copyFrom(input: Element): string | undefined {
  const clipboardData = new DataTransfer();
  input.dispatchEvent(new ClipboardEvent('copy', { ...EVENT, clipboardData }));
  return clipboardData.types.includes('text/plain') ? clipboardData.getData('text/plain') : undefined;
}

/** All of a code editor's text. It leaves the caret at the end, and the focus where it was. */
export function copyAll(editor: Editor): string | undefined {
  const { input } = editor;
  // With nothing selected, an editor copies the caret's line and a line break.
  if (editorText(input) === '') return '';
  const focused = focusedElement();
  input.focus({ preventScroll: true });
  selectAll(editor);
  const copied = copyFrom(input);
  // Some leave the copying to the browser, and keep the selection in their input for that.
  const kept = input instanceof HTMLTextAreaElement ? input.value : editContextOf(input)?.text;
  const text = copied ?? kept;
  if (!press(editor, { key: 'ArrowRight', code: 'ArrowRight', keyCode: 39 })) {
    editContextOf(input)?.updateSelection(kept?.length ?? 0, kept?.length ?? 0);
    if (getSelection()?.rangeCount) getSelection()?.collapseToEnd();
  }
  if (focused !== input && focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  return text;
}
