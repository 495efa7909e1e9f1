// The window's page. It draws the scenes that the runtime sends, and sends back what the person does.
import '@xterm/xterm/css/xterm.css';
import './styles/base.css';
import './styles/frame.css';
import './styles/views.css';
import './styles/review.css';
import './styles/approvals.css';
import { alert } from './alert.ts';
import { draw } from './app.tsx';
import { readClipboard, writeClipboard } from './clipboard.ts';
import { applyInput, attributeInput, beginInjection, endInjection, seesStamps } from './command-input.ts';
import { editors } from './editor/editor-view.ts';
import { areaOf, controls, elementOf, focusOn } from './inspect.ts';
import { post } from './post.ts';
import { listenToWindow } from './shortcuts.ts';
import { terminals } from './terminal/terminal-view.ts';
import { pageScreens } from './views/page-screen.ts';

const nextFrame = () => new Promise(requestAnimationFrame);

window.tiller = {
  dropped: [],
  draw,
  write: (piece) => terminals.of(piece.block).write(piece),
  frame: (picture) => pageScreens.of(picture.block).draw(picture),
  document: (content) => editors.of(content.block).load(content),
  editorText: (block) => editors.find(block)?.text ?? null,
  goToLine: async ({ block, line, column }) => editors.find(block)?.editor?.goToLine(line, column),
  terminal: async ({ block, command }) => terminals.find(block)?.run(command),
  find: ({ block, text, backwards }) => (terminals.find(block) ?? editors.find(block)?.editor)?.find(text, backwards),
  readClipboard,
  writeClipboard,
  alert,
  focusTabs: () =>
    focusOn(document.querySelector<HTMLElement>('.tab.active button') ?? document.querySelector('button'), false),
  focusApproval: () => focusOn(document.querySelector<HTMLElement>('.approval input'), false),
  controls,
  applyInput,
  beginInjection,
  endInjection,
  seesStamps,
  areaOf,
  textOf: (block) => elementOf({ block })?.innerText ?? '',
  async painted() {
    await nextFrame();
    await nextFrame();
  },
};

/** A terminal measures its font once, so the font has to be there first. */
async function start(): Promise<void> {
  window.tillerGo = () => {};
  await Promise.all(['13px "Fira Code"', '13px Inter'].map((font) => document.fonts.load(font)));
  attributeInput();
  listenToWindow();
  post({ type: 'ready' });
}

window.tillerGo = () => void start();
if (window.tillerMayGo) window.tillerGo();
