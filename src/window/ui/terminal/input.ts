import type { Terminal } from '@xterm/xterm';
import { toBase64 } from '../bytes.ts';
import { act, isCommandInput, post, postAsPerson } from '../post.ts';

const IMAGE_KINDS = ['png', 'jpeg', 'gif', 'webp'] as const;

/** Agents take Escape and Return for a new line. The others are what Cmd does in any text field of a Mac. */
const SHIFTED: Record<string, string> = { Enter: '\x1b\r' };
const WITH_CMD: Record<string, string> = { ArrowLeft: '\x01', ArrowRight: '\x05', Backspace: '\x15' };

/** Everything that the person can put into a terminal besides its plain keys. */
export function addInputHandlers(xterm: Terminal, element: HTMLElement, block: number): void {
  xterm.onBinary((data) => post({ type: 'keys', block, data, binary: true }));
  xterm.attachCustomKeyEventHandler((event) => {
    const { key, shiftKey, metaKey, ctrlKey, altKey, isComposing } = event;
    const data =
      ctrlKey || altKey || isComposing ? undefined : metaKey ? WITH_CMD[key] : shiftKey ? SHIFTED[key] : undefined;
    if (data === undefined) return true;
    if (event.type === 'keydown') xterm.input(data);
    event.preventDefault();
    return false;
  });
  element.addEventListener(
    'paste',
    (event) => {
      const [file] = event.clipboardData?.files ?? [];
      const extension = IMAGE_KINDS.find((kind) => file?.type === `image/${kind}`);
      // Reading the picture would outlast a command, so only the person's paste takes one.
      if (!file || !extension || isCommandInput() || event.clipboardData?.getData('text/plain')) return;
      event.stopPropagation();
      void toBase64(file).then((data) => postAsPerson({ type: 'image', block, extension, data }));
    },
    true,
  );
  // xterm.js reads composed text from its text area in a later task, but empties that area when the focus leaves.
  let composed = '';
  element.addEventListener('compositionend', () => {
    composed = xterm.textarea?.value ?? '';
    setTimeout(() => {
      composed = '';
    });
  });
  element.addEventListener('focusout', () => {
    if (composed && xterm.textarea) xterm.textarea.value = composed;
  });
  element.addEventListener('drop', ({ dataTransfer }) => {
    window.tiller.dropped = [...(dataTransfer?.files ?? [])];
    const count = window.tiller.dropped.length;
    if (count > 0) post({ type: 'drop', block, count });
    else xterm.paste(dataTransfer?.getData('text/plain') ?? '');
    xterm.focus();
  });
  element.addEventListener('contextmenu', ({ shiftKey }) => {
    if (shiftKey || xterm.modes.mouseTrackingMode === 'none') act('block.menu', block);
  });
}
