import type { UiApi } from '../../protocol/messages.ts';
import type { PageInput } from '../../protocol/page-message.ts';
import { type BlockView, fieldElement, viewsOf } from '../block-views.ts';
import { fromBase64 } from '../bytes.ts';
import { act, post } from '../post.ts';
import { IS_MAC } from '../scene.ts';

const BUTTONS = ['left', 'middle', 'right'] as const;

/** On a Mac these come from the menu bar, which a forwarded key passes by. */
const MAC_COMMANDS: Record<string, string> = { a: 'selectAll', x: 'cut', z: 'undo' };

/** Input methods report their keys with this code. */
const COMPOSING = 229;

const modifiersOf = ({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent) =>
  Number(altKey) + Number(ctrlKey) * 2 + Number(metaKey) * 4 + Number(shiftKey) * 8;

/** The pictures of a page that lives in another browser. A clear text area lies over them, and passes on all input. */
class PageScreen implements BlockView {
  readonly element = fieldElement('page-screen', 'page.screen', 'block.focus');
  readonly #canvas = document.createElement('canvas');
  readonly #input = document.createElement('textarea');
  #size = '';

  constructor(private readonly block: number) {
    const input = this.#input;
    input.spellcheck = false;
    this.element.append(this.#canvas, input);
    input.onpointerdown = (event) => input.setPointerCapture(event.pointerId);
    input.onmousedown = (event) => this.#mouse('mousePressed', event);
    input.onmouseup = (event) => this.#mouse('mouseReleased', event);
    input.onmousemove = (event) => this.#mouse('mouseMoved', event);
    input.onwheel = (event) => this.#mouse('mouseWheel', event, { deltaX: event.deltaX, deltaY: event.deltaY });
    input.oncontextmenu = (event) => event.preventDefault();
    input.onkeydown = input.onkeyup = (event) => this.#key(event);
    // Pasted text, and what an input method has composed, come as text and not as keys.
    const flush = () => {
      if (input.value) this.insertText(input.value);
      input.value = '';
    };
    input.addEventListener('input', (event) => !(event instanceof InputEvent && event.isComposing) && flush());
    input.addEventListener('compositionend', flush);
  }

  measure(): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (width === 0 || height === 0 || this.#size === `${width} ${height}`) return;
    this.#size = `${width} ${height}`;
    post({ type: 'viewport', block: this.block, width, height, scale: devicePixelRatio });
  }

  async draw({ data, width, height }: Parameters<UiApi['frame']>[0]): Promise<void> {
    const picture = await createImageBitmap(new Blob([fromBase64(data)]));
    Object.assign(this.#canvas, { width: picture.width, height: picture.height });
    // While the block is resized, the last picture keeps its own size.
    Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
    this.#canvas.getContext('bitmaprenderer')?.transferFromImageBitmap(picture);
  }

  insertText(text: string): void {
    this.#relay({ kind: 'text', text });
  }

  #relay(input: PageInput): void {
    post({ type: 'relay', block: this.block, input });
  }

  #mouse(type: 'mousePressed' | 'mouseReleased' | 'mouseMoved' | 'mouseWheel', event: MouseEvent, more = {}): void {
    const { left, top } = this.element.getBoundingClientRect();
    const { buttons, clientX, clientY } = event;
    const isClick = type === 'mousePressed' || type === 'mouseReleased';
    const button = isClick ? (BUTTONS[event.button] ?? 'none') : buttons & 1 ? 'left' : 'none';
    const clickCount = isClick ? event.detail : 0;
    const pointer = { x: clientX - left, y: clientY - top, button, buttons, clickCount } as const;
    this.#relay({ kind: 'mouse', event: { type, ...pointer, modifiers: modifiersOf(event), ...more } });
  }

  #key(event: KeyboardEvent): void {
    const { key, code, keyCode } = event;
    const isDown = event.type === 'keydown';
    const isCommand = IS_MAC ? event.metaKey : event.ctrlKey && !event.getModifierState('AltGraph');
    const letter = isCommand ? String.fromCharCode(keyCode).toLowerCase() : '';
    if (keyCode === COMPOSING || ['Dead', 'Unidentified'].includes(key) || letter === 'v') return;
    event.preventDefault();
    if (isDown && (key === 'F5' || letter === 'r')) {
      act('page.reload', this.block);
      return;
    }
    if (isDown && letter === 'l') this.element.closest('.block')?.querySelector('input')?.select();
    if (isDown && (letter === 'c' || letter === 'x')) this.#relay({ kind: 'copy' });
    const text = isDown && !isCommand ? (key === 'Enter' ? '\r' : [...key].length === 1 ? key : undefined) : undefined;
    const command = IS_MAC && isDown ? MAC_COMMANDS[letter] : undefined;
    const type = text ? 'keyDown' : isDown ? 'rawKeyDown' : 'keyUp';
    const keyboard = { key, code, windowsVirtualKeyCode: keyCode, text, commands: command ? [command] : undefined };
    this.#relay({ kind: 'key', event: { type, ...keyboard, modifiers: modifiersOf(event) } });
  }
}

export const pageScreens = viewsOf(PageScreen);
