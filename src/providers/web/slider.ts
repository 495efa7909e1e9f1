import { guarded, ifGone, pressKeys } from './keyboard.ts';
import type { Located } from './locate.ts';
import type { TabAction } from './tab-action.ts';

/** A slider's keys that raise and lower it. Which way the side arrows go depends on the writing direction. */
const ARROWS = [
  ['ArrowUp', 'ArrowDown'],
  ['ArrowRight', 'ArrowLeft'],
] as const;
const PAGE_KEYS = ['PageUp', 'PageDown'] as const;

/** A slider that is further than this many steps from its value is tried with the page keys. */
const MANY_STEPS = 30;
const MAX_SLIDER_PRESSES = 1000;

/** A slider with marks goes only one mark towards each value that it is given. */
export async function setRange(call: TabAction, { document }: Located, value: string): Promise<void> {
  const reached = new Set<string>();
  while (reached.size < MAX_SLIDER_PRESSES) {
    await call.send('setting the slider', () => document.ask('assign', value));
    call.attempt.confirm();
    const { actual } = await call.ask(document, 'readTyped').catch((error) => ifGone(error, { actual: value }));
    if (actual === value || reached.has(actual)) return;
    reached.add(actual);
  }
}

/** Moves an ARIA slider with its keys, whose steps are learnt by trying them. */
export async function slide(call: TabAction, located: Located, wanted: number): Promise<void> {
  const { document } = located;
  let now = await call.ask(document, 'sliderValue');
  let pressesLeft = MAX_SLIDER_PRESSES;

  /** How far each press took it. */
  const press = async (key: string, times = 1) => {
    const before = now;
    pressesLeft -= times;
    await guarded(call, located, () => pressKeys(call, Array<string>(times).fill(key)));
    call.attempt.confirm();
    await call.ask(document, 'stillness', 0);
    now = await call.ask(document, 'sliderValue');
    return (now - before) / times;
  };

  /** Goes as near as these keys do. False when they don't move it. */
  const approach = async (keys: readonly [string, string], mayHurry: boolean): Promise<boolean> => {
    let [key, back] = wanted > now ? keys : [keys[1], keys[0]];
    let step = await press(key);
    if (step === 0) return false;
    if (mayHurry && Math.abs((wanted - now) / step) > MANY_STEPS) await approach(PAGE_KEYS, false);
    for (let most = 2; step !== 0 && pressesLeft > 0; most *= 2) {
      const steps = (wanted - now) / step;
      if (steps < 0) [key, back] = [back, key];
      // Steps may be uneven, so it gathers speed slowly, goes at most half the way, and looks again.
      const times = Math.min(Math.ceil(Math.round(Math.abs(steps)) / 2), most, pressesLeft);
      const distance = Math.abs(wanted - now);
      if (distance === 0 || (times === 0 && keys === PAGE_KEYS)) break;
      step = await press(key, Math.max(1, times));
      if (times <= 1 && Math.abs(wanted - now) >= distance) {
        if (step !== 0) await press(back);
        break;
      }
    }
    return true;
  };
  for (const keys of ARROWS) if (now === wanted || (await approach(keys, true))) return;
}
