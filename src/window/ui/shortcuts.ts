import { normalChord } from '../protocol/chord.ts';
import { restoreFocus } from './focus.ts';
import { act, isCommandInput, post } from './post.ts';
import { hasScene, scene } from './scene.ts';
import { dropStrayInput, repeatsWhenHeld } from './stray-input.ts';

/** Any other key with Ctrl or Cmd would be the browser's: print, reload, a new window. */
const TEXT_KEYS = /^(?:[acvxyz]|Arrow\w+|Backspace|Delete|Home|End|Insert)$/i;

const PUNCTUATION: Record<string, string> = {
  ...{ Minus: '-', Equal: '=', BracketLeft: '[', BracketRight: ']', Backslash: '\\', Backquote: '`' },
  ...{ Semicolon: ';', Quote: "'", Comma: ',', Period: '.', Slash: '/' },
};

const isIn = (target: EventTarget | null, selector: string) =>
  target instanceof Element && target.closest(selector) !== null;

const MENU_POINT_MS = 1000;
let menuPoint: { x: number; y: number; at: number } | undefined;

function noteMenuPoint({ button, target, clientX: x, clientY: y }: PointerEvent): void {
  const hasNoAnchor = button === 2 || isIn(target, '.page-screen');
  menuPoint = hasNoAnchor ? { x, y, at: performance.now() } : undefined;
}

/** Where the click was that asked for a menu, if one did. */
export function takeMenuPoint(): { x: number; y: number } | undefined {
  const point = menuPoint;
  menuPoint = undefined;
  return point && performance.now() - point.at < MENU_POINT_MS ? point : undefined;
}

/** A Latin letter counts as what it is, and any other key by its position, so chords work in every layout. */
function chordOf({ key, code, ctrlKey, altKey, shiftKey, metaKey }: KeyboardEvent): string | undefined {
  const name = /^[a-z]$/i.test(key) ? key : (PUNCTUATION[code] ?? /^(?:Key|Digit)(.)$/.exec(code)?.[1] ?? key);
  return normalChord(
    [ctrlKey && 'ctrl', altKey && 'alt', shiftKey && 'shift', metaKey && 'cmd', name].filter(Boolean).join('+'),
  );
}

function actionFor(event: KeyboardEvent): string | undefined {
  const { keys, panel } = scene();
  if (panel && event.key === 'Escape') return 'panel.close';
  const action = keys[chordOf(event) ?? ''];
  return action?.startsWith('terminal.') && !isIn(event.target, '.terminal-view') ? undefined : action;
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
  addEventListener('pointerdown', noteMenuPoint, true);
  addEventListener('contextmenu', (event) => isIn(event.target, 'input, .editor') || event.preventDefault());
  // A click on the frame must not leave the focus nowhere.
  addEventListener('click', ({ target }) => isIn(target, '.block:not(.active)') || restoreFocus());
  addEventListener(
    'keydown',
    ({ key, target }) => key === 'Escape' && !isIn(target, '.block, .panel') && restoreFocus(true),
  );
  addEventListener('focus', () => post({ type: 'focused' }));
}
