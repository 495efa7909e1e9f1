import { normalChord } from '../protocol/chord.ts';
import { placeKeyboard } from './keyboard.ts';
import { act, isCommandInput, post } from './post.ts';
import { hasScene, scene } from './scene.ts';
import { dropStrayInput, repeatsWhenHeld } from './stray-input.ts';

/** Any other key with Ctrl or Cmd would be the browser's: print, reload, a new window. */
const TEXT_KEYS = /^(?:[acvxyz]|Arrow\w+|Backspace|Delete|Home|End|Insert)$/i;

const PUNCTUATION = new Map(
  Object.entries({
    Minus: '-',
    Equal: '=',
    BracketLeft: '[',
    BracketRight: ']',
    Backslash: '\\',
    Semicolon: ';',
    Quote: "'",
    Backquote: '`',
    Comma: ',',
    Period: '.',
    Slash: '/',
  }),
);

const MENU_POINT_MS = 1000;
let menuPoint: { x: number; y: number; at: number } | undefined;

/** Where the click was that asked for a menu, if one did. */
export function takeMenuPoint(): { x: number; y: number } | undefined {
  const point = menuPoint;
  menuPoint = undefined;
  return point && performance.now() - point.at < MENU_POINT_MS ? point : undefined;
}

/** A Latin letter counts as what it is, and any other key by its place, so chords work in every layout. */
function chordOf({ key, code, ctrlKey, altKey, shiftKey, metaKey }: KeyboardEvent): string | undefined {
  const name = /^[a-z]$/i.test(key) ? key : (PUNCTUATION.get(code) ?? /^(?:Key|Digit)(.)$/.exec(code)?.[1] ?? key);
  return normalChord(
    [ctrlKey && 'ctrl', altKey && 'alt', shiftKey && 'shift', metaKey && 'cmd', name].filter(Boolean).join('+'),
  );
}

function actionFor(event: KeyboardEvent): string | undefined {
  const { keys, panel } = scene();
  if (panel && event.key === 'Escape') return 'panel.close';
  const action = keys[chordOf(event) ?? ''];
  const isTerminal = event.target instanceof Element && event.target.closest('.terminal-view');
  return action?.startsWith('terminal.') && !isTerminal ? undefined : action;
}

function noteTouch(): void {
  const signals = hasScene() && !isCommandInput() && scene().stage?.blocks.some(({ signal }) => signal);
  if (signals) post({ type: 'touched' });
}

/** Takes the window's own chords before any block sees them, and keeps the browser from acting as a browser. */
export function listenToWindow(): void {
  dropStrayInput();
  const onChord = (event: KeyboardEvent) => {
    const action = hasScene() && !event.isComposing ? actionFor(event) : undefined;
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || repeatsWhenHeld(action)) act(action);
  };
  addEventListener('keydown', onChord, true);
  addEventListener('keydown', (event) => {
    const { key, ctrlKey, metaKey, altKey } = event;
    const isBrowsers = ctrlKey || metaKey ? !TEXT_KEYS.test(key) && !altKey : /^F(?:[1-9]|10|12)$/.test(key);
    if (isBrowsers) event.preventDefault();
  });
  for (const type of ['keydown', 'pointerdown', 'wheel'])
    addEventListener(type, noteTouch, { capture: true, passive: true });
  addEventListener('wheel', (event) => event.ctrlKey && event.preventDefault(), { passive: false });
  for (const type of ['dragover', 'drop']) addEventListener(type, (event) => event.preventDefault());
  addEventListener(
    'pointerdown',
    ({ button, target, clientX: x, clientY: y }) => {
      const hasNoAnchor = button === 2 || (target instanceof Element && target.closest('.page-screen'));
      menuPoint = hasNoAnchor ? { x, y, at: performance.now() } : undefined;
    },
    true,
  );
  addEventListener('contextmenu', (event) => {
    if (!(event.target instanceof Element && event.target.closest('input, .editor'))) event.preventDefault();
  });
  // A click on the frame must not leave the keyboard nowhere.
  addEventListener(
    'click',
    ({ target }) => target instanceof Element && !target.closest('.block:not(.active)') && placeKeyboard(),
  );
  addEventListener(
    'keydown',
    ({ key, target }) =>
      key === 'Escape' && target instanceof Element && !target.closest('.block, .panel') && placeKeyboard(true),
  );
  addEventListener('focus', () => post({ type: 'focused' }));
}
