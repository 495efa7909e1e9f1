import { FitAddon } from '@xterm/addon-fit';
import { SearchAddon } from '@xterm/addon-search';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { WebglAddon } from '@xterm/addon-webgl';
import { type IMarker, Terminal } from '@xterm/xterm';
import type { Rect } from '../../protocol/layout.ts';
import type { TerminalCommand, UiApi } from '../../protocol/messages.ts';
import type { BlockOf } from '../../protocol/scene.ts';
import { type BlockView, fieldElement, showMatches, viewsOf } from '../block-views.ts';
import { fromBase64 } from '../bytes.ts';
import { writeClipboard } from '../clipboard.ts';
import { post } from '../post.ts';
import { scene } from '../scene.ts';
import { addInputHandlers } from './input.ts';
import { addLinks } from './links.ts';
import { optionsFor, wantsWebgl } from './options.ts';

const MAX_SIZE = { cols: 1000, rows: 500 };
const MIN_FONT_SIZE = 6;
const MAX_KEPT_PROMPTS = 500;

/** A browser gives a page 16 WebGL contexts. */
const MAX_WEBGL_VIEWS = 12;
let webglViews = 0;

/** A block's terminal. It asks for a size and takes the one that comes with the output, so it never differs from the session. */
class TerminalView implements BlockView {
  readonly element = fieldElement('terminal-view', 'terminal.input', 'terminal.type');
  readonly #xterm = new Terminal({
    allowProposedApi: true,
    logLevel: 'off',
    ...optionsFor(scene().theme, scene().text),
  });
  readonly #fit = new FitAddon();
  readonly #search = new SearchAddon();
  #prompts: IMarker[] = [];
  #webgl: WebglAddon | undefined;
  #session: string | undefined;
  #isOld = false;
  #keepsSize = false;
  #style = '';
  #measuredRoom = '';
  #searched: string | null = null;

  constructor(private readonly block: number) {
    const xterm = this.#xterm;
    for (const addon of [this.#fit, this.#search, new Unicode11Addon()]) xterm.loadAddon(addon);
    xterm.unicode.activeVersion = '11';
    // Old output that turns focus reports on must not send one to whatever runs now.
    xterm.onData((data) => !(this.#isOld && /^\x1b\[[IO]$/.test(data)) && post({ type: 'keys', block, data }));
    xterm.parser.registerOscHandler(133, (mark) => {
      if (mark.startsWith('A') && this.#prompts.push(xterm.registerMarker()) > MAX_KEPT_PROMPTS)
        this.#prompts.shift()?.dispose();
      return true;
    });
    xterm.parser.registerOscHandler(52, (payload) => {
      const data = /^\w*;((?:[\w+/]{4})*(?:[\w+/]{2}(?:==)?|[\w+/]{3}=?)?)$/.exec(payload)?.[1];
      if (data && !data.includes('_') && !this.#isOld) void writeClipboard(new TextDecoder().decode(fromBase64(data)));
      return true;
    });
    this.#search.onDidChangeResults(({ resultIndex, resultCount }) => showMatches(block, resultIndex, resultCount));
    addLinks(xterm, block);
    addInputHandlers(xterm, this.element, block);
  }

  attach(): void {
    if (!this.#xterm.element) this.#xterm.open(this.element);
    this.#measuredRoom = '';
  }

  detach(): void {
    this.#useWebgl(false);
  }

  /** Called with every scene in which it is drawn. */
  update({ session, keepsSize, find }: BlockOf<'terminal'>): void {
    const { theme, text } = scene();
    const style = JSON.stringify([theme, text, keepsSize, session]);
    if (style !== this.#style) {
      this.#xterm.options = optionsFor(theme, text);
      this.#measuredRoom = '';
    }
    [this.#style, this.#keepsSize] = [style, keepsSize];
    this.#useWebgl(wantsWebgl(text));
    this.measure();
    if (find !== this.#searched) {
      this.#xterm.clearSelection();
      this.find(find ?? '', true);
    }
    this.#searched = find;
  }

  /** An empty write keeps each step in its place in the terminal's own queue. */
  write({ session, cols, rows, data, isOld }: Parameters<UiApi['write']>[0]): Promise<void> {
    const xterm = this.#xterm;
    xterm.write('', () => {
      if (this.#session !== undefined && session !== this.#session) xterm.reset();
      [this.#session, this.#isOld] = [session, isOld];
      if (cols === xterm.cols && rows === xterm.rows) return;
      xterm.resize(cols, rows);
      if (this.#keepsSize) this.measure();
    });
    return new Promise((resolve) =>
      xterm.write(fromBase64(data), () => {
        this.#isOld = false;
        resolve();
      }),
    );
  }

  insertText(text: string): void {
    this.#xterm.input(text.replaceAll('\n', '\r'));
  }

  find(text: string, backwards: boolean): void {
    const { selection, warn } = scene().theme.colors;
    const decorations = {
      matchBackground: selection,
      matchOverviewRuler: selection,
      activeMatchBorder: warn,
      activeMatchColorOverviewRuler: warn,
    };
    if (!text) showMatches(this.block, 0, undefined);
    if (!text) this.#search.clearDecorations();
    else if (backwards) this.#search.findPrevious(text, { decorations });
    else this.#search.findNext(text, { decorations });
  }

  async run(command: TerminalCommand): Promise<void> {
    const xterm = this.#xterm;
    const top = xterm.buffer.active.viewportY;
    const lines = this.#prompts.map(({ line }) => line).filter((line) => line >= 0);
    if (command === 'copy' && xterm.hasSelection()) await writeClipboard(xterm.getSelection());
    if (command === 'copy-all') await writeClipboard(this.#text(0, xterm.buffer.active.length));
    if (command === 'clear') xterm.clear();
    if (command === 'prompt-prev') xterm.scrollToLine(lines.findLast((line) => line < top) ?? 0);
    if (command === 'prompt-next') xterm.scrollToLine(lines.find((line) => line > top) ?? xterm.buffer.active.baseY);
  }

  /** The rows that are in view. */
  get value(): string {
    const { buffer, rows } = this.#xterm;
    return this.#text(buffer.active.viewportY, buffer.active.viewportY + rows);
  }

  cell(col: number, row: number): Rect | null {
    const { cols, rows } = this.#xterm;
    const screen = this.element.querySelector('.xterm-screen')?.getBoundingClientRect();
    if (!screen || col >= cols || row >= rows) return null;
    const [width, height] = [screen.width / cols, screen.height / rows];
    return { x: screen.x + col * width, y: screen.y + row * height, width, height };
  }

  dispose(): void {
    this.detach();
    // What is still queued must be parsed, or its sender would wait for ever.
    this.#xterm.write('', () => setTimeout(() => this.#xterm.dispose()));
  }

  #text(from: number, to: number): string {
    const { active } = this.#xterm.buffer;
    const rows = Array.from({ length: to - from }, (_, index) => {
      const goesOn = to - from > this.#xterm.rows && active.getLine(from + index + 1)?.isWrapped;
      const text = active.getLine(from + index)?.translateToString(true) ?? '';
      return goesOn ? text : `${text.trimEnd()}\n`;
    });
    return rows.join('').trimEnd();
  }

  measure(): void {
    const xterm = this.#xterm;
    const { clientWidth, clientHeight, isConnected } = this.element;
    const room = [clientWidth, clientHeight, ...(this.#keepsSize ? [xterm.cols, xterm.rows] : [])].join();
    if (!isConnected || room === this.#measuredRoom) return;
    const { fontSize } = scene().text;
    xterm.options.fontSize = fontSize;
    const { cols = 0, rows = 0 } = this.#fit.proposeDimensions() ?? {};
    if (!(cols > 0 && rows > 0)) return;
    this.#measuredRoom = room;
    const scale = Math.min(cols / xterm.cols, rows / xterm.rows);
    const size = { cols: Math.min(cols, MAX_SIZE.cols), rows: Math.min(rows, MAX_SIZE.rows) };
    if (!this.#keepsSize) post({ type: 'size', block: this.block, ...size });
    else if (scale < 1) xterm.options.fontSize = Math.max(MIN_FONT_SIZE, Math.floor(fontSize * scale * 1.92) / 2);
  }

  #useWebgl(wanted: boolean): void {
    if (wanted === Boolean(this.#webgl) || (wanted && webglViews >= MAX_WEBGL_VIEWS)) return;
    this.#webgl?.dispose();
    this.#webgl = wanted ? new WebglAddon() : undefined;
    webglViews += wanted ? 1 : -1;
    this.#measuredRoom = '';
    // After a failure the addon stays, disposed, so that it isn't tried again while the block is shown.
    const addon = this.#webgl;
    addon?.onContextLoss(() => addon.dispose());
    try {
      if (addon) this.#xterm.loadAddon(addon);
    } catch {
      addon?.dispose();
    }
  }
}

export const terminals = viewsOf(TerminalView);
