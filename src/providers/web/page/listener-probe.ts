// Runs in the page's own world, the only one from which its listeners and its frameworks' handlers can be seen. It
// changes nothing there, and answers the isolated world's question by cancelling the event that asks it.

import { LISTENER_QUESTION } from './clickable.ts';

/** Of the browser's console, which is lent to this script while it starts. */
declare const getEventListeners: (target: EventTarget) => Record<string, unknown[]>;
const listenersOf = getEventListeners;

const CLICK = { click: 'onClick' };
const PRESS = { ...CLICK, mousedown: 'onMouseDown', mouseup: 'onMouseUp', pointerdown: 'onPointerDown' };

const field = (owner: unknown, name: string): unknown => Reflect.get(Object(owner), name);

/** Frameworks keep their data on an element, under a name with a random end. */
function dataOf(node: Node, prefix: RegExp): unknown[] {
  return Object.keys(node).flatMap((key) => (prefix.test(key) ? [field(node, key)] : []));
}

function isHandled(element: Element, events: Record<string, string>): boolean {
  const own = listenersOf(element);
  const [props] = dataOf(element, /^__react(Props|EventHandlers)\$/);
  // React, Solid and Svelte listen at the root, and note each handler on its element.
  const has = ([type, prop]: [string, string]) =>
    own[type] || field(props, prop) || field(element, `$$${type}`) || field(element, `__${type}`);
  return Object.entries(events).some(has) || isDelegatedByJQuery(element, Object.keys(events));
}

function isDelegatedByJQuery(element: Element, types: string[]): boolean {
  // Before version 3, only jQuery itself can look its data up.
  const jQuery = field(window, 'jQuery');
  const lookUp = /^[12]\./.test(String(field(field(jQuery, 'fn'), 'jquery'))) && field(jQuery, '_data');
  for (let at = element.parentNode; at; at = at.parentNode) {
    for (const data of typeof lookUp === 'function' ? [lookUp(at)] : dataOf(at, /^jQuery\d+$/)) {
      const handlers = types.flatMap((type) => field(field(data, 'events'), type) ?? []);
      if (handlers.some((handler) => matches(element, field(handler, 'selector')))) return true;
    }
  }
  return false;
}

function matches(element: Element, selector: unknown): boolean {
  try {
    return typeof selector === 'string' && selector !== '*' && element.matches(selector);
  } catch {
    // jQuery has selectors of its own.
    return false;
  }
}

performance.addEventListener(LISTENER_QUESTION, (event) => {
  const { relatedTarget, detail } = event as FocusEvent;
  try {
    if (relatedTarget instanceof Element && isHandled(relatedTarget, detail ? PRESS : CLICK)) event.preventDefault();
  } catch {
    // A page's data can be anything, and an error here would show in its console as its own.
  }
});
