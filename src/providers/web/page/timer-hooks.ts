// Runs in the page's own world, since the browser tells nobody else of a page's timers. It passes every call on
// unchanged, adds no global, and answers the isolated world through events.

import { type PendingTimer, TIMER_EVENTS } from './timer-events.ts';
import { type Timer, TimerLedger } from './timer-ledger.ts';

// A page may replace any of these later, as fake clocks do.
const { apply } = Reflect;
const { toString: sourceOf } = Function.prototype;
const { CustomEvent, UIEvent, performance: channel } = window;
const now = channel.now.bind(channel);
const currentEvent = Object.getOwnPropertyDescriptor(window, 'event')?.get?.bind(window);

/** Enough of a callback's source to tell it from the page's others. */
const SIGNATURE_LENGTH = 120;

const ledger = new TimerLedger(now);

function isInInput(): boolean {
  const event: Event | undefined = currentEvent?.();
  return event !== undefined && (event instanceof UIEvent || /^(?:input|change|submit)$/.test(event.type));
}

function hook(name: keyof Window, call: (native: () => number, self: unknown, args: unknown[]) => unknown): void {
  Reflect.set(window, name, new Proxy(window[name], { apply: call }));
}

function hookSetter(name: keyof Window, kind: Timer['kind']): void {
  hook(name, (native, self, args) => {
    const callback = args[0];
    if (typeof callback !== 'function') return apply(native, self, args);
    const given = typeof args[1] === 'number' || typeof args[1] === 'string' ? +args[1] : 0;
    const delayMs = kind === 'frame' || !(given > 0) ? 0 : given;
    const source: string = apply(sourceOf, callback, []);
    const timer = ledger.create(kind, delayMs, source.slice(0, SIGNATURE_LENGTH), isInInput());
    args[0] = function (this: unknown, ...passed: unknown[]) {
      ledger.enter(timer);
      try {
        apply(callback, this, passed);
      } finally {
        ledger.leave();
      }
    };
    const id: number = apply(native, self, args);
    ledger.keep(id, timer);
    return id;
  });
}

function hookClearer(name: keyof Window, isFrame: boolean): void {
  hook(name, (native, self, args) => {
    if (typeof args[0] === 'number' || typeof args[0] === 'string') ledger.clear(+args[0], isFrame);
    return apply(native, self, args);
  });
}

// A browser that is joined a second time has the hooks already.
if (channel.dispatchEvent(new CustomEvent(TIMER_EVENTS.ask, { cancelable: true }))) {
  hookSetter('setTimeout', 'timeout');
  hookSetter('setInterval', 'interval');
  hookSetter('requestAnimationFrame', 'frame');
  hookClearer('clearTimeout', false);
  hookClearer('clearInterval', false);
  hookClearer('cancelAnimationFrame', true);
  channel.addEventListener(TIMER_EVENTS.begin, () => ledger.begin());
  channel.addEventListener(TIMER_EVENTS.end, () => ledger.end());
  channel.addEventListener(TIMER_EVENTS.ask, (event) => {
    event.preventDefault();
    channel.dispatchEvent(new CustomEvent<PendingTimer[]>(TIMER_EVENTS.answer, { detail: ledger.pending() }));
  });
}
