// The input of `press`, `type`, `key` and `click`, which must never be confused with the person's.
//
// A press or a text is applied within one task, so nothing can come between. A key or a click needs the browser's own
// handling, so the host injects it with a time stamp from before the page was loaded, which no real event has. Each
// event then sets the origin for all that follows from it, up to the next event.
import type { UiApi } from '../protocol/messages.ts';
import type { PageMessage } from '../protocol/page-message.ts';
import { viewOf } from './block-views.ts';
import { elementOf, focusOn } from './inspect.ts';
import { attributeTo } from './post.ts';

/** The events that begin an input. Others, such as `input`, `paste` and `compositionend`, only follow from these. */
const INPUT_EVENTS = [
  ...['keydown', 'keypress', 'keyup', 'compositionstart', 'compositionupdate'],
  ...['pointerdown', 'pointermove', 'pointerup', 'mousedown', 'mousemove', 'mouseup', 'click', 'wheel', 'drop'],
];

const ENTER = { key: 'Enter', code: 'Enter', keyCode: 13, bubbles: true, cancelable: true };

/** The command that the host is injecting events for. */
interface Injection {
  outbox: PageMessage[];
  target: Element | null;
  /** Its press came to another element, because the person moved the focus or covered the control. */
  missed: boolean;
  /** The key or button that it has pressed and not yet released. */
  held?: string | undefined;
}

let injection: Injection | undefined;
let hasSeenStamp = false;

export const seesStamps = () => hasSeenStamp;

export const applyInput: UiApi['applyInput'] = async ({ control, input }) => {
  const element = elementOf(control);
  if (!element) return null;
  const outbox: PageMessage[] = [];
  attributeTo(outbox);
  try {
    if (element.dataset.kind === 'field') focusOn(element, input.kind === 'type');
    else element.click();
    if (input.kind === 'type') await typeIn(element, input.text);
  } finally {
    attributeTo(undefined);
  }
  return outbox;
};

/** In a field or a page, a line break is the Enter key. An editor or a terminal takes the text whole. */
async function typeIn(element: HTMLElement, text: string): Promise<void> {
  const view = viewOf(element);
  const field = element.querySelector('textarea') ?? element;
  const lines = element.matches('.editor, .terminal-view') ? [text] : text.split('\n');
  for (const [index, line] of lines.entries()) {
    if (index > 0) for (const type of ['keydown', 'keyup']) field.dispatchEvent(new KeyboardEvent(type, ENTER));
    if (field instanceof HTMLInputElement) replaceSelection(field, line);
    else if (line) view?.insertText(line);
    // Preact draws in a microtask, and Enter must find the palette's choice for this text.
    await Promise.resolve();
  }
}

function replaceSelection(field: HTMLInputElement, text: string): void {
  const [start, end] = [field.selectionStart ?? 0, field.selectionEnd ?? 0];
  if (!text && start === end) return;
  field.setRangeText(text, start, end, 'end');
  field.dispatchEvent(new Event('input'));
}

export const beginInjection: UiApi['beginInjection'] = ({ control, input }) => {
  const element = elementOf(control);
  const outbox: PageMessage[] = [];
  attributeTo(outbox);
  if (input.kind === 'key') focusOn(element, false);
  attributeTo(undefined);
  injection = element && { outbox, target: input.kind === 'key' ? document.activeElement : element, missed: false };
};

export const endInjection: UiApi['endInjection'] = async () => {
  // Whatever a library has put off to a task of its own is still the command's.
  await new Promise((resolve) => setTimeout(resolve));
  const ended = injection;
  injection = undefined;
  attributeTo(undefined);
  return ended && !ended.missed ? ended.outbox : null;
};

function attribute(event: Event): void {
  if (!event.isTrusted) return;
  const { type, target } = event;
  const key = event instanceof KeyboardEvent ? event.key : 'button';
  if (event.timeStamp > 0) {
    // A release completes the click that a press began, so the release of what a command holds is the command's.
    // The click keeps the origin of the button or key that made it.
    const isCommands = injection?.held === key && type.endsWith('up');
    if (type !== 'click') attributeTo(isCommands ? injection?.outbox : undefined);
    return;
  }
  hasSeenStamp = true;
  if (injection && (type === 'keydown' || type === 'pointerdown')) {
    const isOnTarget = target instanceof Node && injection.target?.contains(target);
    // xterm.js would send the key together with the text that the person is composing.
    injection.missed ||= !isOnTarget || (event instanceof KeyboardEvent && event.isComposing);
    injection.held = injection.missed ? undefined : key;
  }
  if (injection && type.endsWith('up')) injection.held = undefined;
  if (injection && !injection.missed) {
    attributeTo(injection.outbox);
    return;
  }
  attributeTo(undefined);
  event.stopImmediatePropagation();
  // A cancelled pointer event brings no mouse event, and only that one can keep the focus from moving.
  if (!type.startsWith('pointer')) event.preventDefault();
}

/** A command's Tab must not leave the keyboard on a request's button, ready for the person's next Enter. */
function keepOffCards({ target, relatedTarget }: FocusEvent): void {
  if (injection?.held !== 'Tab' || !(target instanceof HTMLElement) || !target.closest('.approvals')) return;
  if (injection.target?.closest('.approvals')) return;
  target.blur();
  if (relatedTarget instanceof HTMLElement) relatedTarget.focus();
}

/** It must listen before anything else does. */
export function attributeInput(): void {
  for (const type of INPUT_EVENTS) addEventListener(type, attribute, true);
  addEventListener('focusin', keepOffCards, true);
}
