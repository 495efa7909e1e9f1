import { z } from 'zod';
import type { Orientation } from '../../apps/model/actions.ts';
import type { Attempt } from '../../apps/model/attempt.ts';
import { area, type Bounds, intersect, type Point, pointIn } from '../../apps/model/geometry.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { PhoneDriver } from '../native/driver.ts';
import type { NativeScreen } from '../native/screen.ts';
import { elementId, fingerActions, isDriverError, notFocused } from '../native/webdriver.ts';
import type { ForegroundApp, ScreenDump, Widget } from '../native/widget.ts';
import { parseSource } from './source.ts';
import type { Wda } from './wda.ts';

const ORIENTATIONS: Record<Orientation, string> = {
  portrait: 'PORTRAIT',
  portraitUpsideDown: 'UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN',
  landscapeLeft: 'LANDSCAPE',
  landscapeRight: 'UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT',
};

const EDGE_SWIPE_MS = 400;

const activeApp = z.object({ bundleId: z.string(), pid: z.number() }).partial().catch({});
const rect = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() });

/** An iOS screen, through WebDriverAgent. */
export class IosDriver implements PhoneDriver {
  readonly readsSlowly = false;

  constructor(private readonly wda: Wda) {}

  async front(deadline: Deadline, heading = ''): Promise<ForegroundApp> {
    const { bundleId, pid } = activeApp.parse(await this.wda.get('/wda/activeAppInfo', deadline));
    return { app: bundleId, window: `${pid}:${heading.slice(0, 80)}`, source: 'webdriveragent' };
  }

  async read(deadline: Deadline): Promise<ScreenDump> {
    const { heading, ...tree } = parseSource(await this.wda.get('/source?format=xml', deadline));
    return { ...tree, front: await this.front(deadline, heading) };
  }

  tap(attempt: Attempt, at: Point) {
    return this.wda.post(attempt, 'tapping', '/wda/tap', at);
  }

  stroke(attempt: Attempt, from: Point, to: Point, durationMs: number) {
    return this.wda.post(attempt, 'swiping', '/actions', fingerActions(from, to, durationMs));
  }

  assertTypable(text: string, { kind }: Widget): void {
    if (!(kind === 'TextView' ? /[^\P{Cc}\n]/u : /\p{Cc}/u).test(text)) return;
    const message =
      'iOS would press Return, Tab or Delete for a control character in this field, so nothing was typed.';
    throw new TillerError('input_unsupported', message);
  }

  async focus(deadline: Deadline): Promise<Bounds | undefined> {
    return (await this.#active(deadline))?.bounds;
  }

  async setText(attempt: Attempt, field: Widget, text: string) {
    const active = await this.#active(attempt.deadline);
    if (!active || area(intersect(field.bounds, active.bounds)) < area(field.bounds) / 2) throw notFocused();
    if (field.value !== '') await this.wda.post(attempt, 'clearing the field', `/element/${active.id}/clear`, {});
    if (text !== '') await this.wda.post(attempt, 'typing', `/element/${active.id}/value`, { text });
  }

  /** The bar's first button may as well be Cancel or Edit, so only one that iOS itself calls Back is tapped. */
  async back(attempt: Attempt, read: () => Promise<NativeScreen>) {
    const { nodes, reading } = await read();
    const button = nodes.find(({ id, showing }) => id === 'BackButton' && showing === 'shown');
    if (button) return this.tap(attempt, pointIn(button.bounds));
    return this.stroke(attempt, pointIn(reading.bounds, 0.005, 0.4), pointIn(reading.bounds, 0.8, 0.4), EDGE_SWIPE_MS);
  }

  hideKeyboard(attempt: Attempt) {
    return this.wda.post(attempt, 'hiding the keyboard', '/wda/keyboard/dismiss', {}).catch((error) => {
      if (!isDriverError(error, 'invalid element state')) throw error;
      const message = 'This keyboard has no key that hides it. Tap outside the field, or its Return or Done button.';
      throw new TillerError('keyboard_still_visible', message);
    });
  }

  rotate(attempt: Attempt, orientation: Orientation) {
    return this.wda.post(attempt, 'rotating', '/orientation', { orientation: ORIENTATIONS[orientation] });
  }

  async #active(deadline: Deadline): Promise<{ id: string; bounds: Bounds } | undefined> {
    const ask = (path: string) => this.wda.command('GET', path, undefined, deadline);
    const active = await ask('/element/active').catch((error) =>
      isDriverError(error, 'no such element') ? null : Promise.reject(error),
    );
    if (!active) return undefined;
    const id = elementId(active);
    const { x, y, width, height } = rect.parse(await ask(`/element/${id}/rect`));
    return { id, bounds: { left: x, top: y, right: x + width, bottom: y + height } };
  }
}
